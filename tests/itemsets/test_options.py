"""Each option against its definition, alone and in seeded combinations."""

import random

import pytest
from support import (
    MINING_FUNCTIONS,
    assert_matches_definition,
    assert_same_rows,
    by_rule,
    call,
    create_sales,
    distinct_items,
    expected_rows,
    fetch,
    mine,
    mined_counts,
    parse_counts,
    random_baskets,
    refusal,
    suggested_min_count,
)

FILTERED = [function for function in MINING_FUNCTIONS if function != "nonderivable_itemsets"]
RANKED = ["frequent_itemsets", "closed_itemsets", "generator_itemsets", "association_rules"]
BASKETS = random_baskets(11, 50, 7, 0.55)
ITEMS = distinct_items(BASKETS)
UNKNOWN_ITEM = 999


@pytest.fixture
def con(con):
    create_sales(con, BASKETS)
    return con


def spelled(options):
    return ",".join(f"{name}={value}" for name, value in options.items())


@pytest.mark.parametrize(
    "options",
    [
        {"min_size": 3},
        {"max_size": 1},
        {"max_size": 3},
        {"min_size": 3, "max_size": 3},
        {"min_size": 30},
        {"containing": ITEMS[:1]},
        {"containing": [ITEMS[4], ITEMS[1], ITEMS[4]]},
        {"containing": [ITEMS[0], UNKNOWN_ITEM]},
        {"containing": []},
        {"excluding": ITEMS[2:4]},
        {"excluding": [UNKNOWN_ITEM]},
        {"excluding": ITEMS},
        {"containing": ITEMS[:1], "excluding": ITEMS[1:2], "max_size": 3},
    ],
    ids=spelled,
)
def test_filters_keep_rows_of_the_full_result(con, options):
    for function in FILTERED:
        assert_matches_definition(con, function, BASKETS, min_count=4, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"min_confidence": 0.6},
        {"min_confidence": 1},
        {"min_lift": 1},
        {"min_lift": 1.25},
        {"max_consequent_size": 2},
        {"max_consequent_size": 50, "min_confidence": 0.5},
        {"antecedent_in": ITEMS[:3]},
        {"consequent_in": [ITEMS[0], UNKNOWN_ITEM]},
        {"antecedent_in": ITEMS[:4], "consequent_in": ITEMS[3:], "max_consequent_size": 3},
        {"prune_redundant": True},
        {"prune_redundant": False},
        {"prune_redundant": True, "max_consequent_size": 2},
        {"prune_redundant": True, "min_size": 3, "containing": ITEMS[:1]},
    ],
    ids=spelled,
)
def test_rule_options(con, options):
    assert assert_matches_definition(con, "association_rules", BASKETS, min_count=2, **options) > 0


@pytest.mark.parametrize("thresholds", [{"min_support": 0.1, "min_count": 9}, {"min_support": 0.17, "min_count": 2}])
def test_both_thresholds_hold(con, thresholds):
    for function in MINING_FUNCTIONS:
        assert_same_rows(mine(con, function, **thresholds), expected_rows(function, BASKETS, min_count=9))


@pytest.mark.parametrize("support", ["0.07", "0.07::DOUBLE", "7e-2", "0.0600001"])
def test_support_is_exact_for_the_decimal_as_typed(con, support):
    create_sales(con, "a*7; b*6; c*87")
    rows = fetch(con, f"FROM frequent_itemsets(sales, basket, item, min_support := {support})")
    assert {row["itemset"] for row in rows} == {("a",), ("c",)}


def test_support_just_above_a_count_excludes_it(con):
    create_sales(con, "a*7; c*93")
    assert mined_counts(con, min_support=0.0700000001) == parse_counts("c:93")


def test_confidence_and_lift_are_exact_and_inclusive(con):
    create_sales(con, "a b*7; a*93; b*3; c*7")  # a>b has confidence 0.07 and lift 0.77
    on = mine(con, "association_rules", min_count=1, min_confidence=0.07, min_lift=0.77)
    assert set(by_rule(on, "count")) == {"a>b", "b>a"}
    assert set(by_rule(mine(con, "association_rules", min_count=1, min_confidence=0.0700000001), "count")) == {"b>a"}
    assert mine(con, "association_rules", min_count=1, min_lift=0.7700000001) == []


