"""Give a connection our functions. Nothing is written to its database: macros are temporary, UDFs live in memory."""

import secrets
import threading
from functools import partial
from typing import Any

import duckdb

from sqlmine.engine.macros import macros_for
from sqlmine.engine.sessions import budget_of, session_of
from sqlmine.engine.udfs import PURE_UDFS, UDFS, planned
from sqlmine.functions import TABLE_FUNCTIONS

_lock = threading.Lock()
_statements: dict[tuple[Any, ...], list[duckdb.Statement]] = {}
_DATABASE = "_sqlmine_database_"


def _database_name(connection: duckdb.DuckDBPyConnection) -> str | None:
    """Functions belong to the database, so one with a random name tells which connections share a memory budget.

    Look in the catalog: trying a name out would abort an open transaction."""
    query = f"SELECT function_name FROM duckdb_functions() WHERE starts_with(function_name, '{_DATABASE}')"
    return next((name for (name,) in connection.execute(query).fetchall()), None)


def _create_udfs(connection: Any) -> str:
    create = partial(connection.create_function, type="arrow", null_handling="special")
    for name, (function, returns) in UDFS.items():
        create(name, function, None, returns, side_effects=True)
    for name, (function, parameters, returns) in PURE_UDFS.items():
        create(name, function, parameters, returns)
    create(database := _DATABASE + secrets.token_hex(8), planned, ["BIGINT"], "BIGINT")
    return database


def _parsed_macros(connection: duckdb.DuckDBPyConnection, *wanted: Any) -> list[duckdb.Statement]:
    """Parsing is most of the cost of creating them, so a process does it once."""
    if wanted not in _statements:
        _statements[wanted] = connection.extract_statements(macros_for(*wanted))
    return _statements[wanted]


def register(connection: duckdb.DuckDBPyConnection, executor: Any = None, only: str | None = None) -> None:
    """`only` names the one table function that a short-lived connection needs: each takes milliseconds to create."""
    # An unused temporary sequence marks the macros as present: it is much quicker to look up than they are.
    marker = "SELECT 1 FROM duckdb_sequences() WHERE sequence_name = '_sqlmine_registered'"
    is_registered = bool(connection.execute(marker).fetchall())
    number = connection.execute("SELECT _sqlmine_session()").fetchall()[0][0] if is_registered else None
    session = session_of(connection, number)
    if is_registered and executor in (None, session.executor):
        return
    with _lock:
        if (database := _database_name(connection)) is None:
            try:
                database = _create_udfs(connection)
            except duckdb.NotImplementedException:  # a rollback dropped them, yet this connection still has the names
                database = _create_udfs(connection.cursor())
        session.budget = budget_of(database)
    session.executor = executor or session.executor
    connection.execute(f"CREATE OR REPLACE TEMP MACRO _sqlmine_session() AS {session.number}")
    functions = (only,) if only else tuple(TABLE_FUNCTIONS)
    for statement in _parsed_macros(connection, functions, session.executor is not None):
        connection.execute(statement)
    connection.execute("CREATE OR REPLACE TEMP SEQUENCE _sqlmine_registered")
