"""Write names and values into SQL so that they stay names and values."""

from collections.abc import Iterable

import duckdb


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return f"[{', '.join(map(literal, value))}]"
    return str(duckdb.ConstantExpression(value))
