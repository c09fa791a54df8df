"""What `source`, `basket` and `item` take."""

import duckdb
import pyarrow.csv
import pyarrow.parquet
import pytest
from support import (
    MINING_FUNCTIONS,
    assert_plain,
    call,
    counts_of,
    create_sales,
    create_table,
    fetch,
    message_of,
    mine,
    mined_counts,
    parse_counts,
    random_baskets,
    refusal,
    sales_table,
    scalar,
)

BASKETS = "a b*2; a; c"
COUNTS = parse_counts("a:3 b:2 c:1 a+b:2")


def with_support(con, arguments):
    return {row["itemset"]: (row["count"], row["support"]) for row in mine(con, arguments=arguments, min_count=1)}


@pytest.mark.parametrize(
    ("setup", "source"),
    [
        ("CREATE VIEW recent AS FROM sales", "recent"),
        ("CREATE TEMP TABLE scratch AS FROM sales", "scratch"),
        ("CREATE SCHEMA shop; CREATE TABLE shop.lines AS FROM sales", "shop.lines"),
        ("ATTACH ':memory:' AS other; CREATE TABLE other.lines AS FROM sales", "other.lines"),
        ('CREATE TABLE "Sales 2024" AS FROM sales', '"Sales 2024"'),
        ("CREATE TABLE lines AS FROM sales", "'lines'"),
    ],
)
def test_stored_sources(con, setup, source):
    create_sales(con, BASKETS)
    con.execute(setup)
    assert mined_counts(con, arguments=f"{source}, basket, item") == COUNTS


def test_a_cte_hides_a_table_of_its_name(con):
    create_sales(con, "z")
    create_sales(con, BASKETS, name="lines")
    assert counts_of(fetch(con, f"WITH sales AS (FROM lines) {call('frequent_itemsets', min_count=1)}")) == COUNTS


@pytest.mark.parametrize("convert", [lambda table: table, lambda table: table.to_pandas()], ids=["arrow", "pandas"])
def test_a_python_variable_in_scope(con, convert):
    frame = convert(sales_table(BASKETS))  # noqa: F841 - DuckDB finds it by name
    rows = con.execute("SELECT itemset, count FROM frequent_itemsets(frame, basket, item, min_count := 1)").fetchall()
    assert {tuple(itemset): count for itemset, count in rows} == COUNTS


@pytest.mark.parametrize(
    ("name", "write"), [("s.parquet", pyarrow.parquet.write_table), ("s.csv", pyarrow.csv.write_csv)]
)
def test_a_file_path(con, tmp_path, name, write):
    write(sales_table(BASKETS), tmp_path / name)
    assert mined_counts(con, arguments=f"'{tmp_path / name}', basket, item") == COUNTS


def test_expressions(con):
    create_sales(con, BASKETS)
    assert mined_counts(con, arguments="sales, basket // 2, upper(item)") == parse_counts("A:2 B:1 C:1 A+B:1 A+C:1")


def test_nullif_takes_an_item_out_and_keeps_the_baskets(con):
    create_sales(con, "a bag; bag*3")
    assert with_support(con, "sales, basket, nullif(item, 'bag')") == {("a",): (1, 0.25)}


def test_a_composite_key(con):
    create_table(con, "lines", {"till": ["1", "11", "1", "1"], "receipt": ["11", "1", "11", "1"], "item": list("abca")})
    assert mined_counts(con, arguments="lines, (till, receipt), item") == parse_counts("a:2 b:1 c:1 a+c:1")


@pytest.mark.parametrize("basket", ["receipt", "(receipt, till)", "receipt::VARCHAR"])
def test_a_row_without_a_basket_is_left_out(con, basket):
    create_table(con, "lines", {"receipt": [1, 2, None, None], "till": [1, 1, 1, None], "item": list("abzz")})
    assert with_support(con, f"lines, {basket}, item") == {("a",): (1, 0.5), ("b",): (1, 0.5)}


@pytest.mark.parametrize(
    "keys",
    [
        "[-9223372036854775808, 0, 9223372036854775807]",
        "[0::UBIGINT, 9223372036854775808, 18446744073709551615]",
        "[1::HUGEINT, 18446744073709551617, 36893488147419103233]",
        "[1.1, 1.2, 1.4]",
        "[1.1::DOUBLE, 1.2, 1.4]",
        "['7', '07', '']",
        "[DATE '2024-01-01', '2024-01-02', '2025-01-01']",
        "[uuid(), uuid(), uuid()]",
        "[TIMESTAMP '2024-01-01', '2024-01-01 00:00:00.000001', '2024-01-02']",
    ],
)
def test_different_keys_are_different_baskets(con, keys):
    con.execute(f"CREATE TABLE keys AS SELECT unnest({keys}) AS basket")
    con.execute("CREATE TABLE sales AS FROM keys, (VALUES ('a'), ('b')) t(item)")
    assert mined_counts(con) == parse_counts("a:3 b:3 a+b:3")


def test_baskets_with_equal_hashes_stay_apart(con):
    # DuckDB hashes an integer's two halves together, so these keys collide.
    con.execute("CREATE TABLE keys AS SELECT unnest([1::HUGEINT, 18446744073709551616]) AS basket")
    assert scalar(con, "SELECT count(DISTINCT hash(basket)) FROM keys") == 1
    assert mined_counts(con, arguments="keys, basket, basket > 1") == {(False,): 1, (True,): 1}


