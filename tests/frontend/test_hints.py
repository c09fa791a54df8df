"""Mistakes in a call get a message that names the fix."""

import pytest
from frontend_support import refused

from sqlmine.functions import FUNCTIONS

TABLE = "CREATE TABLE t AS SELECT 1 AS order_id, 'é' AS product; "


@pytest.mark.parametrize(
    ("call", "fix"),
    [
        ("frequent_itemsets(t, order_id, product, min_suport := 0.01)", "Did you mean min_support?"),
        ("Association_Rules(t, order_id, 'é' || product, top := 1, /* , */ minlift => 2)", "Did you mean min_lift?"),
        ("maximal_itemsets(t, order_id, product, top := 1)", "has no option top. It takes: source, basket"),
        ("frequent_itemsets(t, order_id, product, min_support = 0.01)", "Write min_support := "),
        ("frequent_itemsets(t, order_id, product, top := 1, max_size=2)", "Write max_size := "),
        ("frequent_itemsets((FROM t), order_id, product, top := 1)", "WITH chosen AS"),
        ("frequent_itemsets(SELECT * FROM t, order_id, product, top := 1)", "WITH chosen AS"),
        ("count_itemsets(closed_itemsets(t, order_id, product, top := 1), t, order_id, product)", "WITH chosen AS"),
        ("frequent_itemsets(t, t.order_id, product, top := 1)", "For t.order_id, write order_id."),
        ("frequent_itemsets(t, order_id, upper(t.product), top := 1)", "For t.product, write product."),
        ("frequent_itemsets(t, order_id, product, min_support := 7%)", "write min_support := 0.07."),
    ],
)
def test_the_message_names_the_fix(call, fix):
    message = refused("sql", f"{TABLE} CREATE TABLE result AS FROM {call}")
    assert fix in message
    assert "explicit type casts" not in message


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.options])
def test_every_function_gets_hints(name):
    option = max(FUNCTIONS[name].options, key=len)
    arguments = ", ".join(["t"] * len(FUNCTIONS[name].arguments))
    assert f"Did you mean {option}?" in refused("sql", f"{TABLE} FROM {name}({arguments}, {option}x := 1)")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nowhere FROM frequent_itemsets(main.t, order_id, product = 'é', top := (SELECT 1))",
        "SELECT 'frequent_itemsets(t, topp := 1)', nowhere FROM t",
    ],
)
def test_another_mistake_keeps_its_own_message(query):
    assert "nowhere" in refused("sql", TABLE + query)


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("--min-support=1%", "--min-support 0.01"),
        ("--min-count=0.5%", "--min-support 0.005"),
        ("--min-confidence=70%", "--min-confidence 0.7"),
    ],
)
def test_a_percentage_gets_its_fraction(typed, fix):
    assert f"write {fix}." in refused("mine", "rules", "t", typed)
