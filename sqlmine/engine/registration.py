"""Give a connection our functions. Nothing is written to its database: macros are temporary, UDFs live in memory."""

import threading
from contextlib import suppress
from typing import Any

import duckdb

from sqlmine.engine.macros import all_macros
from sqlmine.engine.sessions import session_of
from sqlmine.engine.udfs import UDFS, fisher

_lock = threading.Lock()


def _binds(connection: duckdb.DuckDBPyConnection, expression: str) -> bool:
    try:
        connection.execute(f"SELECT typeof({expression})").fetchall()
    except duckdb.CatalogException:
        return False
    return True


def _create_udfs(connection: Any) -> None:
    functions = {name: (function, None, returns, True) for name, (function, returns) in UDFS.items()}
    for name, (function, parameters, returns, has_effects) in (
        functions | {"_sqlmine_fisher": (fisher, ["BIGINT"] * 4, "DOUBLE", False)}
    ).items():
        with suppress(duckdb.Error):  # a rollback drops the function, yet the connection still lists its name
            connection.remove_function(name)
        connection.create_function(
            name, function, parameters, returns, type="arrow", null_handling="special", side_effects=has_effects
        )


def register(connection: duckdb.DuckDBPyConnection, executor: Any = None) -> None:
    with _lock:
        session = session_of(connection)
        if not _binds(connection, "_sqlmine_fisher(0, 0, 0, 0)"):
            _create_udfs(connection)
    if executor not in (None, session.executor) or not _binds(connection, "_sqlmine_session()"):
        session.executor = executor or session.executor
        macros = all_macros(session.executor is not None)
        connection.execute(f"CREATE OR REPLACE TEMP MACRO _sqlmine_session() AS {session.number}; {macros}")
