"""A result as a file that other programs read safely."""

import re
from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyRelation

from sqlmine.cli.formats import COPY_OPTIONS
from sqlmine.cli.table import is_number
from sqlmine.engine.quoting import identifier, literal

_FORMULA = r"^(\s*[-=+@]|[\t\r])"


def _csv_columns(result: DuckDBPyRelation) -> Iterator[str]:
    """Put an apostrophe before any text that a spreadsheet would run, except a plain negative number."""
    for name, column_type in zip(result.columns, result.types, strict=True):
        value = identifier(name)
        if not is_number(column_type.id) and column_type.id != "list":  # a list starts with a bracket
            text = f"{value}::VARCHAR"
            runs = f"regexp_matches({text}, '{_FORMULA}') AND NOT regexp_full_match({text}, '-[0-9.]+')"
            value = f"CASE WHEN {runs} THEN '''' || {text} ELSE {text} END"
        header = "'" + name if re.match(_FORMULA, name) else name
        yield f"{value} AS {identifier(header)}"


def _json_columns(result: DuckDBPyRelation) -> Iterator[str]:
    for name, column_type in zip(map(identifier, result.columns), result.types, strict=True):
        if column_type.id in ("float", "double"):
            # JSON has no infinite number, and null would lose the difference between infinite and undefined.
            yield f"CASE WHEN isfinite({name}) THEN to_json({name}) ELSE to_json(to_json({name})::VARCHAR) END {name}"
        else:
            yield name


def export(result: DuckDBPyRelation, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        from sqlmine.cli.workbook import write_workbook

        write_workbook(result, path)
        return
    if suffix != ".parquet":
        result = result.select(", ".join(_csv_columns(result) if suffix == ".csv" else _json_columns(result)))
    result.query("result", f"COPY result TO {literal(str(path))} ({COPY_OPTIONS[suffix]})")
