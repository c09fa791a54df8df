"""The oracle itself, against the papers and against second readings of the definitions."""

from collections import Counter

import naive
import pytest
from support import DFIS_EXAMPLE, DFNDI_EXAMPLE, DFNDI_SUMMARY, bounds_of, counts_of, parse_counts, random_baskets


def test_the_dfndi_example():
    assert bounds_of(naive.nonderivable_itemsets(DFNDI_EXAMPLE, min_count=2)) == DFNDI_SUMMARY


def test_the_dfis_example():
    assert counts_of(naive.maximal_itemsets(DFIS_EXAMPLE, min_count=2)) == parse_counts("A+B+C+D:2 B+C+E:2")


@pytest.mark.parametrize("seed", range(3))
def test_itemsets_agree_with_trying_every_subset(seed):
    baskets = random_baskets(seed, n_items=7)
    tally = Counter(subset for basket in baskets for subset in naive.subsets(basket, 1))
    frequent = {itemset: n for itemset, n in tally.items() if n >= 3}
    above = {itemset: [n for other, n in frequent.items() if set(other) > set(itemset)] for itemset in frequent}

    assert counts_of(naive.frequent_itemsets(baskets, min_count=3)) == frequent
    assert set(counts_of(naive.closed_itemsets(baskets, min_count=3))) == {
        itemset for itemset, n in frequent.items() if n not in above[itemset]
    }
    assert set(counts_of(naive.maximal_itemsets(baskets, min_count=3))) == {
        itemset for itemset in frequent if not above[itemset]
    }


@pytest.mark.parametrize("depth", [1, 2, 3, 6])
def test_bounds_are_the_count_less_or_plus_the_smallest_cell(depth):
    baskets = random_baskets(depth, n_baskets=200, n_items=6, density=0.6)
    counts = naive.frequent_counts(baskets, 1)
    for itemset in filter(None, counts):
        cells = Counter(naive.as_itemset(set(itemset).difference(basket)) for basket in baskets)
        even, odd = (
            min(cells[absent] for absent in naive.subsets(itemset, 0, depth) if len(absent) % 2 == parity)
            for parity in (0, 1)
        )
        assert naive.deduction_bounds(itemset, counts, depth) == (counts[itemset] - even, counts[itemset] + odd)