def test_a_rule_is_redundant_even_when_the_simpler_one_is_filtered_out(con):
    create_sales(con, "a b c*2; a c; b")  # a>c is as confident as a+b>c
    options = {"min_count": 1, "min_size": 3, "consequent_in": ["c"]}
    assert set(by_rule(mine(con, "association_rules", **options), "count")) == {"a+b>c"}
    assert mine(con, "association_rules", prune_redundant=True, **options) == []


@pytest.mark.parametrize("top", [1, 7, 40, 100_000])
def test_top_needs_no_threshold(con, top):
    for function in RANKED:
        assert 0 < assert_matches_definition(con, function, BASKETS, top=top) <= top


def test_top_ties_go_to_the_shorter_then_the_smaller(con):
    create_sales(con, "a b c*2; d*2; e")
    assert mined_counts(con, top=5) == parse_counts("a:2 b:2 c:2 d:2 a+b:2")
    assert set(by_rule(mine(con, "association_rules", top=3), "count")) == {"a>b", "b>a", "a>c"}


def test_top_does_not_enumerate_a_sea_of_ties(con):
    create_sales(con, [range(50)] * 2)
    assert set(mined_counts(con, top=52)) == {(item,) for item in range(50)} | {(0, 1), (0, 2)}


def test_containing_and_excluding_cut_a_search_that_could_not_finish(con):
    create_sales(con, [range(50)] * 2)
    assert len(mine(con, min_count=2, containing=list(range(47)))) == 8
    assert len(mine(con, min_count=2, excluding=list(range(47)))) == 7


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_max_results_refuses_with_a_threshold_that_fits(con, function):
    n_rows = len(expected_rows(function, BASKETS, min_count=2))
    assert len(mine(con, function, min_count=2, max_results=n_rows)) == n_rows
    message = refusal(con, call(function, min_count=2, max_results=n_rows - 1), "max_results")
    assert len(mine(con, function, min_count=suggested_min_count(message))) < n_rows


def test_max_results_counts_only_rows_that_pass_the_other_options(con):
    assert len(mine(con, min_count=1, max_size=1, max_results=len(ITEMS))) == len(ITEMS)
    assert len(mine(con, top=3, max_results=3)) == 3


def random_options(rng, function, items):
    def some_items(most):
        return rng.sample(items, rng.randint(1, most))

    choices = {"partitions": rng.randint(1, 5), "min_support": rng.choice([0.05, 0.1, 0.125, 0.25])}
    if function in FILTERED:
        required, *banned = some_items(3)
        choices |= {"min_size": rng.randint(1, 3), "max_size": rng.randint(3, 5)}
        choices |= {"containing": [required], "excluding": banned}
    else:
        choices["max_rule_depth"] = rng.randint(1, 4)
    if function in RANKED:
        choices["top"] = rng.choice([1, 5, 20])
    if function == "association_rules":
        choices |= {"min_confidence": rng.choice([0.25, 0.5, 0.6]), "min_lift": rng.choice([0.9, 1, 1.1])}
        choices |= {"antecedent_in": rng.sample(items, 6), "consequent_in": some_items(5), "prune_redundant": True}
        choices["max_consequent_size"] = rng.randint(2, 3)
    options = {name: value for name, value in choices.items() if rng.random() < 0.4}
    if rng.random() < 0.3 or not options.keys() & {"top", "min_support"}:
        options["min_count"] = rng.randint(1, 4)
    return options


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("seed", range(5))
def test_options_in_combination(con, function, seed):
    rng = random.Random(f"{function} {seed}")
    baskets = random_baskets(seed, rng.randint(30, 90), 8, rng.uniform(0.35, 0.6))
    groups = [rng.choice(["north", "north", "south", None]) for _ in baskets]
    create_sales(con, baskets, groups)
    n_rows = 0
    for grouped in [False, True] * 4:
        options = random_options(rng, function, distinct_items(baskets))
        n_rows += assert_matches_definition(con, function, baskets, groups if grouped else None, **options)
    assert n_rows > 0


def test_top_is_not_lost_among_the_subsets_of_one_long_basket(con):
    """The long basket has the commonest items, so a search from count 1 meets its 10^17 subsets of 30 items first."""
    create_sales(con, [range(60), *[[item] for item in range(60)] * 3, *[range(100, 130)] * 2])
    assert [row["itemset"] for row in mine(con, top=1, min_size=30)] == [tuple(range(100, 130))]
