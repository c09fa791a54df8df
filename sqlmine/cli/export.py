"""A result as a file that other programs read safely."""

from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyRelation

from sqlmine.cli.formats import COPY_OPTIONS
from sqlmine.cli.table import is_number
from sqlmine.engine.quoting import identifier, literal


def _spreadsheet_text(text: str) -> str:
    """SQL that puts an apostrophe before text that a spreadsheet would run, and leaves plain numbers alone."""
    return (
        rf"CASE WHEN regexp_matches({text}, '^(\s*[-=+@]|[\t\r])') AND NOT regexp_full_match({text}, '-[0-9.]+') "
        f"THEN '''' || {text} ELSE {text} END"
    )


def _csv_columns(result: DuckDBPyRelation) -> Iterator[str]:
    names = ", ".join(_spreadsheet_text(literal(name)) for name in result.columns)
    (headers,) = result.query("result", f"SELECT {names}").fetchall()
    for name, header, column_type in zip(result.columns, headers, result.types, strict=True):
        harmless = is_number(column_type.id) or column_type.id == "list"  # a list starts with a bracket
        value = identifier(name) if harmless else _spreadsheet_text(f"{identifier(name)}::VARCHAR")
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
    if suffix != ".parquet":
        result = result.select(", ".join(_csv_columns(result) if suffix == ".csv" else _json_columns(result)))
    result.query("result", f"COPY result TO {literal(str(path))} ({COPY_OPTIONS[suffix]})")
