"""Pieces of SQL that the loader's queries share. Regular expressions here suit both Python and DuckDB unless noted."""

import glob
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import duckdb

from sqlmine.engine.quoting import identifier as identifier
from sqlmine.engine.quoting import literal as literal

# Joins a row's cells, or a basket's items, into one string on their way to the table: ASCII's unit separator.
JOINT = "\x1f"
# What programs write for no value. It is never an item.
NULL_WORDS = r"NULL|NaN|\\N|#N/A"
# What people write too. These count as no value only among numbers, dates or flags, or as padding.
MISSING = r"(?i:|\?|-|na|n/a|#n/a|nan|nat|null|none|<na>|\\n)"

# DuckDB only: unusual spaces, invisible marks, and what Unicode's composed form (NFC) changes.
_INVISIBLE = r"\x{200B}\x{200E}\x{200F}\x{FEFF}"
_UNUSUAL = rf"[^\PZ ]|[\pM{_INVISIBLE}\x{{1100}}-\x{{11FF}}\x{{2126}}-\x{{212B}}\x{{F900}}-\x{{FAFF}}]"


def tidy(text: str, nothing: str = NULL_WORDS) -> str:
    """One spelling for each value between JOINTs: trimmed, composed, with plain spaces, and gone if it is `nothing`."""
    is_nothing = rf"(^|\x1f)(?:(?:{nothing})($|\x1f))+" if nothing else "($.)"
    result = f"nfc_normalize(regexp_replace({text}, '[{_INVISIBLE}]', '', 'g'))"
    for pattern, replacement in (r"[^\PZ ]", " "), (r"^\s+|\s*(\x1f)\s*|\s+$", r"\1"), (is_nothing, r"\1"):
        result = f"regexp_replace({result}, {literal(pattern)}, '{replacement}', 'g')"
    is_untidy = literal(rf"(^|\x1f)\s|\s($|\x1f)|{_UNUSUAL}|{is_nothing}")
    return f"CASE WHEN regexp_matches({text}, {is_untidy}) THEN {result} ELSE {text} END"


def tidy_value(text: str, nothing: str = NULL_WORDS) -> str:
    """The same for one value, and NULL if it is empty. Most are plain ASCII, which is quicker to see than to match."""
    ends = " OR ".join(f"suffix({text}, chr({code}))" for code in b" \t\n")
    may_be_nothing = f"strlen({text}) < 5 AND contains({text}, 'N')"
    is_plain = f"{text} >= '!' AND strlen({text}) = length({text}) AND NOT ({ends} OR {may_be_nothing})"
    return f"CASE WHEN {is_plain} THEN {text} ELSE nullif({tidy(text, nothing)}, '') END"


def joined(cells: Iterable[str]) -> str:
    return f"concat_ws(chr(31), {', '.join(cells)})"


def matches(text: str, pattern: str) -> str:
    """Whether all of the text matches, spaces round it aside."""
    return f"regexp_full_match({text}, {literal(f'[[:space:]]*(?:{pattern})[[:space:]]*')})"


def describe(con: duckdb.DuckDBPyConnection, query: str) -> dict[str, str]:
    """The type of each of the query's columns."""
    return {name: kind for name, kind, *_ in con.execute(f"DESCRIBE {query}").fetchall()}


def file_literal(path: Path) -> str:
    """The path as DuckDB's readers take it: never a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))


def readable_identifier(name: str) -> str:
    """Quote the name only if SQL needs it, for queries that people read."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _keywords()
    return name if is_plain else identifier(name)


@cache
def _keywords() -> set[str]:
    with duckdb.connect() as con:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
        return {keyword for (keyword,) in con.execute(query).fetchall()}
