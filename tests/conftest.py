from contextlib import suppress

import duckdb
import pytest

import sqlmine

pytest.register_assert_rewrite("support")


STATE = "SELECT name, value FROM duckdb_settings() UNION ALL SELECT database_name, path FROM duckdb_databases()"
DROPS = """SELECT format('DROP TABLE "{}"', table_name) FROM duckdb_tables()
           UNION ALL SELECT format('DROP VIEW "{}"', view_name) FROM duckdb_views() WHERE NOT internal"""


@pytest.fixture(scope="module")
def spare_connections():
    return []


@pytest.fixture
def con(spare_connections):
    """Connecting takes longer than most tests, so one that left only tables and views passes its connection on."""
    connection = spare_connections.pop() if spare_connections else sqlmine.connect()
    before = connection.execute(STATE).fetchall()
    yield connection
    with suppress(duckdb.Error):
        connection.execute("RESET threads; RESET memory_limit")
        for (drop,) in connection.execute(DROPS).fetchall():
            connection.execute(drop)
        if connection.execute(STATE).fetchall() == before:
            spare_connections.append(connection)
            return
    connection.close()


@pytest.fixture
def own_database():
    """For tests that create more than tables and views, or that are about a connection's state."""
    with sqlmine.connect() as connection:
        yield connection


@pytest.fixture(params=["by basket", "by item"])
def cramped(request, monkeypatch):
    """Leave room for only a few distinct baskets, and choose the way out of core."""
    from sqlmine.mining.itemsets import dfisp, miner
    from sqlmine.mining.runtime.control import Control

    monkeypatch.setattr(Control, "input_bytes", 1200)
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    monkeypatch.setattr(dfisp, "LEAST_LOCAL_COUNT", 0 if request.param == "by basket" else 10**6)
    return request.param
