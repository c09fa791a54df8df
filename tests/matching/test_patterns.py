"""Patterns against data: `count_itemsets`, `score_rules`, `matching_baskets` and `recommend`."""

import random
from functools import partial

import naive
import pytest
from support import (
    SALES,
    assert_same_rows,
    call,
    counts_of,
    create_sales,
    create_table,
    distinct_items,
    fetch,
    mine,
    parse_counts,
    random_baskets,
    refusal,
)

PATTERNS, RULES = f"patterns, {SALES}", f"rules, {SALES}"
ARGUMENTS = {"count_itemsets": PATTERNS, "matching_baskets": PATTERNS, "score_rules": RULES, "recommend": RULES}
UNKNOWN_ITEM = -1


@pytest.fixture(params=[(1, 5, 0.6), (63, 8, 0.5), (64, 6, 0.8), (65, 12, 0.3), (513, 70, 0.1)], ids=str)
def baskets(request):
    return random_baskets(1, *request.param)


def create_patterns(con, baskets):
    """As typed by hand: in any order, with repeats, with an item the data lacks, and beside a stale count."""
    rng = random.Random(2)
    items = [*distinct_items(baskets), UNKNOWN_ITEM]
    patterns = [rng.choices(items, k=rng.randint(1, 4)) for _ in range(40)] + [
        basket for basket in baskets[:5] if basket
    ]
    patterns += [pattern[::-1] for pattern in patterns[:10]]
    create_table(con, "patterns", {"count": range(len(patterns)), "itemset": patterns})
    return patterns


def create_rules(con, baskets):
    """Few different confidences and lifts, so that the ties matter."""
    rng = random.Random(3)
    items = [*distinct_items(baskets), UNKNOWN_ITEM]
    rules = []
    for _ in range(60):
        both = rng.sample(items, rng.randint(2, min(4, len(items))))
        cut = rng.randint(1, len(both) - 1)
        measures = {"confidence": rng.choice([0.25, 0.5, 1.0]), "lift": rng.choice([1.0, 2.5])}
        rules.append({"antecedent": both[:cut], "consequent": both[cut:], **measures})
    rules += [rule | {"antecedent": rule["antecedent"][::-1]} for rule in rules[:10]]
    create_table(con, "rules", {column: [rule[column] for rule in rules] for column in rules[0]})
    return rules


def assert_matches_whole_and_per_group(con, function, definition, baskets):
    groups = [[None, 7, 7, 8][position % 4] if position else 9 for position in range(len(baskets))]
    create_sales(con, baskets, groups)
    assert_same_rows(mine(con, function, ARGUMENTS[function]), definition(baskets))
    expected = naive.per_group(definition, baskets, groups, "region")
    assert_same_rows(mine(con, function, ARGUMENTS[function], per="region"), expected)


def test_count_itemsets(con, baskets):
    definition = partial(naive.count_itemsets, create_patterns(con, baskets))
    assert_matches_whole_and_per_group(con, "count_itemsets", definition, baskets)


def test_score_rules(con, baskets):
    sides = [(rule["antecedent"], rule["consequent"]) for rule in create_rules(con, baskets)]
    assert_matches_whole_and_per_group(con, "score_rules", partial(naive.score_rules, sides), baskets)


def test_matching_baskets(con, baskets):
    create_sales(con, baskets + baskets[:3])
    expected = naive.matching_baskets(create_patterns(con, baskets), baskets + baskets[:3])
    assert_same_rows(mine(con, "matching_baskets", PATTERNS), expected)


@pytest.mark.parametrize("options", [{}, {"top": 1}, {"top": 100}], ids=str)
def test_recommend(con, baskets, options):
    create_sales(con, baskets)
    expected = naive.recommend(create_rules(con, baskets), baskets, **options)
    assert_same_rows(mine(con, "recommend", RULES, **options), expected)


def test_mined_rules_score_the_same_on_their_own_data(con):
    create_sales(con, random_baskets(4))
    con.execute(f"CREATE TABLE rules AS {call('association_rules', min_count=3, max_consequent_size=2)}")
    rules = fetch(con, "FROM rules")
    assert rules
    assert_same_rows(mine(con, "score_rules", RULES), rules)