def test_without_a_basket_each_row_is_one(con):
    create_table(con, "orders", {"items": [["b", "a", "b"], ["a", "b"], [], None]})
    expected = dict.fromkeys([("a",), ("b",), ("a", "b")], (2, 0.5))
    assert with_support(con, "orders, item := items") == expected


def test_without_a_basket_each_scalar_is_one(con):
    create_table(con, "orders", {"product": ["a", "a", "b", None]})
    assert with_support(con, "orders, item := product") == {("a",): (2, 0.5), ("b",): (1, 0.25)}


def test_rows_as_baskets_stay_apart_across_vectors_and_threads(con):
    con.execute("CREATE TABLE orders AS SELECT [i % 2, 2 + i % 2] AS items FROM range(300000) t(i)")
    expected = dict.fromkeys([(0,), (1,), (2,), (3,), (0, 2), (1, 3)], 150_000)
    assert mined_counts(con, arguments="orders, item := items") == expected


def test_lists_of_one_basket_are_merged(con):
    create_table(con, "orders", {"id": [1, 2, 1, 3, 4], "items": [["a"], [], ["b", "a"], None, ["a"]]})
    assert with_support(con, "orders, id, items") == {("a",): (2, 0.5), ("b",): (1, 0.25), ("a", "b"): (1, 0.25)}


def test_a_list_built_from_columns(con):
    create_table(con, "claims", {"colour": ["red", "red"], "fuel": ["gas", None]})
    assert mined_counts(con, arguments="claims, item := [colour, fuel]") == parse_counts("gas:1 red:2 gas+red:1")


@pytest.mark.parametrize("item", ["item", "item::FLOAT", "[item]"])
def test_null_and_nan_are_no_items_but_their_baskets_count(con, item):
    create_sales(con, [[1.5, float("nan")], [1.5, None], [float("nan")], [None]])
    assert with_support(con, f"sales, basket, {item}") == {(1.5,): (2, 0.5)}


def test_text_that_reads_like_nothing_is_an_item(con):
    create_sales(con, [["nan", "NULL", ""]])
    assert mined_counts(con, "maximal_itemsets") == {("", "NULL", "nan"): 1}


def test_the_two_zeros_are_one_item(con):
    create_sales(con, [[0.0], [-0.0], [0.0, -0.0]])
    assert mined_counts(con) == {(0.0,): 3}


@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_collated_items_are_one_under_the_smallest_spelling(con, order):
    create_sales(con, "tea Tea milk; TEA; tea milk", name="typed")
    con.execute("CREATE TABLE sales (basket INTEGER, item VARCHAR COLLATE NOCASE)")
    con.execute(f"INSERT INTO sales FROM typed ORDER BY item {order}")
    counts = {frozenset(itemset): n for itemset, n in mined_counts(con).items()}
    assert counts == {frozenset(["TEA"]): 3, frozenset(["milk"]): 2, frozenset(["TEA", "milk"]): 2}


def test_itemsets_ascend_so_that_results_join(con):
    create_sales(con, [[10, 9, -1], [9, 10], [10]])
    frequent, closed = call("frequent_itemsets", min_count=1), call("closed_itemsets", min_count=1)
    joined = fetch(con, f"SELECT itemset, f.count FROM ({frequent}) f JOIN ({closed}) USING (itemset)")
    assert counts_of(joined) == {(10,): 3, (9, 10): 2, (-1, 9, 10): 1}


@pytest.mark.parametrize(
    ("arguments", "name"), [("'order_id', product", "order_id"), ("order_id, 'product'", "product")]
)
def test_a_quoted_name_is_never_a_constant(con, arguments, name):
    create_table(con, "lines", sales_table(BASKETS).rename_columns(["order_id", "product"]))
    refusal(con, call("frequent_itemsets", f"lines, {arguments}", min_count=1), "basket|item", "quot", name)


@pytest.mark.parametrize("name", ["ordr_id", "basket", "item", "source", "id", "n", "count", "min_count", "run"])
def test_a_missing_column_never_binds_to_something_inside_the_function(con, name):
    create_table(con, "lines", sales_table(BASKETS).rename_columns(["order_id", "product"]))
    for arguments in (f"lines, {name}, product", f"lines, order_id, {name}"):
        with pytest.raises(duckdb.Error) as failure:
            mined_counts(con, arguments=arguments)
        assert_plain(message_of(failure.value), rf"\b{name}\b")


@pytest.mark.parametrize("arguments", ["sales, baskets, item", "sales, basket, items"])
def test_a_misspelt_column_never_binds_to_an_outer_table(con, arguments):
    create_sales(con, BASKETS)
    create_table(con, "stores", {"baskets": [4], "items": ["many"]})
    with pytest.raises(duckdb.Error):
        fetch(con, f"SELECT found.* FROM stores, ({call('frequent_itemsets', arguments, min_count=1)}) found")


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
@pytest.mark.parametrize("per", [{}, {"per": "region"}], ids=["whole", "grouped"])
def test_the_same_rows_in_the_same_order_on_any_number_of_threads(con, function, per):
    baskets = random_baskets(1, 3000, 90, 0.1)
    create_sales(con, baskets, [position % 3 for position in range(len(baskets))], name="lines")
    # Several row groups, so that threads deliver the rows in different orders.
    con.execute("CREATE TABLE sales AS SELECT basket, 'p' || item AS item, region FROM lines, range(10)")
    results = []
    for threads in (1, 2, 7):
        con.execute(f"SET threads = {threads}")
        results.append(con.sql(call(function, min_count=5, **per)).to_arrow_table())
    assert results[0].num_rows > 4096
    assert results[0].equals(results[1])
    assert results[0].equals(results[2])
