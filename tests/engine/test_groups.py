"""`per`: each group is mined on its own."""

import datetime

import pytest
from support import (
    MINING_FUNCTIONS,
    assert_matches_definition,
    call,
    create_sales,
    mine,
    random_baskets,
    refusal,
)


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_many_small_groups(con, function):
    baskets = random_baskets(1, 400, 6, 0.4)
    groups = [position % 97 or None for position in range(len(baskets))]
    create_sales(con, baskets, groups)
    assert assert_matches_definition(con, function, baskets, groups, min_support=0.5) > 97


def test_a_group_with_nothing_frequent_keeps_its_empty_itemset(con):
    baskets, groups = [["a"], ["a"], [], ["b"]], ["busy", "busy", "idle", "quiet"]
    create_sales(con, baskets, groups)
    assert assert_matches_definition(con, "nonderivable_itemsets", baskets, groups, min_count=2) == 4


def test_a_basket_id_used_in_two_groups_is_two_baskets(con):
    con.execute("CREATE TABLE sales AS FROM (VALUES (1, 'a', 'x'), (1, 'b', 'y'), (2, 'b', 'y')) t(basket, item, shop)")
    rows = mine(con, min_count=1, per="shop")
    assert {tuple(row.values()) for row in rows} == {("x", ("a",), 1, 1, 1.0), ("y", ("b",), 1, 2, 1.0)}


def test_an_expression_comes_back_first_with_its_type(con):
    create_sales(con, "a*3")
    rows = mine(con, min_count=1, per="DATE '2024-01-01' + (basket % 2)::INTEGER")
    assert {(next(iter(row.values())), row["count"]) for row in rows} == {
        (datetime.date(2024, 1, 1), 2),
        (datetime.date(2024, 1, 2), 1),
    }


def test_the_column_keeps_an_awkward_name(con):
    con.execute('''CREATE TABLE sales AS SELECT 1 AS basket, 'a' AS item, 7 AS "Shop; ""No."""''')
    (row,) = mine(con, min_count=1, per='"Shop; ""No."""')
    assert next(iter(row.items())) == ('Shop; "No."', 7)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        ("frequent_itemsets", "size"),
        ("closed_itemsets", "Support"),
        ("nonderivable_itemsets", "min_count"),
        ("association_rules", "lift"),
    ],
)
def test_the_name_of_a_result_column_is_refused(con, function, name):
    con.execute(f"CREATE TABLE sales AS SELECT 1 AS basket, 'a' AS item, 'XL' AS {name}")
    refusal(con, call(function, min_count=1, per=name), r"\bper\b", name)


def test_a_quoted_name_is_not_one_constant_group(con):
    create_sales(con, "a; a", ["north", "south"])
    refusal(con, call("frequent_itemsets", min_count=1, per="'region'"), r"\bper\b", "region")


def test_max_results_counts_all_groups_together(con):
    create_sales(con, "a b*2", ["north", "south"])
    assert len(mine(con, min_count=1, per="region", max_results=6)) == 6
    refusal(con, call("frequent_itemsets", min_count=1, per="region", max_results=5), "max_results")
