"""A call's column arguments, checked before any row is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from sqlmine.engine.expressions import nodes, parsed
from sqlmine.engine.quoting import identifier
from sqlmine.errors import OptionError
from sqlmine.functions.declaration import TableFunction
from sqlmine.options import Carried, Expression

LEFT_OUT = "NULL"


def _varies(tree: dict[str, Any], columns: set[str]) -> bool:
    return any(
        node.get("class") in ("WINDOW", "POSITIONAL_REFERENCE")
        or columns & {name.lower() for name in node.get("column_names", ())}
        for node in nodes(tree)
    )


def _texts(tree: Any) -> list[str]:
    constants = (node for node in nodes(tree) if node.get("class") == "CONSTANT")
    return [
        value for constant in constants for node in nodes(constant) for value in node.values() if isinstance(value, str)
    ]


def _check_varies(argument: str, expression: str, columns: list[str]) -> None:
    """Refuse what would silently be one constant, such as a column name in single quotes."""
    known = {column.lower() for column in columns}
    if (expression.isidentifier() and expression.lower() in known) or expression in map(identifier, columns):
        return
    tree = parsed(expression)
    # In (order_id, 'store'), the first part varies and would hide the mistake in the second.
    parts = tree.get("arguments", ()) if tree.get("function_name") in ("row", "list_value") else ()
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


def _check_type(argument: str, sql_type: str, role: str, calendar: str) -> None:
    """Refuse the types whose values could not be told apart, or given back, as DuckDB has them."""
    words = re.sub("'[^']*'|\"[^\"]*\"", "", sql_type)  # without an ENUM's values and a STRUCT's odd names
    if re.search(r"\bVARIANT\b", words):
        raise OptionError(f"{argument} is a VARIANT, whose values have no one type: cast it, as in ::VARCHAR.")
    if role in ("basket", "encoded"):
        return
    unfit = r"\b(UNION|MAP|STRUCT|TUPLE)\(|\b(JSON)\b|(\]\[)" if role == "item" else r"\b(UNION)\("
    if found := re.search(unfit, words):
        what = "a list of lists" if found[0] == "][" else f"a {found[0].rstrip('(')}"
        raise OptionError(
            f"{argument} is {what}, which sqlmine cannot compare: pick a part, or cast it, as in ::VARCHAR."
        )
    if "TIMESTAMP WITH TIME ZONE" in words and calendar != "gregorian":
        raise OptionError(
            f"{argument} is a TIMESTAMPTZ, which sqlmine cannot read under the Calendar {calendar!r}: "
            "cast it to a TIMESTAMP, or set Calendar to 'gregorian'."
        )


@dataclass(frozen=True)
class Arguments:
    expressions: dict[str, str] = field(default_factory=dict)  # by argument: its SQL, which may be LEFT_OUT
    types: dict[str, str] = field(default_factory=dict)  # of those that were given
    columns: list[str] = field(default_factory=list)  # the source's
    carried: dict[str, Carried] = field(default_factory=dict)  # those that were given
    sent: list[str] = field(default_factory=list)  # basket, item, and the group and carried columns that were given
    sent_positions: list[int] = field(default_factory=list)  # of those, among all that the sink could get


def _unwrapped(name: str) -> str:
    """From `row(x, 1)`, which makes DuckDB spell x out as SQL."""
    return name.partition("(")[2].rpartition(", ")[0]


def checked_arguments(function: TableFunction, described: list[list[str]], settings: Mapping[str, str]) -> Arguments:
    """`described` is what `described.sql` gives."""
    declared, carried = function.all_of(Expression), function.all_of(Carried)
    own, (group_name, _), *columns = described[: len(declared)], *described[len(declared) :]
    expressions = {name: _unwrapped(text) for name, (text, _) in zip(declared, own, strict=True)}
    types = {
        name: _unwrapped(kind) for name, (_, kind) in zip(declared, own, strict=True) if expressions[name] != LEFT_OUT
    }
    names = [name for name, _ in columns]
    for name in function.arguments:
        if name in declared and name not in types and (name != function.role("basket") or name != "basket"):
            usage = ", ".join(function.arguments)
            lists = ", or for a list column, item := its name" * (name == "item" and "basket" in declared)
            raise OptionError(
                f"{function.name} needs {'an' if name[0] in 'aeiou' else 'a'} {name}: pass {usage}{lists}."
            )
    for name, sql_type in types.items():
        is_encoded = name in carried and carried[name].encode
        _check_type(
            name, sql_type, "encoded" if is_encoded else getattr(declared[name], "role", ""), settings["Calendar"]
        )
        if name not in carried or "'" in expressions[name]:
            _check_varies(name, expressions[name], names)
        if name in carried and (check_type := carried[name].check_type):
            check_type(sql_type)
    if function.reports_baskets and "basket" in types:
        _check_type("basket", types["basket"], "group", settings["Calendar"])
    if group_name.lower() in function.columns.sql:
        raise OptionError(
            f"per is {group_name}, a name that a column of the result has: rename it in a view or a WITH clause."
        )
    types = {name: kind for name, kind in types.items() if kind != '"NULL"' or name in function.arguments}
    is_grouped = function.reports_baskets or function.role("group") in types
    is_sent = {"basket": True, "item": True, "group": is_grouped} | {name: name in types for name in carried}
    return Arguments(
        expressions,
        types,
        names,
        {name: column for name, column in carried.items() if name in types},
        [name for name in is_sent if is_sent[name]],
        [at for at, name in enumerate(is_sent) if is_sent[name]],
    )
