"""A file seen as rows of cells, whatever its format."""

import csv
import tempfile
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sqlmine.errors import InputError
from sqlmine.loading.reading import Reading
from sqlmine.loading.sql import JOINT, file_literal

SAMPLE_ROWS = 2000
DUCKDB_LINE_BYTES = 2_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]


def text_scan(path: Path, columns: list[str], options: str) -> str:
    """A call of DuckDB's CSV reader that guesses nothing and converts nothing."""
    declared = ", ".join(f"{name}: 'VARCHAR'" for name in columns)
    return (
        f"read_csv({file_literal(path)}, auto_detect = false, header = false, hive_partitioning = false, "
        f"columns = {{{declared}}}, {options})"
    )


class Grid:
    """Rows for Python to recognise the layout from, and a scan for DuckDB to load them with."""

    # Set by formats that say these things themselves.
    has_header: bool | None = None
    fixed_layout: str | None = None
    column_types: list[str] | None = None

    row_word = "line"
    integers_only = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []

    @property
    def place(self) -> str:
        """What goes before a row's number in a message."""
        return f"{self.path}, {self.row_word}"

    def rows(self) -> Iterator[Row]:
        """Every row that is not blank, with its cells trimmed."""
        raise NotImplementedError

    @cached_property
    def sample(self) -> list[Row]:
        return list(islice(self.rows(), SAMPLE_ROWS))

    def direct_scan(self, reading: Reading) -> str | None:
        """Like `scan`, straight from the file's bytes, if that is possible. It fails on any irregular line."""
        return None

    def scan(self, reading: Reading, scratch: Path) -> str:
        """A query for the data rows: `line`, then `c0`, `c1` and so on, from a regular copy made in `scratch`.

        If the reading is ragged, the last column has all the remaining cells, joined by JOINT."""
        longest = 0
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=scratch, delete=False) as copy:
            writer = csv.writer(copy, lineterminator="\n", quoting=csv.QUOTE_ALL)
            for row in self.rows():
                if row.line >= reading.first_line:
                    longest = max(longest, writer.writerow([row.line, *self._fitted(row, reading)]))
        options = f"delim = ',', quote = '\"', escape = '\"', max_line_size = {max(DUCKDB_LINE_BYTES, 4 * longest)}"
        return f"FROM {text_scan(Path(copy.name), ['line', *reading.columns], options)}"

    def _fitted(self, row: Row, reading: Reading) -> list[str]:
        cells, width = row.cells, reading.width
        if reading.is_ragged:
            rest = JOINT.join(cells[width - 1 :])
            return [*cells[: width - 1], *[""] * (width - 1 - len(cells)), rest]
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"{self.place} {row.line}: expected {width} cells, found {len(cells)}. "
                "Mend or remove the line; a value that holds the delimiter needs double quotes."
            )
        return cells[:width]
