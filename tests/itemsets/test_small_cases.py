"""Small inputs that other miners get wrong."""

import math

import pytest
from support import (
    MINING_FUNCTIONS,
    by_rule,
    call,
    counts_of,
    create_sales,
    create_table,
    mine,
    mined_counts,
    parse_counts,
    refusal,
)


@pytest.mark.parametrize(
    ("function", "baskets", "options", "expected"),
    [
        ("frequent_itemsets", "a b*7; c*93", {"min_support": 0.07}, "a:7 b:7 c:93 a+b:7"),
        ("frequent_itemsets", "a b; a c; a", {}, "a:3 b:1 c:1 a+b:1 a+c:1"),
        ("closed_itemsets", "a b; a c; a", {}, "a:3 a+b:1 a+c:1"),
        ("maximal_itemsets", "a b; a c; a", {}, "a+b:1 a+c:1"),
        ("maximal_itemsets", "a b; a c; a", {"min_support": 1}, "a:3"),
        ("frequent_itemsets", "a a b; a", {}, "a:2 b:1 a+b:1"),
        ("closed_itemsets", "a b c*2; a b; d", {"min_count": 2, "max_size": 2}, "a+b:3"),
        ("maximal_itemsets", "a b c*2; a b; d", {"min_count": 2, "max_size": 2}, ""),
    ],
)
def test_itemsets(con, function, baskets, options, expected):
    create_sales(con, baskets)
    assert mined_counts(con, function, **options) == parse_counts(expected)


@pytest.mark.parametrize(
    ("baskets", "options", "measure", "expected"),
    [
        ("a b*3; a; c", {"min_confidence": 0.75}, "confidence", {"a>b": 0.75, "b>a": 1}),
        ("a a b; a", {}, "confidence", {"a>b": 0.5, "b>a": 1}),
        (
            "a b c*2; a c; b; a",
            {"min_count": 2, "min_confidence": 0.6, "consequent_in": ["c"]},
            "confidence",
            {"a>c": 3 / 4, "b>c": 2 / 3, "a+b>c": 1},
        ),
        ("a b*2; b; c", {}, "conviction", {"a>b": math.inf, "b>a": 1.5}),
        ("a b; b", {}, "conviction", {"a>b": None, "b>a": 1}),
    ],
)
def test_rules(con, baskets, options, measure, expected):
    create_sales(con, baskets)
    rules = mine(con, "association_rules", **({"min_count": 1} | options))
    assert by_rule(rules, measure) == pytest.approx(expected)


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("n_baskets", [3, 0])
def test_nothing_frequent_gives_the_usual_columns_and_no_itemset(con, function, n_baskets):
    create_sales(con, "a b; a b")
    con.execute(f"CREATE TABLE usual AS {call(function, min_support=0.5)}")
    create_sales(con, "a; b; c")
    con.execute("DELETE FROM sales WHERE basket >= ?", [n_baskets])
    con.execute(f"CREATE TABLE found AS {call(function, min_support=0.5)}")

    assert con.execute("DESCRIBE found").fetchall() == con.execute("DESCRIBE usual").fetchall()
    expected = {(): n_baskets} if function == "nonderivable_itemsets" else {}
    assert counts_of(mine(con, function, min_support=0.5)) == expected


def test_null_padding(con):
    create_table(con, "padded", {"items": [["a", "b", None], ["a", None, None], [None]]})
    rows = mine(con, arguments="padded, item := items", min_count=1)
    assert counts_of(rows) == parse_counts("a:2 b:1 a+b:1")
    assert [row["support"] for row in rows] == pytest.approx([row["count"] / 3 for row in rows])


def test_one_long_basket(con):
    create_sales(con, [range(40)])
    assert mined_counts(con, "closed_itemsets") == mined_counts(con, "maximal_itemsets") == {tuple(range(40)): 1}
    assert len(mined_counts(con, max_size=2)) == 820
    refusal(con, call("frequent_itemsets", min_count=1), "max_size")


def test_many_rare_items(con):
    con.execute(
        "CREATE TABLE sales AS SELECT i AS basket, unnest(['a', 'b', 'own' || i]) AS item FROM range(100000) t(i)"
    )
    con.execute("SET memory_limit = '200MB'")  # a bitmap per item would take over a gigabyte
    assert mined_counts(con, min_count=2) == parse_counts("a:100000 b:100000 a+b:100000")


def test_per_group(con):
    create_sales(con, "a b*2; a c; c*5", ["north"] * 2 + ["south"] * 6)
    rows = mine(con, min_support=0.5, per="region")
    assert counts_of([row for row in rows if row["region"] == "north"]) == parse_counts("a:2 b:2 a+b:2")
    assert counts_of([row for row in rows if row["region"] == "south"]) == parse_counts("c:6")


def test_baskets_behind_a_pattern(con):
    create_sales(con, "a b; a; a b c; b")
    create_table(con, "patterns", {"itemset": [["a", "b"]]})
    rows = mine(con, "matching_baskets", "patterns, sales, basket + 1, item")
    assert sorted(row["basket"] for row in rows) == [1, 3]


def test_old_rules_on_new_data(con):
    create_sales(con, "a b; a*2; b")
    create_table(con, "rules", {"antecedent": [["a"], ["z"]], "consequent": [["b"], ["b"]]})
    rows = mine(con, "score_rules", "rules, sales, basket, item")
    assert by_rule(rows, "count") == {"a>b": 1, "z>b": 0}
    assert by_rule(rows, "support") == {"a>b": 1 / 4, "z>b": 0}
    assert by_rule(rows, "confidence") == pytest.approx({"a>b": 1 / 3, "z>b": None})
    assert by_rule(rows, "lift") == pytest.approx({"a>b": 2 / 3, "z>b": None})


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "items",
    [
        ["a", "b", "c"],
        ["salt, fine", 'it\'s "ok"', "[box]"],
        ["NULL", " edge ", "back\\slash"],
        ["007", "7", "07"],
        [1, 2, 30],
    ],
    ids=["plain", "punctuation", "escapes", "codes", "integers"],
)
def test_itemsets_saved_and_read_back(con, tmp_path, suffix, items):
    create_sales(con, [items, items[:2], items[1:], items[:1]])
    saved = tmp_path / f"itemsets.{suffix}"
    con.execute(f"COPY ({call('frequent_itemsets', min_count=1)}) TO '{saved}'")
    assert counts_of(mine(con, "count_itemsets", f"'{saved}', sales, basket, item")) == mined_counts(con)
