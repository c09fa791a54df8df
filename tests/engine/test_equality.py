"""Values are equal as DuckDB's own GROUP BY has them, or their type is refused by name."""

import pytest
from support import call, create_sales, fetch, mine, mined_counts, refusal, scalar

KEYS = [
    "[INTERVAL '1 day', INTERVAL '24 hours', INTERVAL '2 days']",
    "[(1, INTERVAL '1 month'), (1, INTERVAL '30 days'), (2, INTERVAL '30 days')]",
    "[[INTERVAL '1 day'], [INTERVAL '24 hours'], []]",
    "[0.0::DOUBLE, -0.0::DOUBLE, 'nan', '-nan']",
    "[1::UNION(n INT, t VARCHAR), '1'::VARCHAR::UNION(n INT, t VARCHAR)]",
    "['10:00:00+01'::TIMETZ, '09:00:00+00']",
    "['{}'::JSON, '{ }', '{}']",
    "[MAP {1: 2}, MAP {1: 2}, MAP {1: 3}]",
]
SPELLINGS = "['é', 'e' || chr(769), 'É', 'e', 'e' || chr(1), 'ß', 'ss']"


def assert_baskets_as_grouped(con, basket):
    groups = scalar(con, f"SELECT count(*) FROM (SELECT {basket} FROM keys GROUP BY ALL)")
    assert mined_counts(con, arguments=f"keys, {basket}, item") == {(1,): groups}
    assert mined_counts(con, arguments=f"keys, {basket}, item, weight := item", partitions=3) == {(1,): groups}


@pytest.mark.parametrize("keys", KEYS)
def test_basket_keys(con, keys):
    con.execute(f"CREATE TABLE keys AS SELECT unnest({keys}) AS key, 1 AS item")
    assert_baskets_as_grouped(con, "key")


@pytest.mark.parametrize("collation", ["de", "nocase", "noaccent", "nfc", "nocase.noaccent", "binary"])
@pytest.mark.parametrize("basket", ["key", "(item, key)"])
def test_collated_basket_keys(con, collation, basket):
    name = ".".join(f'"{part}"' for part in collation.split("."))
    con.execute(
        f"CREATE TABLE keys (key VARCHAR COLLATE {name}, item INT); INSERT INTO keys SELECT unnest({SPELLINGS}), 1"
    )
    assert_baskets_as_grouped(con, basket)


@pytest.mark.parametrize(
    ("item", "name"),
    [
        ("item::UNION(n INT, t VARCHAR)", "UNION"),
        ("to_json(item)", "JSON"),
        ("MAP {item: 1}", "MAP"),
        ("{'name': item}", "STRUCT"),
        ("[{'name': item}]", "STRUCT"),
        ("[[item]]", "list of lists"),
    ],
)
def test_items_that_cannot_be_compared_are_refused_by_name(con, item, name):
    create_sales(con, "a b")
    refusal(con, call("frequent_itemsets", f"sales, basket, {item}", min_count=1), "item", name, "cast")


def test_moments_under_another_calendar_are_refused(con):
    con.execute("CREATE TABLE sales AS SELECT 1 AS basket, TIMESTAMPTZ '2020-01-01 10:00:00+00' AS item")
    con.execute("SET Calendar = 'persian'")
    refusal(con, call("frequent_itemsets", min_count=1), "TIMESTAMPTZ", "Calendar")
    assert len(mine(con, arguments="sales, item, basket", min_count=1)) == 1


@pytest.mark.parametrize(("moment", "rows"), [("2020-01-10 10:00", 0), ("2020-01-10 00:00", 1), ("2020-01-01", 0)])
def test_a_date_equals_only_its_midnight(con, moment, rows):
    con.execute("CREATE TABLE sales AS SELECT 1 AS basket, DATE '2020-01-10' AS item")
    query = f"FROM frequent_itemsets(sales, basket, item, min_count := 1, containing := [TIMESTAMP '{moment}'])"
    assert len(fetch(con, query)) == rows


@pytest.mark.parametrize("option", ["containing", "excluding", "antecedent_in", "consequent_in"])
@pytest.mark.parametrize(
    ("typed", "meant"), [("bananas", "BANANAS"), ("ice  cream ", "ice cream"), ("cafe\u0301", "café")]
)
def test_an_item_that_is_nearly_in_the_data_is_refused(con, option, typed, meant):
    create_sales(con, [["BANANAS", "ice cream", "café"]])
    refusal(con, call("association_rules", min_count=1, **{option: [typed]}), option, meant)


def test_an_item_with_no_near_match_is_just_absent(con):
    create_sales(con, [["BANANAS", "bananas"]])
    assert mined_counts(con, excluding=["bananas", "kiwis"]) == {("BANANAS",): 1}
