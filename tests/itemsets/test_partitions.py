"""Partitions never change the rows, whichever way the data has to be split."""

import os
import random
import resource
import signal
import stat
from dataclasses import replace

import numpy as np
import psutil
import pytest
from support import (
    MINING_FUNCTIONS,
    assert_matches_definition,
    call,
    create_sales,
    fetch,
    in_subprocess,
    mine,
    mined_counts,
    parse_counts,
    random_baskets,
    refusal,
    scalar,
)

import sqlmine
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import take_census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets import dfisp, miner
from sqlmine.mining.itemsets.condensed import MAXIMAL
from sqlmine.mining.itemsets.frequent import Frequent
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.search.request import Request


def seasonal_baskets(seed):
    """Each season sells its own items, and the seasons follow one another."""
    return [[item + season for item in basket] for season in (0, 1, 200) for basket in random_baskets(seed, 25, 6, 0.6)]


DATABASES = {
    "dense": random_baskets(1, 90, 7, 0.65),
    "sparse": random_baskets(2, 150, 25, 0.12),
    "seasonal": seasonal_baskets(3),
    "sorted": sorted([*basket, 99] for basket in random_baskets(4, 70, 7, 0.5)),
}


def last_run(con, name):
    return scalar(con, "SELECT value FROM sqlmine_last_run() WHERE name = ?", [name])


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("name", DATABASES)
def test_any_number_of_partitions_gives_the_same_rows_in_the_same_order(con, name, function):
    create_sales(con, DATABASES[name])
    con.execute("CREATE OR REPLACE TABLE sales AS FROM sales ORDER BY basket")
    assert assert_matches_definition(con, function, DATABASES[name], min_count=3)
    whole = mine(con, function, min_count=3)
    for partitions in (2, 7, 200):
        assert mine(con, function, min_count=3, partitions=partitions) == whole
        assert last_run(con, "partitions") == partitions


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("name", DATABASES)
def test_distinct_baskets_that_do_not_fit_together(con, cramped, name, function):
    create_sales(con, DATABASES[name])
    assert assert_matches_definition(con, function, DATABASES[name], min_count=4, partitions=3)
    assert last_run(con, "out of core") == 1


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("seed", range(4))
def test_options_and_groups_out_of_core(con, cramped, seed, function):
    rng, baskets = random.Random(seed), random_baskets(seed, 120, 8, 0.55)
    groups = [rng.choice(["north", "south", None]) for _ in baskets] if seed % 2 else None
    first, second = rng.sample(sorted({item for basket in baskets for item in basket}), 2)
    options = [{"containing": [first]}, {"excluding": [second], "min_size": 2}, {"max_size": 3}, {"top": 9}][seed]
    if function == "nonderivable_itemsets":
        options = {"max_rule_depth": seed + 1}
    elif function == "maximal_itemsets":
        options.pop("top", None)
    create_sales(con, baskets, groups)
    assert_matches_definition(con, function, baskets, groups, min_support=0.08, partitions=2, **options)
    assert last_run(con, "out of core") == 1


def test_an_item_both_required_and_excluded(con, cramped):
    create_sales(con, DATABASES["dense"])
    item = DATABASES["dense"][0][0]
    assert mine(con, min_count=1, containing=[item], excluding=[item], partitions=2) == []


def test_a_local_maximum_that_fails_overall_leaves_its_subsets(con, monkeypatch):
    """The paper's Algorithm 5 finds nothing here."""
    monkeypatch.setattr(Control, "input_bytes", 1)
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    monkeypatch.setattr(Frequent, "by_basket", lambda *arguments: None)
    monkeypatch.setattr(dfisp, "LEAST_LOCAL_COUNT", 0)
    create_sales(con, "A B C*2; A B D*2; C D*2; A C*2; B D*2")
    for partitions in range(2, 6):
        found = mined_counts(con, "maximal_itemsets", min_count=4, partitions=partitions)
        assert found == parse_counts("A+B:4 A+C:4 B+D:4")
        assert last_run(con, "out of core") == 1


def test_the_counter_example_to_the_paper():
    """With D1 = {ABC, ABC} and D2 = {ABD, ABD}, both local maxima fail overall."""
    halves = [Baskets(np.array([0, 3]), np.int32([0, 1, last]), np.int32([2]), np.array([0, 1]), 4) for last in (2, 3)]
    partitions = Partitions([[half.to_batch()] for half in halves], 1, 4, Control())
    census, request = take_census(partitions), Request(np.array([4]))
    everything_frequent = replace(census, counts=np.full(4, 4))  # or C and D would be dropped before they are proposed
    by_basket = dfisp.Dfisp(partitions, everything_frequent, [[part] for part in partitions.parts], at_once=1)
    assert by_basket.maximal(MAXIMAL, request).to_pylist() == [{"group": 0, "itemset": [0, 1], "count": 4}]
    assert partitions.control.facts["candidates"] == 2 + 5 + 2  # ABC, ABD; their five pairs; C, D


LARGE = """CREATE VIEW sales AS SELECT {} AS basket, (hash(range) % 50) * (hash(-range) % 50) // 50 AS item
           FROM range(1500000)"""


@pytest.mark.parametrize("basket", ["range % 300000", "'order ' || range % 300000"])
def test_a_table_past_the_memory_limit_is_partitioned_unasked(con, tmp_path, basket):
    con.execute(LARGE.format(basket))
    query = call("closed_itemsets", min_count=300) + " ORDER BY itemset"
    expected = fetch(con, query)
    assert last_run(con, "partitions") == 1
    con.execute(f"SET memory_limit = '40MB'; SET temp_directory = '{tmp_path}'")
    assert fetch(con, query) == expected
    assert last_run(con, "partitions") > 1
    assert not os.listdir(tmp_path)


def spool_files(folder):
    paths = (f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd"))
    return [path for path in paths if os.path.exists(path) and os.readlink(path).startswith(str(folder))]


@pytest.mark.skipif(not psutil.LINUX, reason="looks at /proc")
def test_spool_files_are_private_and_end_with_the_query(con, tmp_path):
    modes = []

    def watching(item):
        modes.extend(stat.S_IMODE(os.stat(path).st_mode) for path in spool_files(tmp_path))
        assert not os.listdir(tmp_path)
        return item

    con.create_function("watching", watching, ["BIGINT"], "BIGINT", type="arrow", side_effects=True)
    con.execute(f"SET temp_directory = '{tmp_path}'")
    create_sales(con, DATABASES["dense"])
    assert mine(con, arguments="sales, basket, watching(item)", min_count=3, partitions=4)
    assert set(modes) == {0o600}
    assert not spool_files(tmp_path)


def fill_the_disk(folder):
    con = sqlmine.connect(config={"temp_directory": folder})
    con.execute(LARGE.format("range // 5"))
    query = call("frequent_itemsets", min_count=300, partitions=4)
    expected = fetch(con, query)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
    refusal(con, query, "temp_directory", "too large")
    assert not os.listdir(folder)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert fetch(con, query) == expected


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path):
    in_subprocess(fill_the_disk, str(tmp_path))


def test_spooling_switched_off(con):
    create_sales(con, "a b")
    con.execute("SET temp_directory = ''")
    refusal(con, call("frequent_itemsets", min_count=1, partitions=2), "temp_directory")
