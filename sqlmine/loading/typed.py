"""Parquet and JSON, whose columns come with names and types."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from sqlmine.engine.quoting import identifier
from sqlmine.errors import InputError
from sqlmine.loading.files import TextFile
from sqlmine.loading.grid import SAMPLE_ROWS, Grid, Row
from sqlmine.loading.reading import Reading
from sqlmine.loading.sql import JOINT, SPACES, file_literal, literal


class Typed(Grid):
    """The rows of `query`. Only the sample passes through Python."""

    has_header = True
    row_word = "row"

    def __init__(self, con: duckdb.DuckDBPyConnection, path: Path, query: str) -> None:
        super().__init__(path)
        self.con, self.query = con, query
        self.names, self.column_types = describe(con, query)

    def rows(self) -> Iterator[Row]:
        yield Row(0, self.names)
        sample = self.con.execute(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({self.query}) LIMIT {SAMPLE_ROWS}")
        for number, values in enumerate(sample.fetchall(), 1):
            yield Row(number, [(value or "").strip(SPACES) for value in values])

    def scan(self, reading: Reading, scratch: Path) -> str:
        cells = [identifier(name) for name in self.names]
        if not reading.keeps_columns:
            cells = [_as_text(cell, kind) for cell, kind in zip(cells, self.column_types or (), strict=True)]
        if reading.is_ragged:
            cells[reading.width - 1 :] = [f"concat_ws('{JOINT}', {', '.join(cells[reading.width - 1 :] or ['NULL'])})"]
        named = ", ".join(f"{cell} AS {column}" for cell, column in zip(cells, reading.columns, strict=True))
        line = "NULL" if reading.layout == "long" else "row_number() OVER ()"
        return f"SELECT {line} AS line, {named} FROM ({self.query})"


class Parquet(Typed):
    """One or more files, read as one table."""

    def __init__(self, con: duckdb.DuckDBPyConnection, paths: list[Path]) -> None:
        query = f"FROM read_parquet([{', '.join(map(file_literal, paths))}], union_by_name = true)"
        try:
            super().__init__(con, paths[0], query)
            widths = {path: len(describe(con, f"FROM read_parquet({file_literal(path)})")[0]) for path in paths}
        except duckdb.Error as error:
            raise InputError(f"A Parquet file cannot be read. Export it again. {str(error).splitlines()[0]}") from None
        for path, width in widths.items():
            if width < len(self.names):
                raise InputError(f"{path} lacks some of the columns {', '.join(self.names)}. Load it separately.")


class Json(Typed):
    """JSON Lines, or one JSON array of rows."""

    def __init__(self, con: duckdb.DuckDBPyConnection, file: TextFile, scratch: Path) -> None:
        # A plain copy spares DuckDB other encodings and byte-order marks, and the check numbers the lines.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=scratch, delete=False) as copy:
            for record in _records(file):
                copy.write(record + "\n")
        source = f"{file_literal(Path(copy.name))}, format = 'newline_delimited', hive_partitioning = false"
        detection = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
        names, types = describe(con, f"FROM read_json({source}, {detection})")
        declared = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in zip(names, types, strict=True))
        columns = ", ".join(
            f"{_without_json(identifier(name), kind)} AS {identifier(name)}"
            for name, kind in zip(names, types, strict=True)
        )
        super().__init__(con, file.path, f"SELECT {columns} FROM read_json({source}, columns = {{{declared}}})")
        self.notes = file.notes


def describe(con: duckdb.DuckDBPyConnection, query: str) -> tuple[list[str], list[str]]:
    """The query's column names and types."""
    columns = con.execute(f"DESCRIBE {query}").fetchall()
    return [column[0] for column in columns], [column[1] for column in columns]


def _records(file: TextFile) -> Iterator[str]:
    """Each row as a JSON object on one line. A row that is a bare array becomes the column `items`."""
    is_empty = True
    for number, value in _values(file):
        if not isinstance(value, dict | list):
            raise InputError(f"{file.path}, line {number}: a row must be a JSON object or array. Mend the line.")
        is_empty = False
        yield json.dumps(value if isinstance(value, dict) else {"items": value})
    if is_empty:
        raise InputError(f"{file.path} has no rows. Check that it is the right file.")


def _values(file: TextFile) -> Iterator[tuple[int, object]]:
    start = "".join(next((line for line in file.lines() if line.strip()), "").split())
    is_one_array = start == "[" or start.startswith(("[{", "[["))
    for number, text in [(1, "".join(file.lines()))] if is_one_array else enumerate(file.lines(), 1):
        if not text.strip():
            continue
        try:
            value = json.loads(text.rstrip())
        except json.JSONDecodeError as error:
            line = number + error.lineno - 1
            raise InputError(f"{file.path}, line {line}: this is not JSON ({error.msg}). Mend the line.") from None
        for row in value if is_one_array else [value]:
            yield number, row


def _without_json(column: str, kind: str) -> str:
    """Values of mixed types as text, without JSON's quotes."""
    if kind == "JSON[]":
        return f"list_transform({column}, lambda value: value ->> '$')"
    return f"({column} ->> '$')" if kind == "JSON" else column


def _as_text(column: str, kind: str) -> str:
    return f"array_to_string({column}, '{JOINT}')" if kind.endswith("]") else f"CAST({column} AS VARCHAR)"
