"""The partition tasks on a Dask cluster of separate processes, bound to loopback."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from support import MINING_FUNCTIONS, create_sales, mine, random_baskets, sales_table, scalar

import sqlmine
from sqlmine.mining.data.intake import Intake
from sqlmine.mining.itemsets import dfisp, miner
from sqlmine.mining.runtime.control import Control

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")

BASKETS = [[f"item {item}" for item in basket] for basket in random_baskets(5, 400, 10, 0.45)]
GROUPS = ["north", "south", None, "north"] * 100


@pytest.fixture
def con(own_database):
    return own_database


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(processes=True, **settings) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def clustered(client, con, tmp_path):
    """A connection to the cluster. It and `con` have the table `sales`, which is also saved as Parquet."""
    pq.write_table(sales_table(BASKETS, GROUPS), tmp_path / "sales.parquet")
    with sqlmine.connect(executor=client) as connection:
        for each in (con, connection):
            create_sales(each, BASKETS, GROUPS)
        yield connection


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_a_table_gives_the_same_rows(clustered, con, client, function):
    with distributed.get_task_stream(client) as tasks:
        assert mine(clustered, function, min_count=9, partitions=4) == mine(con, function, min_count=9)
    assert len(tasks.data) >= 4


@pytest.mark.parametrize(
    ("basket", "options"), [("basket", {}), ("(basket, region)", {}), ("'no. ' || basket", {"per": "region"})]
)
def test_parquet_rows_do_not_pass_through_the_caller(clustered, con, tmp_path, monkeypatch, basket, options):
    arguments = f"'{tmp_path}/*.parquet', {basket}, upper(item)"
    expected = mine(con, "association_rules", arguments, min_count=9, **options)
    monkeypatch.delattr(Intake, "add")
    assert mine(clustered, "association_rules", arguments, min_count=9, **options) == expected
    assert scalar(clustered, "SELECT value FROM sqlmine_last_run() WHERE name = 'partitions'") == 2


def test_workers_read_narrow_and_wide_basket_keys_in_one_range(clustered, con, tmp_path):
    rows = "SELECT range // 4 + if(range % 300000 > 200000, 1::BIGINT << 40, 0) AS basket, range * range % 11 AS item"
    con.execute(f"COPY ({rows} FROM range(600000)) TO '{tmp_path}/wide.parquet'")
    arguments = f"'{tmp_path}/wide.parquet', basket, item"
    assert mine(clustered, arguments=arguments, min_count=9) == mine(con, arguments=arguments, min_count=9)


def test_an_expression_that_only_the_caller_knows(clustered, con, tmp_path):
    for each in (con, clustered):
        each.execute("CREATE MACRO shout(text) AS upper(text)")
    arguments = f"'{tmp_path}/sales.parquet', basket, shout(item)"
    assert mine(clustered, arguments=arguments, min_count=9) == mine(con, arguments=arguments, min_count=9)


@pytest.mark.parametrize("function", ["matching_baskets", "count_itemsets"])
def test_patterns_against_parquet(clustered, con, tmp_path, function):
    for each in (con, clustered):
        each.execute("CREATE TABLE patterns AS FROM maximal_itemsets(sales, basket, item, min_count := 30)")
    arguments = f"patterns, '{tmp_path}/sales.parquet', basket, item"
    assert mine(clustered, function, arguments) == mine(con, function, arguments)


def test_workers_mine_their_partitions_when_the_baskets_do_not_fit(clustered, con, monkeypatch):
    query = "FROM maximal_itemsets(sales, basket, item, min_count := 20, partitions := 3) ORDER BY ALL"
    expected = con.execute(query).fetchall()
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    monkeypatch.setattr(dfisp, "LEAST_LOCAL_COUNT", 0)
    assert clustered.execute(query).fetchall() == expected


@pytest.mark.parametrize("source", ["sales", "'{}/sales.parquet'"])
def test_a_worker_killed_in_mid_run(clustered, con, client, tmp_path, monkeypatch, source):
    client.wait_for_workers(2)
    victim, result, finished = next(iter(client.run(os.getpid).values())), Control._result, []

    def kill_after_the_third_task(control, running):
        finished.append(isinstance(running[0], distributed.Future))
        if finished[-1] and sum(finished) == 3:
            os.kill(victim, signal.SIGKILL)
        return result(control, running)

    expected = mine(con, "closed_itemsets", min_count=9)
    monkeypatch.setattr(Control, "_result", kill_after_the_third_task)
    arguments = f"{source.format(tmp_path)}, basket, item"
    assert mine(clustered, "closed_itemsets", arguments, min_count=9, partitions=8) == expected
    assert victim not in client.run(os.getpid, on_error="ignore").values()


@pytest.mark.parametrize(
    ("setup", "arguments"),
    [
        ("SET VARIABLE bag = (SELECT min(item) FROM sales)", "basket, nullif(item, getvariable('bag'))"),
        ("SET VARIABLE size = 2", "basket // coalesce(getvariable('size'), 1), item"),
        ("SET VARIABLE north = 'north'", "basket, item, per := region = getvariable('north')"),
        ("CREATE MACRO trim(text) AS right(text, 1)", 'basket, "trim"(item)'),
        ("SET integer_division = true", "basket / 2, item"),
        ("SET default_collation = 'nocase'", "if(basket % 2 = 0, 'a', 'A') || basket // 2, item"),
        ("SELECT 1", "basket, if(basket % 2 = 0, item, upper(item)) COLLATE nocase"),
        ("SELECT 1", "basket, item, weight := basket % 3"),
        ("SELECT 1", "item := [item, region]"),
    ],
)
def test_an_expression_means_on_the_cluster_what_it_does_here(clustered, con, tmp_path, setup, arguments):
    for each in (con, clustered):
        each.execute(setup)
    arguments = f"'{tmp_path}/sales.parquet', {arguments}"
    expected = mine(con, arguments=arguments, min_count=9)
    assert expected
    assert mine(clustered, arguments=arguments, min_count=9) == expected


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("least_local_count", [0, 10**6], ids=["by basket", "by item"])
def test_workers_search_a_large_table(clustered, con, tmp_path, monkeypatch, function, least_local_count):
    """Several files of several row groups, which each task reads a part of."""
    table = sales_table(BASKETS)
    for number, part in enumerate((table[:700], table[700:])):
        pq.write_table(part, tmp_path / f"part{number}.parquet", row_group_size=200)
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    arguments = f"'{tmp_path}/part*.parquet', basket, item"
    expected = mine(con, function, arguments, min_count=20)
    monkeypatch.setattr(dfisp, "LEAST_LOCAL_COUNT", least_local_count)
    monkeypatch.delattr(Intake, "add")
    assert mine(clustered, function, arguments, min_count=20) == expected
    assert scalar(clustered, "SELECT value FROM sqlmine_last_run() WHERE name = 'out of core'") == 1


def test_a_cluster_without_workers_says_what_it_waits_for(caplog):
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(**settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as idle,
        sqlmine.connect(executor=idle) as con,
        ThreadPoolExecutor(1) as pool,
    ):
        create_sales(con, "a b")
        found = pool.submit(mine, con, min_count=1)
        while not found.done() and "worker" not in str(sqlmine.progress(con)):
            time.sleep(0.05)
        cluster.scale(1)
        assert len(found.result()) == 3
    assert "waiting for a worker" in caplog.text
