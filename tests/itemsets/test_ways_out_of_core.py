"""Each way of finding rows, forced on small seeded data: the oracle's rows, and the order of the way in memory."""

import random

import numpy as np
import pytest
from support import (
    MINING_FUNCTIONS,
    assert_matches_definition,
    create_sales,
    distinct_items,
    mine,
    random_baskets,
    scalar,
)

from sqlmine.mining.data import shards, sieve
from sqlmine.mining.itemsets import condensed, dfisp, miner
from sqlmine.mining.ndi import levelwise
from sqlmine.mining.rules import association
from sqlmine.mining.runtime import results
from sqlmine.mining.runtime.control import Control


def random_case(seed, function):
    rng = random.Random(f"{seed} {function}")
    baskets = random_baskets(seed, rng.choice([40, 90]), rng.choice([6, 9]), rng.choice([0.3, 0.6]))
    baskets = [[*basket, 1000] for basket in baskets] if rng.random() < 0.3 else baskets
    groups = [rng.choice([1, 1, 1, 2, 3]) for _ in baskets] if rng.random() < 0.3 else None
    items = distinct_items(baskets)
    choices = {
        "min_size": 2,
        "max_size": rng.choice([2, 3, 7]),
        "containing": rng.sample(items, 1),
        "excluding": rng.sample(items, 1),
    }
    if function == "nonderivable_itemsets":
        choices = {"max_rule_depth": rng.randrange(1, 4)}
    elif function != "maximal_itemsets":
        choices["top"] = rng.choice([1, 7, 40])
    if function == "association_rules":
        choices |= {"min_confidence": 0.5, "min_lift": 1.1, "max_consequent_size": 3, "prune_redundant": True}
        choices["min_lift"] = rng.choice([1, 1.1, 1.4])
        choices |= {"consequent_in": rng.sample(items, 3), "antecedent_in": rng.sample(items, 5)}
    return baskets, groups, {"min_count": rng.choice([2, 5])} | {k: v for k, v in choices.items() if rng.random() < 0.3}


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("seed", range(6))
def test_out_of_core_gives_the_rows_of_memory_in_the_same_order(con, monkeypatch, cramped, seed, function):
    baskets, groups, options = random_case(seed, function)
    create_sales(con, baskets, groups)
    assert_matches_definition(con, function, baskets, groups, partitions=3, **options)
    options |= {"per": "region"} if groups else {}
    out_of_core = mine(con, function, partitions=2, **options)
    monkeypatch.setattr(Control, "input_bytes", 2**40)
    assert mine(con, function, **options) == out_of_core
    assert scalar(con, "SELECT value FROM sqlmine_last_run() WHERE name = 'out of core'") == 0


@pytest.mark.parametrize("function", ["association_rules", "generator_itemsets"])
@pytest.mark.parametrize("seed", range(30))
def test_itemsets_that_do_not_fit_together_are_sifted(con, monkeypatch, seed, function):
    baskets, groups, options = random_case(seed, function)
    create_sales(con, baskets, groups)
    per = {"per": "region"} if groups else {}
    together = mine(con, function, **options, **per)
    monkeypatch.setattr(Control, "candidate_bytes", 1)
    if seed % 2:
        monkeypatch.setattr(
            association.RuleMiner,
            "_suits_search_by_consequent",
            lambda *given: not groups and options.get("max_consequent_size", 1) == 1,
        )
    monkeypatch.setattr(association, "_MOST_RANKED_ITEMSETS", -(10**9))
    assert_matches_definition(con, function, baskets, groups, **options)
    assert mine(con, function, **options, **per) == together


