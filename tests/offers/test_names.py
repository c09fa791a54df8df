"""`name_items`."""

import random

import pandas as pd
import pytest
from support import call, create_sales, create_table, fetch, refusal

import sqlmine

NAMED = "FROM name_items(results, names, id, label)"


@pytest.fixture
def shop(con):
    con.execute("CREATE TABLE names AS FROM (VALUES (1, 'tea'), (2, 'milk'), (3, 'jam, red')) AS _(id, label)")
    con.execute("CREATE TABLE results AS SELECT [1, 2, 9] AS itemset")
    return con


def test_all_four_columns_are_named_and_all_else_stays_in_its_place(con):
    rng = random.Random(1)
    names = {key: f"name {rng.random()}" for key in rng.sample(range(60), 40)}

    def itemset():
        return sorted(rng.sample(range(60), rng.randint(0, 4)))

    def named(value):
        return tuple(map(named, value)) if isinstance(value, list) else names.get(value, str(value))

    lists = ("itemset", "antecedent", "Consequent", "sequence")
    rows = [
        {"name": rng.random(), "sequence": [itemset(), itemset()], "itemset": itemset(), "key": rng.randint(0, 9)}
        | {"antecedent": [itemset()], "Consequent": itemset(), "other": [at]}
        for at in range(5000)
    ]
    create_table(con, "results", {column: [row[column] for row in rows] for column in rows[0]})
    create_table(con, "names", {"key": list(names), "name": list(names.values())})
    found = fetch(con, "FROM name_items(results, names, key, name)")
    assert list(found[0]) == list(rows[0])
    assert found == [row | {name: named(row[name]) for name in lists} | {"other": (*row["other"],)} for row in rows]


def test_null_and_empty_lists_stay(shop):
    shop.execute("INSERT INTO results VALUES (NULL), ([]), ([NULL, 1])")
    assert shop.execute(NAMED).fetchall() == [(["tea", "milk", "9"],), (None,), ([],), ([None, "tea"],)]


def test_no_names_and_no_rows(shop):
    shop.execute("DELETE FROM names")
    assert shop.execute(NAMED).fetchall() == [(["1", "2", "9"],)]
    shop.execute("DELETE FROM results")
    assert shop.execute(NAMED).fetchall() == []


def test_a_key_with_several_rows_gets_its_commonest_name_and_no_row_is_repeated(shop):
    shop.execute("INSERT INTO names VALUES (1, 'tea'), (1, 'damaged'), (2, 'cream'), (9, NULL), (9, ' '), (NULL, 'x')")
    assert shop.execute(NAMED).fetchall() == [(["tea", "cream", "9"],)]


@pytest.mark.parametrize("key", ["BIGINT", "VARCHAR", "DOUBLE", "DECIMAL(9, 2)"])
@pytest.mark.parametrize("item", ["TINYINT[]", "VARCHAR[]", "DOUBLE[]", "INTEGER[2]"])
def test_keys_and_items_of_different_types_meet(shop, key, item):
    shop.execute(f"CREATE OR REPLACE TABLE results AS SELECT [10, 20]::{item} AS itemset")
    assert shop.execute(f"FROM name_items(results, names, (10 * id)::{key}, label)").fetchall() == [(["tea", "milk"],)]


def test_lists_saved_as_text(shop, tmp_path):
    shop.execute(f"COPY (SELECT [1, 3] AS itemset, [[1], [2, 9]] AS sequence) TO '{tmp_path}/saved.csv'")
    rows = shop.execute(f"FROM name_items('{tmp_path}/saved.csv', names, id, label)").fetchall()
    assert rows == [("[tea, 'jam, red']", "[[tea], [milk, 9]]")]


def test_a_call_in_a_cte_with_groups_and_an_expression_for_the_name(shop):
    create_sales(shop, [[1, 2], [1, 2], [1]], ["north"] * 3)
    mined = call("association_rules", min_count=2, min_confidence=1, per="region")
    (row,) = fetch(shop, f"WITH found AS ({mined}) FROM name_items(found, names, id, upper(label))")
    assert list(row.values())[:4] == ["north", ("MILK",), ("TEA",), 2]


def test_the_python_twin():
    orders = pd.DataFrame({"order": [1, 1, 2], "product": [7, 8, 7]})
    products = pd.DataFrame({"product id": [7.0, 8.0], "name": ["tea", "milk"]})
    found = sqlmine.frequent_itemsets(orders, "order", "product", top=3)
    named = sqlmine.name_items(found, products, "product id", "name")
    assert [row[0] for row in named.fetchall()] == [["tea"], ["milk"], ["tea", "milk"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("results, names, 'id', label", "key is 'id'.*single quotes"),
        ("results, names, id, 'label'", "name is 'label'.*single quotes"),
        ("results, names, sku, label", "sku"),
        ("names, results, itemset, itemset", "itemset.antecedent.consequent.sequence"),
    ],
)
def test_mistakes_are_named(shop, arguments, cause):
    refusal(shop, f"FROM name_items({arguments})", cause)
