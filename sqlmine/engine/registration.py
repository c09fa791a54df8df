"""Give a connection our functions. Nothing is written to its database: macros are temporary, UDFs live in memory."""

import threading
from functools import partial
from typing import Any

import duckdb

from sqlmine.engine.macros import all_macros
from sqlmine.engine.sessions import session_of
from sqlmine.engine.udfs import UDFS, fisher, planned

_lock = threading.Lock()


def _lists(connection: duckdb.DuckDBPyConnection, kind: str, name: str) -> bool:
    """Look in the catalog: trying the name out would abort an open transaction."""
    return bool(connection.execute(f"SELECT 1 FROM duckdb_{kind}s() WHERE {kind}_name = '{name}'").fetchall())


def _create_udfs(connection: Any) -> None:
    create = partial(connection.create_function, type="arrow", null_handling="special")
    for name, (function, returns) in UDFS.items():
        create(name, function, None, returns, side_effects=True)
    create("_sqlmine_planned", planned, ["BIGINT"], "BIGINT")
    create("_sqlmine_fisher", fisher, ["BIGINT"] * 4, "DOUBLE")


def register(connection: duckdb.DuckDBPyConnection, executor: Any = None) -> None:
    # An unused temporary sequence marks the macros as present: it is much quicker to look up than they are.
    is_registered = _lists(connection, "sequence", "_sqlmine_registered")
    number = connection.execute("SELECT _sqlmine_session()").fetchall()[0][0] if is_registered else None
    session = session_of(connection, number)
    if is_registered and executor in (None, session.executor):
        return
    with _lock:
        if not _lists(connection, "function", "_sqlmine_fisher"):
            try:
                _create_udfs(connection)
            except duckdb.NotImplementedException:  # a rollback dropped them, yet this connection still has the names
                _create_udfs(connection.cursor())
    session.executor = executor or session.executor
    connection.execute(
        f"CREATE OR REPLACE TEMP MACRO _sqlmine_session() AS {session.number};"
        f"{all_macros(session.executor is not None)}"
        "CREATE OR REPLACE TEMP SEQUENCE _sqlmine_registered"
    )
