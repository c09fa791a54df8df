"""`count_itemsets` and `matching_baskets` take a rule as both its sides together."""

import naive
import pytest
from support import SALES, assert_same_rows, call, counts_of, create_sales, fetch, mine, random_baskets, refusal

FUNCTIONS = ["count_itemsets", "matching_baskets"]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("saved_as", ["parquet", "csv"])
def test_a_rule_is_both_its_sides(con, tmp_path, function, saved_as):
    create_sales(con, baskets := random_baskets(4))
    rules, path = call("association_rules", min_count=6, max_consequent_size=2), tmp_path / f"rules.{saved_as}"
    con.execute(f"COPY ({rules}) TO '{path}'")
    patterns = [rule["antecedent"] + rule["consequent"] for rule in fetch(con, rules)]
    assert len(patterns) > 20
    assert_same_rows(mine(con, function, f"'{path}', {SALES}"), getattr(naive, function)(patterns, baskets))


def test_an_itemset_column_is_used_whatever_else_is_there(con):
    create_sales(con, "a b; a")
    con.execute("CREATE TABLE patterns AS SELECT ['a'] AS itemset, ['b'] AS antecedent, true AS consequent")
    assert counts_of(mine(con, "count_itemsets", f"patterns, {SALES}")) == {("a",): 2}


def test_a_rule_with_a_null_side_is_skipped(con):
    create_sales(con, "a b; a")
    con.execute("CREATE TABLE rules AS FROM (VALUES (['b'], ['a']), (['a'], NULL)) AS _(antecedent, consequent)")
    assert counts_of(mine(con, "count_itemsets", f"rules, {SALES}")) == {("a", "b"): 1}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_half_a_rule_is_refused(con, function):
    create_sales(con, "a b; a")
    con.execute("CREATE TABLE rules AS SELECT ['a'] AS antecedent")
    refusal(con, call(function, f"rules, {SALES}"), "itemset", "consequent")
