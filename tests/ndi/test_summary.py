"""A table of non-derivable itemsets answers support queries after the data is gone."""

import naive
import pytest
from support import (
    DFNDI_EXAMPLE,
    assert_same_rows,
    call,
    create_sales,
    create_table,
    distinct_items,
    mine,
    random_baskets,
    refusal,
)

DATABASES = {
    "the paper's": (DFNDI_EXAMPLE, 2),
    "dense": (random_baskets(1, 60, 8, 0.8), 5),
    "half full": (random_baskets(2, 300, 8, 0.5), 12),
    "sparse": (random_baskets(3, 200, 9, 0.15), 3),
    "at count 1": (random_baskets(4, 12, 8, 0.6), 1),
    "items in every basket": ([[*basket, -1, -2] for basket in random_baskets(5, 40, 6)], 3),
    "nothing frequent": ([[1], [2], [3]], 2),
}
READERS = [call("expand_itemsets", "summary"), call("support_bounds", "summary, patterns")]


def keep_only_a_summary(con, baskets, groups=None, **options):
    create_sales(con, baskets, groups)
    con.execute(f"CREATE TABLE summary AS {call('nonderivable_itemsets', **options)} ORDER BY hash(itemset)")
    con.execute("DROP TABLE sales")


@pytest.mark.parametrize("depth", [{}, {"max_rule_depth": 1}, {"max_rule_depth": 2}, {"max_rule_depth": 3}], ids=str)
@pytest.mark.parametrize("database", DATABASES)
def test_the_summary_is_lossless(con, database, depth):
    baskets, min_count = DATABASES[database]
    keep_only_a_summary(con, baskets, min_count=min_count, **depth)
    assert_same_rows(mine(con, "expand_itemsets", "summary"), naive.frequent_itemsets(baskets, min_count=min_count))

    items = distinct_items(baskets)
    unknown = items[-1] * 2
    patterns = [[*itemset[::-1], itemset[0]] for itemset in naive.subsets([*items, unknown], 1)] + [items[:1]]
    create_table(con, "patterns", {"itemset": patterns})
    assert_same_rows(
        mine(con, "support_bounds", "summary, patterns"), naive.support_bounds(patterns, baskets, min_count)
    )


def test_a_summary_mined_by_support_and_kept_in_a_file(con, tmp_path):
    keep_only_a_summary(con, DFNDI_EXAMPLE, min_support=0.25)
    con.execute(f"COPY summary TO '{tmp_path}/summary.parquet'")
    expanded = mine(con, "expand_itemsets", f"'{tmp_path}/summary.parquet'")
    assert_same_rows(expanded, naive.frequent_itemsets(DFNDI_EXAMPLE, min_count=3))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM summary WHERE size = 3",
        "DELETE FROM summary WHERE size = 0",
        "DELETE FROM summary",
        "INSERT INTO summary FROM summary",
    ],
)
def test_a_filtered_or_padded_summary_is_refused(con, reader, damage):
    keep_only_a_summary(con, DFNDI_EXAMPLE, min_count=2)
    create_table(con, "patterns", {"itemset": [["a"]]})
    con.execute(damage)
    refusal(con, reader, "summary")


def test_groups_are_refused_together_and_read_one_at_a_time(con):
    keep_only_a_summary(con, DFNDI_EXAMPLE, ["north"] * 6 + ["south"] * 4, min_count=2, per="region")
    create_table(con, "patterns", {"itemset": [["a"]]})
    for reader in READERS:
        refusal(con, reader, "summary")
    con.execute("DELETE FROM summary WHERE region = 'south'")
    assert_same_rows(mine(con, "expand_itemsets", "summary"), naive.frequent_itemsets(DFNDI_EXAMPLE[:6], min_count=2))


def test_another_kind_of_table_is_no_summary(con):
    create_sales(con, DFNDI_EXAMPLE)
    con.execute(f"CREATE TABLE summary AS {call('closed_itemsets', min_count=2)}")
    refusal(con, READERS[0], "summary_rows|min_count|nonderivable")


def test_a_pattern_too_long_to_deduce_is_refused(con):
    keep_only_a_summary(con, [range(200), range(0, 200, 2), []], min_count=1)
    create_table(con, "patterns", {"itemset": [list(range(200))]})
    refusal(con, READERS[1], "up to 20 items")
