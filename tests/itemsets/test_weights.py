"""`weight`: the rows of the table with each basket repeated."""

import random

import pytest
from support import MINING_FUNCTIONS, assert_same_rows, call, create_sales, expected_rows, mine, random_baskets, refusal

BASKETS = random_baskets(11, 60, 8, 0.5)
WEIGHTS = random.Random(1).choices([0, 1, 1, 2, 5, 70], k=len(BASKETS))
GROUPS = ["north", "south", None] * 20


def repeated(values):
    return [value for value, weight in zip(values, WEIGHTS, strict=True) for _ in range(weight)]


@pytest.fixture
def con(con):
    create_sales(con, BASKETS, GROUPS, name="lines")
    con.execute(f"CREATE TABLE sales AS SELECT *, {WEIGHTS}[basket + 1] AS times FROM lines")
    create_sales(con, repeated(BASKETS), repeated(GROUPS), name="spelled_out")
    return con


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("options", [{}, {"per": "region"}, {"partitions": 3}], ids=["plain", "grouped", "spooled"])
def test_a_weight_repeats_its_basket(con, function, options):
    expected = expected_rows(
        function, repeated(BASKETS), repeated(GROUPS) if "per" in options else None, min_support=0.1
    )
    assert expected
    assert_same_rows(mine(con, function, "sales, basket, item, weight := times", min_support=0.1, **options), expected)


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_weights_out_of_core(con, cramped, function):
    found = mine(con, function, "sales, basket, item, weight := times", min_support=0.1, partitions=3)
    assert_same_rows(found, expected_rows(function, repeated(BASKETS), min_support=0.1))


@pytest.mark.parametrize(
    ("function", "given"), [("count_itemsets", "closed_itemsets"), ("score_rules", "association_rules")]
)
@pytest.mark.parametrize("options", [{}, {"per": "region", "partitions": 2}])
def test_patterns_are_counted_with_weights(con, function, given, options):
    con.execute(f"CREATE TABLE given AS {call(given, min_count=8)}")
    weighted = mine(con, function, "given, sales, basket, item, weight := times::DOUBLE", **options)
    assert len(weighted) > 20
    assert weighted == mine(con, function, "given, spelled_out, basket, item", **options)


@pytest.mark.parametrize("weight", ["-times", "times / 2", "nullif(times, 5)", "times::VARCHAR", "times * 1e12"])
def test_a_weight_that_is_no_whole_number_is_refused(con, weight):
    refusal(con, call("frequent_itemsets", f"sales, basket, item, weight := {weight}", min_count=1), "weight", "whole")


def test_weights_past_the_limit_on_baskets_are_refused(con):
    refusal(con, call("frequent_itemsets", "sales, basket, item, weight := times * 30000000", min_count=1), "limit")


@pytest.mark.parametrize(
    ("basket", "name"), [("basket", "7"), ("'no. ' || basket", "no. 7"), ("(basket, region)", "7, south")]
)
@pytest.mark.parametrize("options", [{}, {"per": "region"}, {"partitions": 3}])
def test_rows_that_disagree_name_their_basket(con, basket, name, options):
    con.execute("INSERT INTO sales VALUES (7, 1, 'south', 99)")
    refusal(
        con,
        call("frequent_itemsets", f"sales, {basket}, item, weight := times", min_count=1, **options),
        "weight",
        name,
    )
