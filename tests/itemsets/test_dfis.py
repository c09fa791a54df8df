"""`sqlmine.Dfis`: maximal itemsets of growing data."""

import random

import naive
import pytest
from support import DFIS_EXAMPLE, counts_of, random_baskets

import sqlmine
from sqlmine.errors import OptionError


def test_one_basket_at_a_time_gives_the_corrected_trace_of_the_paper():
    miner, trace = sqlmine.Dfis(min_count=2), []
    for basket in DFIS_EXAMPLE:
        miner.add([list(basket)])
        trace.append(sorted("".join(itemset) for itemset, _ in miner.maximal()))
    assert trace == [[], ["BC"], ["ABC", "BCE"], ["ABC", "BCE", "BD"], ["ABCD", "BCE"]]


@pytest.mark.parametrize(("n_items", "density", "min_count"), [(6, 0.7, 1), (9, 0.5, 4), (90, 0.05, 2)])
def test_after_every_batch_the_counts_are_exact(n_items, density, min_count):
    rng, miner, seen = random.Random(n_items), sqlmine.Dfis(min_count=min_count), []
    for _ in range(8):
        batch = random_baskets(n_items, 200, n_items, density)[len(seen) : len(seen) + rng.choice([0, 1, 5, 40])]
        batch += rng.choices(seen, k=2) if seen else []
        miner.add(iter(basket) for basket in batch)  # can be read only once
        seen += batch
        assert sorted(miner.maximal()) == sorted(counts_of(naive.maximal_itemsets(seen, min_count=min_count)).items())


def test_repeated_and_missing_items():
    miner = sqlmine.Dfis(min_count=2)
    assert list(miner.maximal()) == []
    miner.add([["b", "a", "b"], {"b", None}, (), ["c", "c", None]])
    assert list(miner.maximal()) == [(("b",), 2)]


@pytest.mark.parametrize("min_count", [0, -1, 0.5])
def test_a_bad_threshold(min_count):
    with pytest.raises(OptionError, match="min_count"):
        sqlmine.Dfis(min_count=min_count)
