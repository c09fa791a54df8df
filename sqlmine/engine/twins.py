"""From a declaration to its Python twin, which writes the call as SQL."""

import gc
import inspect
import os
import threading
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, ParamSpec

import duckdb
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlmine.engine.frames import as_baskets
from sqlmine.engine.quoting import identifier, literal
from sqlmine.engine.registration import register
from sqlmine.errors import OptionError
from sqlmine.functions import FUNCTIONS
from sqlmine.functions.declaration import Declaration
from sqlmine.options import Expression, Source, TableInput

Parameters = ParamSpec("Parameters")
_thread = threading.local()


def call_sql(name: str, /, *arguments: str, **options: Any) -> str:
    """Write a call. The arguments, and options that are expressions, are SQL already; others are Python values."""
    function = FUNCTIONS[name]
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - function.declared.keys():
        candidates = get_close_matches(option, function.declared) or function.options
        raise OptionError(f"{name} has no option {option}. Candidates: {', '.join(candidates)}.")
    expressions = function.all_of(Expression)
    named = (f"{option} := {value if option in expressions else literal(value)}" for option, value in given.items())
    return f"FROM {name}({', '.join([*arguments, *named])})"


def column_sql(column: str | Sequence[str], columns: list[str]) -> str:
    """A column's name, several for a composite key, or else an expression."""
    if isinstance(column, Sequence) and not isinstance(column, str):
        return f"({', '.join(column_sql(part, columns) for part in column)})"
    is_name = str(column).lower() in map(str.lower, columns)
    return identifier(str(column)) if is_name else str(duckdb.SQLExpression(str(column)))


def _connection_for(tables: list[Any]) -> Connection:
    """A relation does not say whose it is, but it holds its connection. Two threads cannot share the default one."""
    held = gc.get_referents(*(table for table in tables if isinstance(table, Relation)))
    held += [value for attributes in held if isinstance(attributes, dict) for value in attributes.values()]
    if owner := next((value for value in held if isinstance(value, Connection)), None):
        return owner
    default = duckdb.default_connection()
    if threading.current_thread() is threading.main_thread():
        return default
    if getattr(_thread, "default", None) is not default:
        _thread.default, _thread.cursor = default, default.cursor()
    return _thread.cursor


def _run(function: Declaration, given: dict[str, Any]) -> Relation:
    sources = function.all_of(Source)
    if sources and "basket" in function.arguments and given.get("basket") is None and given.get("item") is None:
        given |= as_baskets(given["source"])
    tables = {
        name: given.pop(name) for name in function.declared if name in sources or name in function.all_of(TableInput)
    }
    con = given.pop("con", None) or _connection_for(list(tables.values()))
    register(con)
    # DuckDB finds data by the name of a variable in the calling frame, and the relation then keeps hold of it.
    sqlmine_first, sqlmine_second, *_ = *tables.values(), None, None  # noqa: F841
    names = [
        literal(os.fspath(table)) if isinstance(table, str | os.PathLike) else variable
        for table, variable in zip(tables.values(), ("sqlmine_first", "sqlmine_second"), strict=False)
    ]
    if expressions := [name for name in function.all_of(Expression) if given.get(name) is not None]:
        columns = con.sql(f"FROM query_table({names[-1]})").columns
        given |= {name: column_sql(given[name], columns) for name in expressions}
    return con.sql(call_sql(function.name, *names, **given))


def twin(function: Declaration[Parameters]) -> Callable[Parameters, Relation]:
    signature = inspect.signature(function.signature)

    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Relation:
        given = signature.bind(*arguments, **keywords).arguments
        return _run(function, {**given.pop("options", {}), **given})

    call.__name__ = call.__qualname__ = function.name
    call.__module__, call.__doc__ = "sqlmine.api", function.summary
    call.__signature__ = signature.replace(return_annotation=Relation)  # type: ignore[attr-defined]
    return call
