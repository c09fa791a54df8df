"""The fix for a mistake in a call of one of our functions, where DuckDB's own message would not name it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise

import duckdb

from sqlmine.functions import FUNCTIONS

Tokens = list[str]

_QUERY_STARTS = ("select", "from", "with", "values")
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def hint(statement: str, error: duckdb.Error) -> str | None:
    """What to write instead, if the statement that failed with `error` has a mistake that we know."""
    if not isinstance(error, duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException):
        return None
    for function, arguments in _calls(_tokens(statement)):
        for argument in arguments:
            found = (
                _misnamed_option(function, argument)
                or _query_as_table(function, argument, str(error))
                or _qualified_column(function, argument, str(error))
                or _percentage(argument)
            )
            if found:
                return found
    return None


def _tokens(statement: str) -> Tokens:
    text = statement.encode()  # DuckDB gives positions in bytes
    starts = [*duckdb.tokenize(statement), (len(text), None)]
    return [
        text[start:end].decode().strip()
        for (start, kind), (end, _) in pairwise(starts)
        if kind is not duckdb.token_type.comment
    ]


def _calls(tokens: Tokens) -> Iterator[tuple[str, list[Tokens]]]:
    for position, (name, following) in enumerate(pairwise(tokens)):
        if name.lower() in FUNCTIONS and following == "(":
            yield name.lower(), _arguments(tokens[position + 2 :])


def _arguments(tokens: Tokens) -> list[Tokens]:
    """Split what follows an opening bracket at its own commas, up to the closing one."""
    arguments: list[Tokens] = [[]]
    depth = 0
    for token in tokens:
        depth += _NESTING.get(token, 0)
        if depth < 0:
            break
        if token == "," and depth == 0:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return [argument for argument in arguments if argument]


def _misnamed_option(function: str, argument: Tokens) -> str | None:
    name, operator = argument[0].strip('"').lower(), "".join(argument[1:2])
    options = FUNCTIONS[function].options
    accepted = (*FUNCTIONS[function].arguments, *options)
    if operator == "=" and (meant := get_close_matches(name, options, n=1, cutoff=0.9)):
        return f"An option of {function} takes := and not =. Write {meant[0]} := ..."
    if operator not in (":=", "=>") or name in accepted:
        return None
    is_known = any(name in other.options for other in FUNCTIONS.values())
    if not is_known and (meant := get_close_matches(name, accepted, n=1)):
        return f"{function} has no option {name}. Did you mean {meant[0]}?"
    return f"{function} has no option {name}. It takes: {', '.join(accepted)}."


def _query_as_table(function: str, argument: Tokens, message: str) -> str | None:
    first = next((token.lower() for token in argument if token != "("), "")
    if argument[0] == "(":
        is_query = first in _QUERY_STARTS and "subqueries" in message
    else:
        is_query = first in _QUERY_STARTS or f'"{first}" is a table function' in message
    if not is_query:
        return None
    return (
        f"{function} takes a table by its name, not as a subquery or a call. Name it first: "
        f"WITH chosen AS (SELECT ...) FROM {function}(chosen, ...)"
    )


def _qualified_column(function: str, argument: Tokens, message: str) -> str | None:
    for table, dot, column in zip(argument, argument[1:], argument[2:], strict=False):
        unquoted = table.strip('"')
        if dot == "." and f'Referenced table "{unquoted}" not found' in message:
            return f"{function} takes its source's columns by their plain names. For {table}.{column}, write {column}."
    return None


def _percentage(argument: Tokens) -> str | None:
    match argument:
        case [name, ":=" | "=>", number, "%"] if re.fullmatch(r"\d*\.?\d+", number):
            return f"SQL has no percentages. For {number}%, write {name} := {float(number) / 100:.12g}."
    return None
