"""The Python twins give the rows of the SQL functions."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from support import (
    DFNDI_EXAMPLE,
    SALES,
    as_rows,
    assert_plain,
    assert_same_rows,
    call,
    counts_of,
    create_sales,
    message_of,
    mine,
    parse_counts,
    sales_table,
)

import sqlmine
from sqlmine.errors import SqlmineError
from sqlmine.functions import TABLE_FUNCTIONS

FRAMES = {"pandas": pa.Table.to_pandas, "polars": pl.from_arrow, "arrow": pa.table}
STORED = {
    "patterns": call("closed_itemsets", min_count=3),
    "rules": call("association_rules", min_count=3),
    "summary": call("nonderivable_itemsets", min_count=2),
}
CALLS = [
    ("frequent_itemsets", SALES, {"min_support": 0.2, "containing": ["a"], "excluding": ["c"]}),
    ("closed_itemsets", SALES, {"top": 4, "per": "region"}),
    ("maximal_itemsets", SALES, {"min_count": 2, "min_size": 3, "partitions": 2}),
    ("nonderivable_itemsets", SALES, {"min_count": 2, "max_rule_depth": 2}),
    (
        "association_rules",
        SALES,
        {"min_count": 2, "min_confidence": 0.6, "consequent_in": ["b"], "prune_redundant": True},
    ),
    ("support_profile", SALES, {"kind": "closed"}),
    ("count_itemsets", f"patterns, {SALES}", {"per": "region"}),
    ("score_rules", f"rules, {SALES}", {}),
    ("matching_baskets", f"patterns, {SALES}", {}),
    ("recommend", f"rules, {SALES}", {"top": 2}),
    ("expand_itemsets", "summary", {}),
    ("support_bounds", "summary, patterns", {}),
]


@pytest.fixture
def con(own_database):
    return own_database


@pytest.mark.parametrize(("function", "arguments", "options"), CALLS, ids=[function for function, *_ in CALLS])
def test_a_twin_gives_the_rows_of_its_sql_on_every_kind_of_frame(con, function, arguments, options):
    create_sales(con, DFNDI_EXAMPLE, ["north", "south"] * 5)
    names = arguments.split(", ")
    for name in STORED.keys() & names:
        con.execute(f"CREATE TABLE {name} AS {STORED[name]}")
    expected = mine(con, function, arguments, **options)
    assert expected

    for convert in FRAMES.values():
        given = [name if name in ("basket", "item") else convert(con.table(name).to_arrow_table()) for name in names]
        relation = getattr(sqlmine, function)(*given, **options)
        assert isinstance(relation, duckdb.DuckDBPyRelation)
        assert_same_rows(as_rows(relation), expected)


@pytest.mark.parametrize("kind", FRAMES)
def test_a_column_of_lists(kind):
    orders = FRAMES[kind](pa.table({"items": [["b", "a"], ["a"], []]}))
    found = sqlmine.frequent_itemsets(orders, item="items", min_support=0.5).df()
    assert found[["count", "support"]].to_dict("records") == [{"count": 2, "support": pytest.approx(2 / 3)}]


def test_a_float_support_is_exact_for_the_decimal_as_typed():
    found = sqlmine.frequent_itemsets(sales_table("a*7; c*93"), "basket", "item", min_support=0.07)
    assert counts_of(as_rows(found)) == parse_counts("a:7 c:93")


def test_unread_relations_keep_their_own_data():
    first, second = (
        sqlmine.frequent_itemsets(sales_table(text), "basket", "item", min_count=1) for text in ("a", "b*2")
    )
    assert counts_of(as_rows(second)) == parse_counts("b:2")
    assert counts_of(as_rows(first)) == parse_counts("a:1")


def test_names_and_items_are_not_pasted_into_sql():
    orders = sales_table([["it's", "b"], ["b"]]).rename_columns(['Order "No."', "item; name"])
    found = sqlmine.frequent_itemsets(orders, 'Order "No."', "item; name", min_count=1, containing=["it's"])
    assert counts_of(as_rows(found)) == {("it's",): 1, ("b", "it's"): 1}


@pytest.mark.parametrize(
    ("item", "options", "word"),
    [
        ("item", {}, "min_support"),
        ("item", {"min_support": 5}, "min_support"),
        ("item", {"min_count": 1.5}, "min_count"),
        ("item", {"min_suport": 0.5}, "min_suport"),
        ("itme", {"min_count": 1}, "itme"),
    ],
)
def test_bad_input(item, options, word):
    with pytest.raises((SqlmineError, duckdb.Error, TypeError)) as failure:
        sqlmine.frequent_itemsets(sales_table("a"), "basket", item, **options).fetchall()
    assert_plain(message_of(failure.value), word)


def test_importing_sqlmine_does_not_import_numba():
    code = "import sys, sqlmine; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


TEA_AND_JAM = parse_counts("tea:2 jam:1 jam+tea:1")


@pytest.mark.parametrize("baskets", [[("tea", "jam"), ("tea",), ()], iter([{"tea", "jam"}, ["tea", None], []])])
def test_a_list_of_baskets(baskets):
    found = as_rows(sqlmine.frequent_itemsets(baskets, min_count=1))
    assert counts_of(found) == TEA_AND_JAM
    assert max(row["support"] for row in found) == 2 / 3


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize("flag", [bool, int, float])
def test_a_one_hot_frame(kind, flag):
    frame = FRAMES[kind](pa.table({"tea": [flag(1), flag(1), flag(0)], "jam": [flag(1), flag(0), flag(0)]}))
    assert counts_of(as_rows(sqlmine.frequent_itemsets(frame, min_count=1))) == TEA_AND_JAM


@pytest.mark.parametrize(("baskets", "word"), [(["tea", "jam"], "list, tuple or set"), ([["tea", 1]], "one type")])
def test_a_list_that_is_no_baskets(baskets, word):
    with pytest.raises(SqlmineError, match=word):
        sqlmine.frequent_itemsets(baskets, min_count=1)


def test_twins_on_several_threads_without_a_connection():
    def mine_own(number):
        frame = sales_table([[number]] * (number + 1)).to_pandas()
        return counts_of(as_rows(sqlmine.frequent_itemsets(frame, "basket", "item", min_count=1)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(mine_own, range(24))) == [{(number,): number + 1} for number in range(24)]


def test_the_result_for_a_relation_belongs_to_its_connection():
    with duckdb.connect() as plain:
        create_sales(plain, "a b")
        sqlmine.frequent_itemsets(plain.table("sales"), "basket", "item", min_count=1).create("found")
        assert len(plain.table("found")) == 3


def test_a_twin_has_a_real_signature():
    assert list(inspect.signature(sqlmine.recommend).parameters)[:5] == ["rules", "source", "basket", "item", "top"]
    assert {"connect", "Dfis", *TABLE_FUNCTIONS} <= set(sqlmine.__all__)