@pytest.mark.parametrize("function", ["closed_itemsets", "maximal_itemsets"])
@pytest.mark.parametrize("options", [{}, {"min_size": 3}, {"containing": ["item 0"]}])
def test_a_large_table_is_searched_without_the_rarer_items(con, monkeypatch, function, options):
    rng = random.Random(1)
    baskets = [[f"item {int(rng.paretovariate(0.3)) % 900 - 1}" for _ in range(rng.randrange(9))] for _ in range(4000)]
    create_sales(con, baskets)
    struck, unsubsumed = [], condensed.Condensed._unsubsumed
    monkeypatch.setattr(condensed, "_MANY_ROWS", 0)
    monkeypatch.setattr(condensed, "_FEW_BASKETS", 0)
    monkeypatch.setattr(condensed.Condensed, "_unsubsumed", lambda *given: struck.append(1) or unsubsumed(*given))
    assert assert_matches_definition(con, function, baskets, min_count=2, **options) > 100
    assert struck


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("seed", range(3))
def test_a_sieve_keeps_rows_out_of_the_shards_and_changes_no_result(con, monkeypatch, seed, function):
    rng, sieves = random.Random(seed), []
    baskets = [{int(60 * rng.random() ** 2) for _ in range(rng.randrange(14))} for _ in range(400)]
    create_sales(con, [[f"item {item}" for item in basket] for basket in baskets + baskets[:40]])
    options = {"min_count": 9} | [{}, {"excluding": ["item 0"]}, {"containing": ["item 0"]}][seed]
    options = {"min_count": 9 + seed} if function == "nonderivable_itemsets" else options
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    expected = mine(con, function, **options)
    monkeypatch.setattr(Control, "input_bytes", 14_000)
    monkeypatch.setattr(dfisp, "LEAST_LOCAL_COUNT", 10**6)
    monkeypatch.setattr(shards, "sieve_for", lambda *given: sieves.append(sieve.sieve_for(*given)) or sieves[-1])
    assert mine(con, function, partitions=3, **options) == expected != []
    assert 0.02 < np.unpackbits(sieves[0].bits.view(np.uint8)).mean() < 0.6


@pytest.mark.parametrize("seed", range(4))
def test_a_summary_counts_its_candidates_in_waves_when_they_do_not_fit(con, monkeypatch, cramped, seed):
    baskets, waves, in_waves = random_baskets(seed, 90, 9, 0.6), [], levelwise.Levels.in_waves
    create_sales(con, baskets)
    monkeypatch.setattr(Control, "candidate_bytes", 1)
    monkeypatch.setattr(levelwise, "_CANDIDATE_LINKS", 64)
    monkeypatch.setattr(levelwise.Levels, "in_waves", lambda *given: waves.append(list(in_waves(*given))) or waves[-1])
    assert_matches_definition(con, "nonderivable_itemsets", baskets, min_count=4, partitions=2)
    assert max(map(len, waves)) > 2


def test_closed_itemsets_do_not_need_the_frequent_ones_to_fit(con, cramped):
    """Thirty items always go together, so there are a billion frequent itemsets."""
    baskets = random_baskets(3, 80, 6, 0.5)
    create_sales(con, baskets)
    small = mine(con, "closed_itemsets", min_count=5, partitions=2)
    create_sales(con, [[*basket, *range(-30, 0)] for basket in baskets])
    found = mine(con, "closed_itemsets", min_count=5, min_size=31, partitions=2)
    assert [(row["itemset"][30:], row["count"]) for row in found] == [(row["itemset"], row["count"]) for row in small]


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_a_result_that_was_counted_first_is_the_same(con, monkeypatch, function):
    create_sales(con, random_baskets(1, 200, 10, 0.5))
    expected = mine(con, function, min_count=3)
    monkeypatch.setattr(results, "_UNCOUNTED_SHARE", 0)
    monkeypatch.setattr(results, "_LEAST_UNCOUNTED_BYTES", 100)
    assert mine(con, function, min_count=3) == expected


def test_many_groups_out_of_core(con, monkeypatch):
    con.execute(
        "CREATE TABLE sales AS SELECT i // 3 AS basket, hash(i) % 9 AS item, i // 9 AS region FROM range(300000) t(i)"
    )
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    expected = mine(con, top=1, per="region")
    monkeypatch.setattr(Control, "input_bytes", 1 << 20)
    assert mine(con, top=1, per="region") == expected
    assert scalar(con, "SELECT value FROM sqlmine_last_run() WHERE name = 'out of core'") == 1
