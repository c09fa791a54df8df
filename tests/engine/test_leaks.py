"""Hundreds of queries on one connection, failures among them, leave no memory, threads or files behind."""

import gc

import psutil
from support import MINING_FUNCTIONS, call, fetch, in_subprocess, refusal

import sqlmine

ROUNDS = 25
# Keeping the rows of just one query per round would take several times as much.
MEMORY_NOISE = 30 * 2**20


def run_a_round(con):
    for function in MINING_FUNCTIONS:
        assert fetch(con, call(function, "small, basket, item", min_count=2))
    assert fetch(con, call("closed_itemsets", "small, basket, item", min_count=2, partitions=3))
    assert fetch(con, call("frequent_itemsets", "large, basket, item", min_count=2) + " LIMIT 1")
    refusal(con, call("frequent_itemsets", "large, basket, item", min_count=2, max_results=1), "max_results")
    failing = "large, basket, if(basket = 99000, error('bad row'), item)"
    refusal(con, call("frequent_itemsets", failing, min_count=2, partitions=2), "bad row")
    assert fetch(con, call("frequent_itemsets", "small, basket, item", top=1))


def usage_after(con, rounds):
    for _ in range(rounds):
        run_a_round(con)
    gc.collect()
    process = psutil.Process()
    return process.memory_info().rss, process.num_threads(), process.num_fds()


def run_many_queries(temp_directory):
    con = sqlmine.connect(config={"threads": 2, "temp_directory": temp_directory})
    con.execute("CREATE TABLE large AS SELECT i // 3 AS basket, (hash(i) % 40)::BIGINT AS item FROM range(300000) t(i)")
    con.execute("CREATE TABLE small AS FROM large WHERE basket < 50")
    memory_before, threads_before, files_before = usage_after(con, 5)
    memory, threads, files = usage_after(con, ROUNDS)
    assert memory - memory_before < MEMORY_NOISE, (memory_before, memory)
    assert threads <= threads_before + 2, (threads_before, threads)  # the last query's may still be ending
    assert files <= files_before, (files_before, files)


def test_many_queries_leak_nothing(tmp_path):
    in_subprocess(run_many_queries, str(tmp_path))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
