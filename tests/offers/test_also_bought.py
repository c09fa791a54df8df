"""`also_bought` against its definition, and as a member of the product."""

import random
import threading
from functools import partial

import duckdb
import naive
import naive_offers
import pandas as pd
import pytest
from support import assert_same_rows, call, create_sales, distinct_items, fetch, mine, random_baskets, refusal
from typer.testing import CliRunner

import sqlmine
from sqlmine.cli import app
from sqlmine.mining.offers import partners
from sqlmine.mining.runtime.control import Control

SHAPES = [(1, 5, 0.6), (40, 8, 0.45), (90, 60, 0.05), (12, 90, 0.6)]


def random_options(rng, items):
    some = partial(rng.sample, [*items, -1])
    choices = {
        "top": rng.choice([1, 3, 1000]),
        "min_count": rng.randint(1, 4),
        "excluding": some(1),
        "antecedent_in": some(len(items) // 2 + 1),
        "consequent_in": some(len(items) // 2 + 1),
    }
    return {name: value for name, value in choices.items() if rng.random() < 0.4}


@pytest.mark.parametrize("seed", range(12))
def test_the_rows_are_those_of_the_definition(con, seed, monkeypatch):
    monkeypatch.setattr(partners, "_BATCH_PAIRS", 30)
    rng, baskets = random.Random(seed), random_baskets(seed, *SHAPES[seed % 4])
    groups, options = [rng.choice([None, 1, 2]) for _ in baskets], random_options(rng, distinct_items(baskets))
    create_sales(con, baskets, groups)
    definition = partial(naive_offers.also_bought, **options)
    rows = mine(con, "also_bought", **options)
    assert_same_rows(rows, definition(baskets))
    assert rows == sorted(rows, key=lambda row: (row["antecedent"], row["rank"]))
    assert_same_rows(
        mine(con, "also_bought", per="region", **options), naive.per_group(definition, baskets, groups, "region")
    )


@pytest.mark.parametrize("per", [{}, {"per": "region"}], ids=str)
def test_threads_partitions_and_memory_change_nothing(con, per, monkeypatch):
    create_sales(con, random_baskets(1, 300, 12, 0.3), [at % 3 for at in range(300)])
    expected = mine(con, "also_bought", top=4, **per)
    assert len(expected) >= 48
    for threads, partitions in [(1, 1), (4, 1), (2, 5)]:
        con.execute(f"SET threads = {threads}")
        assert mine(con, "also_bought", top=4, partitions=partitions, **per) == expected
    monkeypatch.setattr(Control, "input_bytes", 4000)  # too little for even one item's baskets
    assert mine(con, "also_bought", top=4, **per) == expected
    assert dict(con.execute("FROM sqlmine_last_run()").fetchall())["out of core"] == 1


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_weight_repeats_its_basket(con, partitions):
    baskets = [[1000, 1001], *random_baskets(2)]
    create_sales(con, baskets)
    expected = naive_offers.also_bought([basket for at, basket in enumerate(baskets) for _ in range(at % 3)])
    query = f"FROM also_bought(sales, basket, item, weight := basket % 3, partitions := {partitions})"
    assert_same_rows(fetch(con, query), expected)


def test_a_true_partner_comes_before_a_best_seller_that_is_met_more_often(con):
    create_sales(con, "salsa chips milk*4; salsa milk*1; salsa*1; milk bread*60; milk*40; chips*2")
    rows = mine(con, "also_bought", antecedent_in=["salsa"])
    assert [(row["consequent"], row["count"]) for row in rows] == [(("chips",), 4), (("milk",), 5)]


@pytest.mark.parametrize("baskets", ["a; b; a", [[]], []], ids=str)
def test_items_that_share_no_basket_have_no_partners(con, baskets):
    create_sales(con, baskets)
    assert mine(con, "also_bought") == mine(con, "also_bought", partitions=2) == []


@pytest.mark.parametrize("partitions", [1, 3])
def test_max_results(con, partitions):
    create_sales(con, "a b c; a b")
    assert len(mine(con, "also_bought", max_results=6, partitions=partitions)) == 6
    refusal(con, call("also_bought", max_results=5, partitions=partitions), "max_results", "lower top")


def test_an_interrupt_stops_it(con):
    con.execute("CREATE TABLE sales AS SELECT range % 2 AS basket, range // 2 AS item FROM range(1_000_000)")
    is_over = threading.Event()

    def interrupt_the_search():
        while not is_over.wait(0.05):
            if (sqlmine.progress(con) or [None])[0] == "searching":
                con.interrupt()

    (stopper := threading.Thread(target=interrupt_the_search)).start()
    try:
        with pytest.raises(duckdb.InterruptException):
            mine(con, "also_bought")
    finally:
        is_over.set()
        stopper.join()
    assert len(mine(con, "also_bought", antecedent_in=[7])) == 10


def test_the_python_twins_offer_partners():
    orders = pd.DataFrame({"order": [1, 1, 2, 2, 3, 4], "product": ["tea", "milk", "tea", "milk", "tea", "jam"]})
    rules = sqlmine.also_bought(orders, "order", "product", top=1)
    offers = sqlmine.recommend(rules, orders, "order", "product", top=1, rank_by="score", fill=True)
    assert [row[:2] for row in offers.fetchall()] == [(1, "jam"), (2, "jam"), (3, "milk"), (4, "tea")]


def test_the_command_line(tmp_path):
    (path := tmp_path / "baskets.csv").write_text("tea,milk\ntea,milk\ntea,jam\n")
    arguments = ["mine", "partners", str(path), "--layout", "baskets", "--top", "1", "--format", "csv"]
    lines = CliRunner().invoke(app, arguments).stdout.splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [["[jam]", "[tea]"], ["[milk]", "[tea]"], ["[tea]", "[milk]"]]


@pytest.mark.xdist_group("cluster")
def test_a_cluster_gives_the_same_partners_and_offers(con):
    distributed = pytest.importorskip("distributed")

    def results(con):
        create_sales(con, random_baskets(5, 200, 20, 0.2))
        con.execute(f"CREATE TABLE rules AS {call('also_bought', top=3, partitions=3)}")
        offers = partial(mine, con, "recommend", "rules, sales, basket, item", top=8, fill=True, partitions=3)
        return fetch(con, "FROM rules"), offers(), offers(rank_by="score")

    settings = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(processes=True, **settings) as cluster,
        distributed.Client(cluster) as client,
        sqlmine.connect(executor=client) as clustered,
        distributed.get_task_stream(client) as tasks,
    ):
        assert results(clustered) == results(con)
    assert len(tasks.data) >= 9
