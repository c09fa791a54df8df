"""Both searches give exactly the rows of their definitions, however the work is cut up."""

import naive_findings
import pytest
from findings_support import FUNCTIONS, assert_agrees_with_twin, create_store, found
from random_stores import knife_edge_store, random_case
from support import scalar

from sqlmine.mining.findings import judge, miner, searcher


@pytest.fixture
def eager(monkeypatch):
    """Pause and raise the floors at every chance, so that small data is pruned as hard as large data is."""
    monkeypatch.setattr(judge, "FIRST_LOT", 1)
    monkeypatch.setattr(searcher, "ENOUGH_CANDIDATES", 1)
    monkeypatch.setattr(searcher, "FUEL", 300)


@pytest.mark.parametrize("seed", range(60))
def test_random_stores_and_options(con, eager, seed):
    baskets, options = random_case(seed)
    create_store(con, baskets, options.get("different"))
    for function in FUNCTIONS:
        assert_agrees_with_twin(found(con, function, **options), function, baskets, **options)


@pytest.mark.parametrize("seed", range(16))
def test_a_finding_that_just_reaches_the_floor_is_kept(con, seed):
    baskets, options = knife_edge_store(seed)
    create_store(con, baskets)
    for function in FUNCTIONS:
        rows = getattr(naive_findings, function)(baskets, **options, min_surprise=0.001)
        longest = max(rows, key=lambda row: row["size"])
        assert longest["size"] >= 3
        just_below = options | {"min_surprise": longest["surprise"] * (1 - 1e-8)}
        assert_agrees_with_twin(found(con, function, **just_below), function, baskets, **just_below)


@pytest.mark.parametrize("seed", range(100, 112))
def test_threads_partitions_and_shards_change_no_bit(con, monkeypatch, seed):
    baskets, options = random_case(seed)
    create_store(con, baskets, options.get("different"))
    con.execute("SET threads = 1")
    wanted = [found(con, function, **options) for function in FUNCTIONS]

    con.execute("SET threads = 3; CREATE OR REPLACE TABLE sales AS FROM sales ORDER BY hash(basket, item)")
    assert [found(con, function, **options, partitions=5) for function in FUNCTIONS] == wanted

    monkeypatch.setattr(miner, "fits_in_memory", lambda *_: False)
    for function, rows in zip(FUNCTIONS, wanted, strict=True):
        assert found(con, function, **options, partitions=3) == rows
        assert not rows or scalar(con, "SELECT value FROM sqlmine_last_run() WHERE name = 'out of core'") == 1
