"""The calls on one database share its memory_limit, and the spool obeys its settings for temporary files."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from support import call, create_sales, fetch, in_subprocess, mine, random_baskets, refusal, scalar

import sqlmine
from sqlmine.mining.runtime.budget import Account, Budget
from sqlmine.mining.runtime.signals import OutOfMemory

MB = 2**20
RUNAWAY = call("closed_itemsets", min_count=1)
SPOOLED = call("frequent_itemsets", min_count=1, partitions=2)


@pytest.fixture
def con(own_database):
    return own_database


def test_one_call_at_a_time_outgrows_the_pool():
    budget, owner = Budget(), np.empty(0)
    first, second, third = (Account(budget, 1000 * MB) for _ in range(3))
    assert first.try_claim(800 * MB, owner)
    assert second.try_claim(100 * MB, owner)
    assert not third.try_claim(100 * MB, owner)
    assert third.try_claim(MB, owner)
    with pytest.raises(OutOfMemory):
        first.try_claim(100 * MB, owner)
    first.close()
    assert third.try_claim(800 * MB, owner)
    del owner
    assert [account.held for account in (first, second, third)] == [0, 0, 0]


def growth_while(work):
    process, is_done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not is_done.wait(0.01):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    work()
    is_done.set()
    return max(sizes) - sizes[0]


def run_away_together():
    con = sqlmine.connect(config={"memory_limit": "1GB", "threads": 2})
    create_sales(con, [set(range(40)) - {missing} for missing in range(40)])
    mine(con, "closed_itemsets", min_count=39)

    def run_away(_):
        with sqlmine.register(con.cursor()) as cursor:
            refusal(cursor, RUNAWAY, "memory_limit", "min_count := ")

    assert growth_while(lambda: run_away(0)) < 250e6
    with ThreadPoolExecutor(4) as pool:
        assert growth_while(lambda: list(pool.map(run_away, range(4)))) < 600e6


def test_runaways_are_refused_in_little_memory():
    in_subprocess(run_away_together)


def test_a_result_that_was_left_unread_makes_way_and_is_not_lost(con, tmp_path):
    con.execute(f"SET memory_limit = '400MB'; SET threads = 1; SET temp_directory = '{tmp_path}'")
    create_sales(con, [range(21)])  # 120 MB of itemsets
    query = call("frequent_itemsets", min_count=1)
    with sqlmine.register(con.cursor()) as other:
        reader = other.execute(f"SELECT size {query}").to_arrow_reader(1000)
        rows = len(reader.read_next_batch())
        assert scalar(con, f"SELECT count(*) {query}") == 2**21 - 1
        assert rows + sum(map(len, reader)) == 2**21 - 1


def test_two_large_calls_in_one_query_do_not_wait_for_each_other(con, tmp_path):
    con.execute(f"SET memory_limit = '400MB'; SET threads = 1; SET temp_directory = '{tmp_path}'")
    create_sales(con, [range(21)])
    outer = call("frequent_itemsets", "found, item := itemset", min_count=2**19, max_size=1)
    found = fetch(con, f"WITH found AS NOT MATERIALIZED ({call('frequent_itemsets', min_count=1)}) {outer}")
    assert [row["count"] for row in found] == [2**20] * 21


def test_many_cursors_repeat_a_small_query(con):
    create_sales(con, random_baskets(1))
    expected, until = mine(con, min_count=3), time.monotonic() + 2

    def repeat(_):
        with sqlmine.register(con.cursor()) as cursor:
            while time.monotonic() < until:
                assert mine(cursor, min_count=3) == expected

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(repeat, range(12)))


def test_the_spool_stays_within_max_temp_directory_size(con, tmp_path):
    con.execute("CREATE TABLE sales AS SELECT range // 2 AS basket, range % 2 AS item FROM range(400000)")
    con.execute(f"SET temp_directory = '{tmp_path}'; SET max_temp_directory_size = '1MB'")
    refusal(con, SPOOLED, "max_temp_directory_size")
    con.execute("SET max_temp_directory_size = '12MB'")
    assert [len(fetch(con, SPOOLED)) for _ in range(4)] == [3] * 4


def test_rows_are_not_spooled_in_the_clear_when_encryption_is_asked_for(con):
    create_sales(con, "a b")
    con.execute("SET temp_file_encryption = true")
    refusal(con, SPOOLED, "temp_file_encryption")
    assert len(mine(con, min_count=1)) == 3


def test_a_tilde_in_temp_directory_is_the_home_folder(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    create_sales(con, "a b")
    con.execute("SET temp_directory = '~/spill'")
    assert len(fetch(con, SPOOLED)) == 3
    assert os.listdir(tmp_path) == ["home"]
