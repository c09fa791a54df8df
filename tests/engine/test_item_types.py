"""Items of every scalar type come back as they went in, and awkward text stays text."""

import pytest
from support import MINING_FUNCTIONS, call, counts_of, create_sales, create_table, fetch, mine, scalar

# Two values of each type, in ascending order.
VALUES = {
    "BOOLEAN": ("false", "true"),
    "TINYINT": ("-128", "127"),
    "SMALLINT": ("9", "10"),
    "INTEGER": ("-2147483648", "2147483647"),
    "BIGINT": ("-9223372036854775808", "9223372036854775807"),
    "UTINYINT": ("0", "255"),
    "UINTEGER": ("0", "4294967295"),
    "UBIGINT": ("1", "18446744073709551615"),
    "HUGEINT": ("-170141183460469231731687303715884105727", "170141183460469231731687303715884105727"),
    "UHUGEINT": ("1", "340282366920938463463374607431768211455"),
    "BIGNUM": ("9", "1" + "0" * 50),
    "FLOAT": ("-inf", "0.1"),
    "DOUBLE": ("0.3", "0.30000000000000004"),
    "DECIMAL(4, 2)": ("9.50", "10.25"),
    "DECIMAL(38, 20)": ("1.00000000000000000001", "1.00000000000000000002"),
    "VARCHAR": ("Zebra", "éclair"),
    "BLOB": (r"\x00a", r"\xFF\xFE"),
    "BIT": ("0101", "1100"),
    "UUID": ("00000000-0000-0000-0000-000000000001", "ffffffff-0000-0000-0000-000000000000"),
    "DATE": ("1969-12-31", "infinity"),
    "TIME": ("09:00:00", "09:00:00.000001"),
    "TIMETZ": ("09:00:00+02", "10:00:00-03"),
    "TIMESTAMP": ("1900-01-01 00:00:00", "2024-02-29 12:00:00.5"),
    "TIMESTAMP_NS": ("2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000002"),
    "TIMESTAMPTZ": ("2024-01-01 12:00:00+05", "2024-01-01 11:00:00+00"),
    "INTERVAL": ("2 days", "1 year"),
    "ENUM('small', 'large')": ("small", "large"),
}
AWKWARD_TEXT = ["it's", 'say "hi"', "a; DROP TABLE sales; --", "two\nlines", "🛒", "nul\0byte"]


@pytest.mark.parametrize("item_type", VALUES)
def test_items_keep_their_type_value_and_order(con, item_type):
    low, high = (f"'{value}'::{item_type}" for value in VALUES[item_type])
    con.execute(f"CREATE TABLE sales AS FROM (VALUES (1, {high}), (1, {low}), (2, {high})) t(basket, item)")
    con.execute(
        f"CREATE TABLE expected AS FROM (VALUES ([{low}], 1), ([{high}], 2), ([{low}, {high}], 1)) t(itemset, count)"
    )
    con.execute(f"CREATE TABLE found AS {call('frequent_itemsets', min_count=1)}")

    def as_text(source):
        return con.execute(f"SELECT typeof(itemset), itemset::VARCHAR, count {source} ORDER BY ALL").fetchall()

    assert as_text("FROM found") == as_text("FROM expected")
    assert as_text(call("count_itemsets", "found, sales, basket, item")) == as_text("FROM expected")
    constrained = f"FROM association_rules(sales, basket, item, min_count := 1, consequent_in := [{high}])"
    assert scalar(con, f"SELECT antecedent = [{low}] AND consequent = [{high}] {constrained}") is True


@pytest.mark.parametrize("function", MINING_FUNCTIONS)
def test_an_empty_result_keeps_the_type(con, function):
    con.execute("CREATE TABLE sales (basket INTEGER, item UUID)")
    assert fetch(con, f"DESCRIBE {call(function, min_count=1)}")[0]["column_type"] == "UUID[]"


def test_awkward_items_stay_text(con):
    create_sales(con, [AWKWARD_TEXT, AWKWARD_TEXT[:1]])
    rows = fetch(con, "FROM closed_itemsets(sales, basket, item, min_count := 1, containing := ?)", [AWKWARD_TEXT])
    assert counts_of(rows) == {tuple(sorted(AWKWARD_TEXT)): 1}


@pytest.mark.parametrize("name", AWKWARD_TEXT[:-1])
def test_awkward_column_names_stay_names(con, name):
    create_table(con, "sales", {name: [1, 1], f"{name} too": ["a", "b"]})
    basket, item = ('"' + text.replace('"', '""') + '"' for text in (name, f"{name} too"))
    assert counts_of(mine(con, "maximal_itemsets", f"sales, {basket}, {item}", min_count=1)) == {("a", "b"): 1}


@pytest.mark.parametrize(
    "query",
    [
        "FROM closed_itemsets(sales, basket, item, min_count := 2, per := region, excluding := 'v3')",
        "FROM frequent_itemsets(sales, item := [item, region], min_count := 2, partitions := 2)",
        "FROM strongest_associations(sales, basket, item, customer := region, min_surprise := 0, min_count := 1)",
        "WITH p AS (SELECT [min(item)] AS itemset FROM sales) FROM matching_baskets(p, sales, region, item)",
    ],
)
def test_enums_with_nulls_and_unused_values_act_as_their_text(con, query):
    rows = """SELECT i // 4 AS basket, ('v' || nullif(hash(i) % 7 + 1, 2))::{0} AS item,
                     ('v' || nullif(9 - i // 4 % 8, 9))::{0} AS region FROM range(400) t(i)"""
    con.execute(f"CREATE TABLE sales AS {rows.format('VARCHAR')}")
    expected = fetch(con, query)
    enum = "ENUM" + str(tuple(f"v{n}" for n in range(10)))
    con.execute(f"CREATE OR REPLACE TABLE sales AS {rows.format(enum)}")
    assert fetch(con, query) == expected != []
