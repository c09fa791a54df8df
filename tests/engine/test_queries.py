"""Mining as a part of larger queries: the right rows or a clear error, never another query's rows."""

import re

import duckdb
import pytest
from support import (
    call,
    counts_of,
    create_sales,
    fetch,
    mined_counts,
    parse_counts,
    refusal,
    scalar,
)

COUNTS = parse_counts("a:3 b:2 c:1 a+b:2")
QUERY = call("frequent_itemsets", min_count=1)


@pytest.fixture
def con(own_database):
    create_sales(own_database, "a b*2; a; c", ["north", "north", "south", "south"])
    return own_database


def test_two_calls_in_one_query(con):
    create_sales(con, "x y", name="returns")
    other = call("maximal_itemsets", "returns, basket, item", min_count=1)
    assert counts_of(fetch(con, f"{QUERY} UNION ALL {other}")) == COUNTS | parse_counts("x+y:1")


def test_the_same_call_twice_in_one_query(con):
    joined = f"SELECT itemset, l.count + r.count AS count FROM ({QUERY}) l JOIN ({QUERY}) r USING (itemset)"
    assert counts_of(fetch(con, joined)) == {itemset: 2 * n for itemset, n in COUNTS.items()}


def test_one_call_feeding_another(con):
    outer = call("frequent_itemsets", "found, item := itemset", min_count=2)
    assert counts_of(fetch(con, f"WITH found AS ({QUERY}) {outer}")) == parse_counts("a:2 b:2")


@pytest.mark.parametrize(
    ("definition", "use"),
    [("CREATE VIEW found AS", "FROM found"), ("PREPARE found AS", "EXECUTE found")],
    ids=["view", "prepared"],
)
def test_a_stored_query_follows_the_data(con, definition, use):
    con.execute(f"{definition} {QUERY}")
    assert counts_of(fetch(con, use)) == COUNTS
    con.execute("DELETE FROM sales WHERE item <> 'a'")
    assert counts_of(fetch(con, use)) == parse_counts("a:3")


def test_a_prepared_statement_takes_new_parameters(con):
    con.execute("PREPARE found AS FROM frequent_itemsets(sales, basket, item, min_support := $1)")
    assert [len(fetch(con, f"EXECUTE found({support})")) for support in (0.25, 0.75, 0.5)] == [4, 1, 3]


def test_parameters_from_python(con):
    rows = fetch(con, "FROM frequent_itemsets(?, basket, item, min_count := ?, excluding := ?)", ["sales", 2, ["b"]])
    assert counts_of(rows) == parse_counts("a:3")


def test_a_correlated_source_never_mixes_the_outer_rows(con):
    inner = call("frequent_itemsets", "own, basket, item", min_count=1)
    query = f"""SELECT region, (WITH own AS (FROM sales WHERE region = r.region) SELECT sum(count) {inner}) AS total
                FROM (SELECT DISTINCT region FROM sales) r ORDER BY region"""
    refusal(con, query, r"\bper\b")
    assert mined_counts(con) == COUNTS


def test_a_correlated_threshold_never_mixes_the_outer_rows(con):
    query = """SELECT (SELECT sum(count) FROM frequent_itemsets(sales, basket, item, min_count := t.least))
               FROM range(1, 4) t(least) ORDER BY t.least"""
    refusal(con, query, r"\bper\b")
    assert mined_counts(con) == COUNTS


def test_an_open_transaction_sees_its_own_rows(con):
    con.begin()
    con.execute("INSERT INTO sales (basket, item) VALUES (9, 'z')")
    assert mined_counts(con) == COUNTS | parse_counts("z:1")
    con.rollback()
    assert mined_counts(con) == COUNTS


def test_tables_and_columns_named_like_our_internals(con):
    sql = scalar(con, "SELECT string_agg(macro_definition) FROM duckdb_functions() WHERE database_name = 'temp'")
    names = {"source", "basket", "item", *re.findall(r'(\w+)"?(?:\([\w, ]+\))? AS (?:NOT )?(?:MATERIALIZED )?\(', sql)}
    assert len(names) > 3
    for name in sorted(re.sub(r"_[0-9a-f]{8}_", "_", name) for name in names):  # without the part drawn at random
        con.execute(f'CREATE OR REPLACE TABLE "{name}" AS SELECT basket AS id, item AS "{name}" FROM sales')
        assert mined_counts(con, arguments=f'"{name}", id, "{name}"') == COUNTS
    assert mined_counts(con) == COUNTS


def test_columns_named_like_our_arguments_and_results(con):
    con.execute(
        "CREATE TABLE lines AS SELECT basket AS item, item AS basket, 99 AS min_count, 0 AS count, 1 AS per FROM sales"
    )
    assert mined_counts(con, arguments="lines, item, basket") == COUNTS


def test_limit_leaves_nothing_for_the_next_query(con):
    create_sales(con, [range(16)], name="wide")
    wide = call("frequent_itemsets", "wide, basket, item", min_count=1)
    assert fetch(con, f"{wide} LIMIT 0") == []
    assert len(fetch(con, f"{wide} LIMIT 3")) == 3
    assert con.execute(wide).fetchone() is not None
    assert mined_counts(con) == COUNTS
    assert scalar(con, f"SELECT count(*) {wide}") == 2**16 - 1


@pytest.mark.parametrize(
    "query",
    [
        call("frequent_itemsets", "lines, i // 2, if(i = 250000, error('bad row'), i % 5)", min_count=1),
        f"SELECT if(size = 2, error('bad row'), size) {QUERY}",
    ],
    ids=["reading", "writing"],
)
def test_a_query_that_fails_half_way_leaves_nothing_for_the_next(con, query):
    con.execute("CREATE TABLE lines AS FROM range(300000) t(i)")
    refusal(con, query, "bad row")
    assert mined_counts(con) == COUNTS


def test_a_source_is_read_consistently_even_if_it_changes_on_every_read(con):
    con.execute("CREATE SEQUENCE ticks; CREATE VIEW moving AS SELECT basket, nextval('ticks') AS item FROM sales")
    assert list(mined_counts(con, arguments="moving, basket, item", max_size=1).values()) == [1] * 6


@pytest.mark.parametrize("statement", ["EXPLAIN", "DESCRIBE"])
def test_explain_and_describe_do_not_mine(con, statement):
    doomed = call("frequent_itemsets", min_count=1, max_results=1)
    assert fetch(con, f"{statement} {doomed}")
    with pytest.raises(duckdb.Error, match="max_results"):
        fetch(con, doomed)


def test_a_result_compared_with_outer_rows_points_to_a_cte(con):
    inner = f"{QUERY} WHERE itemset = [p.sku]"
    products = "(VALUES ('a'), ('z')) p(sku)"
    refusal(con, f"FROM {products} WHERE EXISTS ({inner})", "CTE", "MATERIALIZED")
    advised = f"WITH found AS MATERIALIZED ({QUERY}) FROM {products} WHERE EXISTS (FROM found WHERE itemset = [p.sku])"
    assert fetch(con, advised) == [{"sku": "a"}]
