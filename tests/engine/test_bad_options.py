"""A bad option gets one plain sentence that names it, and the connection goes on working."""

import pytest
from support import MINING_FUNCTIONS, call, create_sales, mined_counts, parse_counts, refusal


@pytest.fixture
def con(con):
    create_sales(con, "a b; a")
    yield con
    assert mined_counts(con) == parse_counts("a:2 b:1 a+b:1")


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_a_threshold_is_required(con, function):
    refusal(con, call(function), "min_support", "min_count")


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("min_support", ["5", "0", "-0.1", "1.0001", "'nan'::DOUBLE", "'often'"]),
        ("min_count", ["0", "-1", "0.5", "2.5", "'inf'::DOUBLE", "'often'"]),
        ("top", ["0", "-3", "1.5"]),
        ("min_size", ["-1", "1.5"]),
        ("max_size", ["0", "1.5"]),
        ("partitions", ["0", "-2", "1.5"]),
        ("max_results", ["-1", "1.5"]),
        ("min_confidence", ["-0.1", "50", "'nan'::DOUBLE"]),
        ("min_lift", ["-1", "'nan'::DOUBLE"]),
        ("max_consequent_size", ["0", "1.5"]),
    ],
)
def test_a_value_out_of_range(con, option, values):
    threshold = "" if option == "min_count" else ", min_count := 1"
    for value in values:
        message = refusal(con, f"FROM association_rules(sales, basket, item, {option} := {value}{threshold})", option)
        assert "\n" not in message


@pytest.mark.parametrize("depth", [-1, 1.5])
def test_a_bad_rule_depth(con, depth):
    refusal(con, call("nonderivable_itemsets", min_count=1, max_rule_depth=depth), "max_rule_depth")


def test_a_count_given_as_support_and_the_reverse_point_to_each_other(con):
    refusal(con, call("frequent_itemsets", min_support=5), "min_support", "min_count|0.05")
    refusal(con, call("frequent_itemsets", min_count=0.5), "min_count", "min_support")


def test_a_bad_option_is_refused_on_empty_input_too(con):
    con.execute("CREATE TABLE no_sales AS FROM sales LIMIT 0")
    refusal(con, call("frequent_itemsets", "no_sales, basket, item", min_support=5), "min_support")


@pytest.mark.parametrize(
    ("function", "option", "value"),
    [
        ("frequent_itemsets", "min_suport", 0.5),
        ("frequent_itemsets", "min_confidence", 0.5),
        ("closed_itemsets", "max_rule_depth", 2),
        ("maximal_itemsets", "top", 3),
        ("nonderivable_itemsets", "max_size", 2),
        ("nonderivable_itemsets", "containing", ["a"]),
    ],
)
def test_an_option_the_function_lacks_is_not_ignored(con, function, option, value):
    refusal(con, call(function, min_count=1, **{option: value}), f"{option}|candidate")


def test_the_item_is_required(con):
    refusal(con, call("frequent_itemsets", "sales, basket", min_count=1), "item")


def test_a_missing_source_is_named(con):
    refusal(con, call("frequent_itemsets", "salse, basket, item", min_count=1), "salse")


def test_constraint_items_of_another_type(con):
    query = call("frequent_itemsets", "sales, basket, ascii(item)", min_count=1, containing=["milk"])
    refusal(con, query, "containing|type|convert")
