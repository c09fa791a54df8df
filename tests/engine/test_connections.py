"""Registering on connections, cursors and files."""

import gc
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from support import create_sales, in_subprocess, mined_counts, parse_counts, scalar

import sqlmine

BASKETS, COUNTS = "a b; a", parse_counts("a:2 b:1 a+b:1")


@pytest.fixture
def con(own_database):
    return own_database


@pytest.fixture
def shop_file(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as plain:
        create_sales(plain, BASKETS)
    return path


def test_connect_takes_the_arguments_of_duckdb(shop_file):
    with sqlmine.connect(shop_file, read_only=True, config={"threads": 3}) as con:
        assert type(con) is duckdb.DuckDBPyConnection
        assert scalar(con, "SELECT current_setting('threads')") == 3
        assert mined_counts(con) == COUNTS


def test_register_is_idempotent_and_writes_nothing(shop_file):
    before = shop_file.read_bytes()
    with duckdb.connect(shop_file) as con:
        sqlmine.register(con)
        sqlmine.register(con)
        assert mined_counts(con) == COUNTS
    assert shop_file.read_bytes() == before


def test_register_again_after_a_rollback(shop_file):
    with duckdb.connect(shop_file) as con:
        con.begin()
        sqlmine.register(con)
        con.rollback()
        sqlmine.register(con)
        assert mined_counts(con) == COUNTS


def test_register_leaves_an_open_transaction_open(shop_file):
    with duckdb.connect(shop_file) as con, con.cursor() as other:
        sqlmine.register(other)
        con.begin()
        con.execute("DELETE FROM sales")
        sqlmine.register(con)
        assert (mined_counts(con), mined_counts(other)) == ({}, COUNTS)
        con.rollback()
        assert mined_counts(other) == COUNTS


def outlive_the_first_connection(path):
    first, second = sqlmine.connect(path), sqlmine.connect(path)
    assert mined_counts(first) == mined_counts(second) == COUNTS
    first.close()
    del first
    gc.collect()
    assert mined_counts(second) == COUNTS


def test_two_connections_to_one_file(shop_file):
    in_subprocess(outlive_the_first_connection, str(shop_file))


def test_eight_threads_on_their_own_cursors(con):
    def mine_own_rows(number):
        with con.cursor() as cursor:
            sqlmine.register(cursor)
            cursor.execute(
                f"CREATE TEMP TABLE sales AS SELECT i AS basket, {number} AS item FROM range({5000 + number}) t(i)"
            )
            return [mined_counts(cursor) for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(mine_own_rows, range(8))) == [[{(number,): 5000 + number}] * 5 for number in range(8)]
