"""Refuse a basket, item or per argument that would silently be one constant, such as a column name in single quotes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import duckdb

from sqlmine.engine.macros import result_columns
from sqlmine.engine.quoting import identifier
from sqlmine.errors import OptionError

LEFT_OUT = "NULL"


@lru_cache(maxsize=256)
def _parsed(expression: str) -> dict[str, Any]:
    with duckdb.connect() as parser:
        ((text,),) = parser.execute("SELECT json_serialize_sql(?)", [f"SELECT {expression}"]).fetchall()
    tree = json.loads(text)
    return {} if tree["error"] else tree["statements"][0]["node"]["select_list"][0]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def _varies(tree: dict[str, Any], columns: set[str]) -> bool:
    return any(
        node.get("class") in ("WINDOW", "POSITIONAL_REFERENCE")
        or columns & {name.lower() for name in node.get("column_names", ())}
        for node in _nodes(tree)
    )


def _texts(tree: Any) -> list[str]:
    constants = (node for node in _nodes(tree) if node.get("class") == "CONSTANT")
    return [
        value
        for constant in constants
        for node in _nodes(constant)
        for value in node.values()
        if isinstance(value, str)
    ]


def _check(argument: str, expression: str, columns: list[str]) -> None:
    known = {column.lower() for column in columns}
    if expression.isidentifier() and expression.lower() in known:
        return
    tree = _parsed(expression)
    # In (order_id, 'store'), the first part varies and would hide the mistake in the second.
    parts = (
        tree.get("children", tree.get("arguments", ())) if tree.get("function_name") in ("row", "list_value") else ()
    )
    constants = [part for part in parts if not _varies(part, known)]
    quoted = [text for text in _texts(constants) if text.lower() in known]
    if _varies(tree, known) and not quoted:
        return
    named = quoted or [text for text in _texts(tree) if text.lower() in known]
    if named:
        spelling = named[0] if named[0].isidentifier() else identifier(named[0])
        raise OptionError(
            f"{argument} has '{named[0]}' in single quotes, which SQL takes as a constant: write {spelling}."
        )
    candidates = get_close_matches(expression.strip("'"), columns) or columns[:10]
    raise OptionError(
        f"{argument} is {expression}, which uses no column of the source: name one, without single quotes. "
        f"Candidates: {', '.join(candidates)}."
    )


@dataclass(frozen=True)
class Arguments:
    """SQL expressions."""

    basket: str
    item: str
    per: str


def checked_arguments(function: str, described: list[list[str]]) -> Arguments:
    """`described` is what `described.sql` gives."""
    names, types = zip(*described, strict=True)
    for argument, sql_type in zip(("basket", "item", "per"), types, strict=False):
        if re.search(r"\bVARIANT\b", re.sub(r"'[^']*'", "", sql_type)):  # it would pass for any type, NULL included
            raise OptionError(f"{argument} is a VARIANT, whose values have no one type: cast it, as in ::VARCHAR.")
    basket, item, per = (re.sub(r'(?s)^"?row"?\((.*), \d\)$', r"\1", name) for name in names[:3])
    group_name, *columns = names[3:]
    if item == LEFT_OUT:
        raise OptionError(
            f"{function} needs an item: pass source, basket, item, or for a list column, item := its name."
        )
    for argument, expression in (("basket", basket), ("item", item), ("per", per)):
        if expression != LEFT_OUT:
            _check(argument, expression, columns)
    if group_name.lower() in result_columns(function):
        raise OptionError(
            f"per is {group_name}, a name that a column of the result has: rename it in a view or a WITH clause."
        )
    return Arguments(basket, item, per)
