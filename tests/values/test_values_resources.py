"""Threads, partitions, little memory, a cluster, runaways and interrupts."""

import random
import re
import threading
import time
from decimal import Decimal

import duckdb
import pyarrow.parquet as pq
import pytest
from support import call, refusal, scalar
from value_support import VALUED, check_random_calls, create_valued, random_sales, valuable

import sqlmine
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.values import miner, searcher, top

BASKETS = random_sales(random.Random(1), 400, 14, 9, (-5, 30))
GROUPS = ["north", "south", None, "north"] * 100
CALLS = [{"min_value": 300}, {"top": 40, "min_size": 2}, {"min_value": 100, "per": "region", "containing": [7]}]
HUGE_BASKET = [[(item, 100 + item) for item in range(80)]]


def last_run(con, name):
    return scalar(con, "SELECT max(value) FROM sqlmine_last_run() WHERE name = ?", [name])


def best_first(rows):
    return sorted(rows, key=lambda row: (row.get("region") or "~", -row["value"], row["size"], row["itemset"]))


@pytest.mark.parametrize("options", CALLS)
def test_the_same_rows_in_the_same_order(con, options):
    results = []
    for seed, threads, partitions in [(0, 1, 1), (1, 2, 1), (2, 8, 1), (3, 3, 5)]:
        create_valued(con, BASKETS, GROUPS, seed=seed)
        con.execute(f"SET threads = {threads}")
        results.append(valuable(con, partitions=partitions, **options))
    assert len(results[0]) >= 40
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("seed", range(1, 12))
def test_out_of_core(con, monkeypatch, seed):
    """There is room for a dozen baskets or so, and shards are split again."""
    monkeypatch.setattr(Control, "input_bytes", 20_000 if seed % 3 == 0 else 1500)
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    if seed > 8:
        monkeypatch.setattr(searcher, "_FUEL", 3000)
        monkeypatch.setattr(searcher, "_FREE_LINES", 1)
        monkeypatch.setattr(searcher, "_FUEL_PER_BEST_ROW", 0)
        monkeypatch.setattr(top, "_FIRST_EFFORT", 20)
    check_random_calls(con, seed, 3, "DOUBLE" if seed % 4 == 0 else "INTEGER", partitions=3)


def test_a_table_past_the_memory_limit(tmp_path):
    path = tmp_path / "sales.parquet"
    duckdb.execute(f"""COPY (SELECT i // 4 AS basket, (hash(i) % 1000 * (hash(-i) % 1000) // 1000)::INTEGER AS item,
                                    (hash(i, i) % 5000)::INTEGER / 100 - 5 AS value
                             FROM range(1500000) t(i)) TO '{path}'""")
    results = []
    for limit, is_out_of_core in [("4GB", False), ("100MB", True)]:
        with sqlmine.connect(config={"memory_limit": limit, "temp_directory": str(tmp_path)}) as con:
            results.append(valuable(con, f"'{path}', basket, item, value", min_value=3000))
            assert bool(last_run(con, "out of core")) == is_out_of_core
    assert {row["size"] for row in results[0]} >= {1, 2}
    assert results[0] == results[1]


@pytest.mark.xdist_group("cluster")
def test_on_a_cluster(con, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    create_valued(con, BASKETS, GROUPS, "DECIMAL(9, 2)")
    pq.write_table(con.table("sales").to_arrow_table(), tmp_path / "sales.parquet")
    expected = [best_first(valuable(con, **options)) for options in CALLS]
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    settings = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(processes=True, **settings) as cluster,
        distributed.Client(cluster) as client,
        sqlmine.connect(executor=client) as clustered,
    ):
        create_valued(clustered, BASKETS, GROUPS, "DECIMAL(9, 2)")
        sources = ["sales", f"'{tmp_path}/sales.parquet'", "sales"]
        for source, options, rows in zip(sources, CALLS, expected, strict=True):
            with distributed.get_task_stream(client) as tasks:
                assert valuable(clustered, f"{source}, basket, item, value", **options) == rows
            assert len(tasks.data) >= 8
        infinite = call("valuable_itemsets", f"'{tmp_path}/sales.parquet', basket, item, value * 'inf'::DOUBLE", top=1)
        refusal(clustered, infinite, "isfinite")


@pytest.mark.parametrize("value_type", ["INTEGER", "DOUBLE"])
def test_too_many_rows_are_refused_with_a_threshold_that_fits(con, value_type):
    create_valued(con, BASKETS, value_type=value_type)
    message = refusal(con, call("valuable_itemsets", VALUED, min_value=1, max_results=50), "max_results", "top := ")
    threshold, rows = re.search(r"min_value := ([\d.]+) fits, giving (\d+)", message).groups()
    assert 25 < len(valuable(con, min_value=Decimal(threshold))) == int(rows) <= 50
    refusal(con, call("valuable_itemsets", VALUED, top=51, max_results=50), "max_results")
    assert len(valuable(con, top=50, max_results=50)) == 50


@pytest.mark.parametrize("options", [{"min_value": 1}, {"top": 10**12}])
def test_the_subsets_of_a_huge_basket_are_refused(con, options):
    create_valued(con, HUGE_BASKET)
    con.execute("SET memory_limit = '100MB'")
    refusal(con, call("valuable_itemsets", VALUED, **options), "more rows than fit", "max_size := ")
    assert len(valuable(con, top=3)) == 3


@pytest.mark.parametrize("threshold", ["min_value := 1", "top := 1"])
def test_a_search_stops_and_the_connection_goes_on(con, threshold):
    """The search would take days and give no row: the baskets have about 150 items each, but no 20 of them share 40."""
    con.execute("""CREATE OR REPLACE TABLE sales AS SELECT basket, item, 1 AS value
                   FROM range(1000) b(basket), range(300) i(item) WHERE hash(basket * 300 + item) % 2 = 0""")
    expected = valuable(con, top=3, max_size=1)

    def stop_once_searching():
        while (sqlmine.progress(con) or [""])[0] != "searching":
            time.sleep(0.01)
        con.interrupt()

    threading.Thread(target=stop_once_searching, daemon=True).start()
    with pytest.raises(duckdb.InterruptException):
        con.execute(f"FROM valuable_itemsets({VALUED}, {threshold}, min_count := 20, min_size := 40)").fetchall()
    assert valuable(con, top=3, max_size=1) == expected
    while any(thread.name.startswith("sqlmine") for thread in threading.enumerate()):
        time.sleep(0.01)
