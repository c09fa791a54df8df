"""Every mining function against its definition, on seeded databases of the shapes where kernels change method."""

import random

import naive
import pytest
from support import MINING_FUNCTIONS, assert_matches_definition, create_sales, mined_counts, random_baskets


def with_items_in_every_basket():
    return [[*basket, -1, 35, 1000] for basket in random_baskets(1, n_items=6)]


def with_twin_items():
    return [basket + [-item - 1 for item in basket if item % 2] for basket in random_baskets(2, n_items=6)]


def heavily_repeated():
    rng = random.Random(3)
    return [basket for basket in random_baskets(3, 12, 8, 0.6) for _ in range(rng.choice([1, 2, 3, 64, 255, 300]))]


def long_tailed(n_baskets, n_items):
    """Shop-like: a few popular items, hundreds of rare ones, and items repeated within a basket."""
    rng = random.Random(n_items)
    items = rng.sample(range(n_items), n_items)
    weights = [1 / (rank + 5) for rank in range(n_items)]
    return [rng.choices(items, weights, k=rng.randint(0, 9)) for _ in range(n_baskets)]


def long_among_short():
    rng = random.Random(4)
    return long_tailed(200, 150) + [rng.sample(range(150), 30) for _ in range(4)]


def all_distinct(n_baskets):
    """Equal baskets are merged, so only distinct ones reach the edge of a bitmap word."""
    masks = random.Random(n_baskets).sample(range(1, 1 << 11), n_baskets)
    return [[item for item in range(11) if mask >> item & 1] for mask in masks]


def all_frequent(n_items):
    """Exactly `n_items` items reach count 2."""
    rng = random.Random(n_items)
    return [rng.sample(range(n_items), rng.randint(2, 6)) for _ in range(120)] + [[item] for item in range(n_items)] * 2


SHAPES = {
    **{f"{n} baskets": (random_baskets(n, n, 8), 1 + n // 40) for n in (1, 2, 63, 64, 65)},
    **{f"{n} distinct baskets": (all_distinct(n), n // 16) for n in (63, 64, 65, 511, 512, 513)},
    **{f"{n} sparse baskets": (random_baskets(n, n, 80, 0.06), 3) for n in (511, 512, 513)},
    **{f"{n} items": (all_frequent(n), 2) for n in (16, 17, 33, 63, 64, 65, 129)},
    "items in every basket": (with_items_in_every_basket(), 3),
    "twin items": (with_twin_items(), 2),
    "one repeated basket": ([[1, 2, 3, 4]] * 70, 70),
    "heavily repeated baskets": (heavily_repeated(), 4),
    "dense": (random_baskets(5, 120, 9, 0.8), 10),
    "half full": (random_baskets(6, 400, 20, 0.35), 25),
    "sparse": (long_tailed(1500, 400), 3),
    "sparse at count 1": (long_tailed(40, 200), 1),
    "few long baskets": (random_baskets(7, 9, 150, 0.3), 4),
    "long baskets among short": (long_among_short(), 3),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_function_matches_its_definition(con, shape):
    baskets, min_count = SHAPES[shape]
    create_sales(con, baskets)
    for function in MINING_FUNCTIONS:
        rows = assert_matches_definition(con, function, baskets, min_count=min_count)
        # An item that is in every basket has the count of the empty set, so it is no generator.
        has_none = function == "generator_itemsets" and shape in ("1 baskets", "one repeated basket")
        assert (rows == 0) == has_none


@pytest.mark.parametrize("function", ["closed_itemsets", "maximal_itemsets"])
@pytest.mark.parametrize("min_count", [1, 2, 4])
def test_condensed_forms_of_baskets_too_long_to_enumerate(con, function, min_count):
    baskets = [frozenset(basket) for basket in random_baskets(8, 8, 400, 0.5)]
    create_sales(con, baskets)
    # A closed itemset is the intersection of the baskets that hold it.
    closed = {frozenset.intersection(*(baskets[i] for i in chosen)) for chosen in naive.subsets(range(8), min_count)}
    if function == "maximal_itemsets":
        closed = {itemset for itemset in closed if not any(itemset < other for other in closed)}
    expected = {naive.as_itemset(itemset): naive.count(baskets, itemset) for itemset in closed if itemset}
    assert mined_counts(con, function, min_count=min_count) == expected


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 20])
@pytest.mark.parametrize("seed", range(3))
def test_max_rule_depth(con, depth, seed):
    baskets = random_baskets(seed, [30, 130, 600][seed], 7, 0.6)
    create_sales(con, baskets)
    assert assert_matches_definition(con, "nonderivable_itemsets", baskets, min_count=2, max_rule_depth=depth) > 7
