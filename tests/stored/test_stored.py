"""What a released version stored works unchanged.

`version_1.duckdb` was written by commit 8df4303: the dfNDI paper's example as `sqlmine load` stored it, and its
frequent itemsets, rules and summary at count 2.
"""

import shutil
from pathlib import Path

import naive
import pytest
from support import DFNDI_EXAMPLE, assert_same_rows, call, fetch, mine, scalar

import sqlmine
from sqlmine import loading


@pytest.fixture
def con(tmp_path):
    with sqlmine.connect(shutil.copy(Path(__file__).with_name("version_1.duckdb"), tmp_path)) as connection:
        yield connection


@pytest.mark.parametrize(
    ("table", "function"),
    [("itemsets", "frequent_itemsets"), ("rules", "association_rules"), ("summary", "nonderivable_itemsets")],
)
def test_the_loaded_table_mines_to_the_stored_results(con, table, function):
    assert_same_rows(fetch(con, f"FROM {table}"), getattr(naive, function)(DFNDI_EXAMPLE, min_count=2))
    assert_same_rows(mine(con, function, min_count=2), fetch(con, f"FROM {table}"))
    assert fetch(con, f"DESCRIBE {call(function, min_count=2)}") == fetch(con, f"DESCRIBE FROM {table}")


def test_the_stored_results_serve_as_arguments(con):
    assert_same_rows(fetch(con, "FROM expand_itemsets(summary)"), fetch(con, "FROM itemsets"))
    assert_same_rows(mine(con, "score_rules", "rules, sales, basket, item"), fetch(con, "FROM rules"))
    assert scalar(con, "SELECT bool_and(lower_bound = upper_bound) FROM support_bounds(summary, itemsets)")
    assert len(mine(con, "recommend", "rules, sales, basket, item")) == len(
        naive.recommend(fetch(con, "FROM rules"), DFNDI_EXAMPLE)
    )


def test_the_loaded_table_takes_more_baskets(con, tmp_path):
    (more := tmp_path / "more.csv").write_text("a,b\nc,e,a\n")
    loading.load(con, [str(more)], "sales", append=True, layout="baskets", header=False)
    assert_same_rows(mine(con, min_count=2), naive.frequent_itemsets([*DFNDI_EXAMPLE, "ab", "cea"], min_count=2))