@pytest.fixture
def shop(con):
    create_sales(con, "a b; a; c")
    create_table(con, "patterns", {"itemset": [["b", "a"]]})
    create_table(con, "rules", {"antecedent": [["a"]], "consequent": [["b"]], "confidence": [0.5], "lift": [1.5]})
    return con


@pytest.mark.parametrize(
    ("basket", "first", "second"),
    [
        ("'no. ' || basket", "no. 0", "no. 1"),
        ("{'day': 5, 'till': basket}", {"day": 5, "till": 0}, {"day": 5, "till": 1}),
    ],
)
def test_baskets_come_back_with_their_own_keys(shop, basket, first, second):
    assert [row["basket"] for row in mine(shop, "matching_baskets", f"patterns, sales, {basket}, item")] == [first]
    assert [row["basket"] for row in mine(shop, "recommend", f"rules, sales, {basket}, item")] == [second]


def test_lists_as_baskets(shop):
    create_table(shop, "orders", {"items": [["a", "b"], [], None, ["b", "a", None]]})
    (row,) = mine(shop, "count_itemsets", "patterns, orders, item := items")
    assert (row["count"], row["support"]) == (2, 0.5)


def test_no_baskets_count_zero(shop):
    shop.execute("DELETE FROM sales")
    assert counts_of(mine(shop, "count_itemsets", PATTERNS)) == parse_counts("a+b:0")
    assert [(row["count"], row["confidence"]) for row in mine(shop, "score_rules", RULES)] == [(0, None)]
    assert mine(shop, "matching_baskets", PATTERNS) == mine(shop, "recommend", RULES) == []


@pytest.mark.parametrize("function", ARGUMENTS)
def test_no_patterns_give_no_rows(shop, function):
    shop.execute("DELETE FROM patterns; DELETE FROM rules")
    assert mine(shop, function, ARGUMENTS[function]) == []


def test_patterns_of_a_narrower_or_wider_integer_type(con):
    create_sales(con, [[1, 2], [1]])
    con.execute("CREATE TABLE patterns AS SELECT unnest([[1, 2], [1, 100000]]) AS itemset")
    for item in ("item", "item::TINYINT"):
        rows = mine(con, "count_itemsets", f"patterns, sales, basket, {item}")
        assert counts_of(rows) == {(1, 2): 1, (1, 100_000): 0}


@pytest.mark.parametrize("function", ARGUMENTS)
def test_items_that_cannot_be_compared_are_refused(shop, function):
    arguments = ARGUMENTS[function].replace("item", "DATE '2024-01-01' + ascii(item)")
    refusal(shop, call(function, arguments), "type|convert|DATE")


@pytest.mark.parametrize(
    ("function", "table", "column"),
    [
        ("count_itemsets", "patterns", "itemset"),
        ("matching_baskets", "patterns", "itemset"),
        ("score_rules", "rules", "consequent"),
        ("recommend", "rules", "antecedent"),
        ("recommend", "rules", "lift"),
    ],
)
def test_a_missing_column_is_named(shop, function, table, column):
    shop.execute(f"ALTER TABLE {table} RENAME {column} TO something_else")
    refusal(shop, call(function, ARGUMENTS[function]), rf"\b{column}\b")


@pytest.mark.parametrize("top", [0, 1.5])
def test_recommend_refuses_a_bad_top(shop, top):
    refusal(shop, call("recommend", RULES, top=top), "top")


@pytest.mark.parametrize(("weight", "min_count"), [("NULL", 2), ("basket % 4", 4)])
def test_many_itemsets_of_rare_items(con, weight, min_count):
    """Such items get blocks of their own."""
    create_sales(con, random_baskets(2, 4000, 400, 0.02))
    arguments = f"sales, basket, item, weight := {weight}"
    con.execute(f"CREATE TABLE found AS {call('frequent_itemsets', arguments, min_count=min_count)}")
    assert con.execute("SELECT count(*) FROM found").fetchall()[0][0] > 10_000
    assert fetch(con, f"FROM found EXCEPT {call('count_itemsets', f'found, {arguments}', partitions=2)}") == []
