"""Pieces of SQL text that the loader's queries share."""

import glob
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import duckdb

from sqlmine.engine.quoting import identifier
from sqlmine.engine.quoting import literal as literal

SPACES = " \t\u00a0"
# Joins a basket's items into one string on their way to the table: ASCII's unit separator.
JOINT = "\x1f"
REFUSAL = "sqlmine refuses: "


def readable_identifier(name: str) -> str:
    """Quote the name only if SQL needs it, for queries that people read."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _keywords()
    return name if is_plain else identifier(name)


@cache
def _keywords() -> set[str]:
    with duckdb.connect() as con:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
        return {keyword for (keyword,) in con.execute(query).fetchall()}


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def file_literal(path: Path) -> str:
    """The path as DuckDB's readers take it: never a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))


def trimmed(text: str) -> str:
    """The text without spaces round it, or NULL if nothing is left. Most values skip `trim`, which is slow."""
    has_space = " OR ".join(
        [f"{text} < '!'", f"prefix({text}, chr(160))", *(f"suffix({text}, chr({ord(space)}))" for space in SPACES)]
    )
    return f"CASE WHEN {has_space} THEN nullif(trim({text}, ' ' || chr(9) || chr(160)), '') ELSE {text} END"


def any_filled(cells: list[str]) -> str:
    """Whether any cell has more than spaces. The first character of the first usually tells."""
    any_cell = f"coalesce({', '.join(map(trimmed, cells))})"
    return f"CASE WHEN {cells[0]} >= '!' AND {cells[0]} < '~' THEN true ELSE {any_cell} IS NOT NULL END"


def refusal(place: str, value: str, complaint: str) -> str:
    """An expression that fails the query, naming the row's `line` and the value. `place` is like `a.csv, line`."""
    shown = f"replace(left({value}, 60), '{JOINT}', ' ')"
    return f"error(concat({literal(REFUSAL + place)}, ' ', line, ': \"', {shown}, '\" ', {literal(complaint)}))"
