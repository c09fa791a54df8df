"""A session's settings, and odd or damaged input, never change an answer silently."""

import numpy as np
import psutil
import pytest
from support import DFNDI_EXAMPLE, call, create_sales, create_table, fetch, in_subprocess, mine, mined_counts, refusal

import sqlmine


@pytest.fixture
def con(own_database):
    return own_database


@pytest.mark.parametrize(
    "setting",
    [
        "integer_division = true",
        "default_order = 'DESC'",
        "preserve_insertion_order = false",
        "arrow_large_buffer_size = true",
        "arrow_output_version = '1.5'; SET produce_arrow_string_view = true; SET arrow_output_list_view = true",
        "memory_limit = '-1'",
    ],
)
def test_a_setting_leaves_the_rows_alone(con, setting):
    create_sales(con, DFNDI_EXAMPLE, ["north", "south"] * 5)
    con.execute(f"CREATE TABLE patterns AS {call('closed_itemsets', min_count=2)}")
    queries = [
        call("association_rules", min_count=2, per="region"),
        call("count_itemsets", "patterns, sales, basket::VARCHAR, item"),
        "SELECT sub_union([[2, 1]], [[3]]), rule_measures(1, 2, 3, 10)",
    ]
    expected = [fetch(con, query) for query in queries]
    con.execute(f"SET {setting}")
    assert [fetch(con, query) for query in queries] == expected


def test_a_large_result_is_stored_in_the_same_order_by_any_number_of_threads(con):
    create_sales(con, [range(19), range(1, 19)])
    orders = set()
    for threads in (1, 2, 5):
        con.execute(
            f"SET threads = {threads}; CREATE OR REPLACE TABLE found AS {call('frequent_itemsets', min_count=1)}"
        )
        orders.add(con.execute("SELECT count(*), sum(hash(rowid, itemset, count)) FROM found").fetchall()[0])
    assert [rows for rows, _ in orders] == [2**19 - 1]


@pytest.mark.parametrize(
    "arguments", ["basket::VARIANT, item", "basket, item::VARIANT", "basket, item, per := item::VARIANT"]
)
def test_a_variant_is_refused(con, arguments):
    create_sales(con, "a b")
    refusal(con, call("frequent_itemsets", f"sales, {arguments}", min_count=1), "VARIANT", "cast")


def test_a_float_item_is_found_by_the_value_that_python_was_given(con):
    con.execute("CREATE TABLE sales AS SELECT 1 AS basket, 9.7::FLOAT AS item")
    ((value,),) = mined_counts(con)
    assert mined_counts(con, containing=[value]) == mined_counts(con, containing=[9.7]) == {(value,): 1}


@pytest.mark.parametrize("count", ["NULL", "-count", "count * 2000000000", "if(size = 1, 0, count)"])
def test_a_summary_with_impossible_counts_is_refused(con, count):
    create_sales(con, DFNDI_EXAMPLE)
    con.execute(
        f"CREATE TABLE summary AS SELECT * REPLACE ({count} AS count) {call('nonderivable_itemsets', min_count=2)}"
    )
    refusal(con, "FROM expand_itemsets(summary)", "summary")


def test_a_common_item_among_many_rare_ones_needs_little_memory(con):
    """As bitmaps, the baskets of the common item would take 5 GB."""
    baskets = np.arange(400_000)
    items = np.r_[np.full(len(baskets), -1), np.where(baskets % 2, -2, -3), baskets // 4]
    create_table(con, "sales", {"basket": np.tile(baskets, 3), "item": items})
    con.execute("SET memory_limit = '300MB'")
    assert len(mine(con, "maximal_itemsets", min_count=3)) == 2 + 100_000


def mine_large_results_repeatedly():
    con, sizes = sqlmine.connect(), []
    create_sales(con, [range(20)])
    for _ in range(25):
        con.execute(f"SELECT count(*) {call('frequent_itemsets', min_count=1)}").fetchall()
        sizes.append(psutil.Process().memory_info().rss)
    assert sizes[-1] - sizes[2] < 100e6  # each result takes 55 MB


def test_large_results_are_given_back():
    in_subprocess(mine_large_results_repeatedly)


def test_many_threads_delivering_one_table(con):
    con.execute(
        "CREATE TABLE sales AS SELECT range // 3 AS basket, range % 3 AS item FROM range(3000000); SET threads = 8"
    )
    for _ in range(10):
        assert mined_counts(con, "maximal_itemsets") == {(0, 1, 2): 1_000_000}
