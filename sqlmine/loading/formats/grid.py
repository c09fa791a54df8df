"""A file seen as rows of cells, whatever its format."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from sqlmine.loading.sql import JOINT, file_literal, literal

SAMPLE_ROWS = 2000


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Check:
    """Rows that meet `condition` are skipped for `reason`. If `culprit` is set, they stop the load, which shows it."""

    condition: str
    reason: str
    culprit: str | None = None
    guard: str = "true"  # A quick test, shared by several checks, that most rows fail.


class Grid:
    """A `sample` for Python to recognise the layout from, and queries for DuckDB to read every row with."""

    sample: list[Row]
    unit = "line"
    delimiter: str | None = None
    is_fimi = False
    types: list[str] | None = None  # Set if the format names and types its columns. The sample then starts with names.
    is_text = True  # Whether text in it may stand for numbers, dates and missing values.
    layout: str | None = None  # Set if the format itself says what the baskets are.
    key = "basket"  # The name for the number of a row that is a basket.

    def __init__(self, con: duckdb.DuckDBPyConnection, path: Path, notes: Iterable[str] = ()) -> None:
        self.con, self.path, self.notes = con, path, list(notes)

    def type_of(self, position: int) -> str:
        return self.types[position] if self.types else "VARCHAR"

    def columns(self, first_line: int, width: int) -> str:
        """A query for the rows from this line on, with their cells in `c0`, `c1` and so on."""
        raise NotImplementedError

    def joined(self, first_line: int) -> str:
        """The same for rows of any length: `c0` has all the cells, between JOINTs."""
        raise NotImplementedError

    def faults(self, width: int, used: list[int]) -> list[Check]:
        """What may be wrong with a row of `columns`."""
        return []

    def raise_unparsed(self) -> None:
        """Raise an error if the queries so far passed over anything."""

    def close(self) -> None:
        """Drop what the queries left on the connection."""

    def line_of(self, scan: str, first_line: int, rows_before: int) -> int:
        """Where in the file a row of `columns` or `joined` is."""
        return rows_before + 1

    def _rows(self, numbered: Iterable[tuple[int, str]]) -> list[Row]:
        rows = (Row(line, [cell.strip() for cell in text.split(JOINT)]) for line, text in numbered)
        return [row for row in rows if any(row.cells)]


# A row's line, its cells, and what else the format says of it: a number, or a list with one for each item.
ParsedRow = tuple[int, list[str], dict[str, Any]]


def _number_type(value: float | list[float]) -> str:
    if isinstance(value, list):
        return _number_type(sum(value)) + "[]"
    return "BIGINT" if isinstance(value, int) else "DOUBLE"


class Parsed(Grid):
    """A format that Python parses. Its rows reach DuckDB through a temporary file."""

    extras: dict[str, str]  # By name, with their types.

    def _spool(self, rows: Iterable[ParsedRow], copy: Path) -> None:
        self.copy, self.extras, start = copy, {}, list[tuple[int, str]]()
        with copy.open("w", encoding="utf-8") as file:
            for line, cells, extras in rows:
                file.write(json.dumps({"line": line, "c0": JOINT.join(cells), **extras}) + "\n")
                for name, value in extras.items():
                    if "DOUBLE" not in self.extras.get(name, ""):
                        self.extras[name] = _number_type(value)
                if len(start) < SAMPLE_ROWS:
                    start.append((line, JOINT.join(cells)))
        self.sample = self._rows(start)

    def joined(self, first_line: int) -> str:
        types = {"line": "BIGINT", "c0": "VARCHAR", **self.extras}
        declared = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items())
        options = f"format = 'newline_delimited', hive_partitioning = false, columns = {{{declared}}}"
        return f"FROM read_json({file_literal(self.copy)}, {options}) WHERE line >= {first_line}"

    def columns(self, first_line: int, width: int) -> str:
        cells = ", ".join(f"cells[{position + 1}] AS c{position}" for position in range(width))
        split = f"SELECT line, string_split(c0, chr(31)) AS cells FROM ({self.joined(first_line)})"
        return f"SELECT line, cells, {cells} FROM ({split})"

    def line_of(self, scan: str, first_line: int, rows_before: int) -> int:
        return self.con.execute(f"SELECT line FROM ({scan}) LIMIT 1 OFFSET {rows_before}").fetchall()[0][0]
