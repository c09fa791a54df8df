"""`top`, `min_lift` and `min_size` do not fail on the many itemsets that they pass on the way."""

from itertools import combinations, islice

import pytest
from support import call, create_sales, fetch, mine, needs_shared_data, refusal, scalar, suggested_min_count

from benchmarks.datasets import DEFAULT_DATA, fimi_rows


@pytest.fixture
def con(con):
    con.execute("SET memory_limit = '1GB'")
    return con


def test_top_among_astronomically_many_ties(con):
    create_sales(con, [range(90), range(90), range(5)])
    found = mine(con, top=10, min_size=30)
    assert [row["itemset"] for row in found] == list(islice(combinations(range(90), 30), 10))


def test_rules_of_long_itemsets_need_not_all_their_subsets(con):
    create_sales(con, [range(70), range(70), range(1, 70), []])
    found = mine(con, "association_rules", min_count=1, min_size=70)
    assert sorted(row["antecedent_count"] for row in found) == [2] * 69 + [3]


def test_a_lift_that_no_consequent_can_reach(con):
    create_sales(con, [range(60)] * 3 + [[]])
    assert mine(con, "association_rules", min_count=1, min_lift=2) == []


@needs_shared_data
@pytest.mark.parametrize(
    ("data", "options", "rows"),
    [
        ("chess", {"top": 10, "min_lift": 2}, 10),
        ("connect", {"top": 10, "min_lift": 1.2}, 10),
        ("chess", {"min_count": 500, "min_lift": 3}, None),
    ],
)
def test_rules_with_a_rare_lift(con, data, options, rows):
    con.execute(f"CREATE TABLE sales AS {fimi_rows(DEFAULT_DATA, data)}")
    con.execute(f"CREATE TABLE found AS {call('association_rules', **options)}")
    assert rows is None or scalar(con, "SELECT count(*) FROM found") == rows
    con.execute("CREATE TABLE few AS FROM found ORDER BY hash(antecedent) LIMIT 1000")
    assert fetch(con, "FROM few EXCEPT FROM score_rules(few, sales, basket, item)") == []
    assert scalar(con, "SELECT min(lift) FROM found") >= options["min_lift"]


@needs_shared_data
def test_the_best_long_itemsets_of_a_click_stream(con):
    con.execute(f"CREATE TABLE sales AS {fimi_rows(DEFAULT_DATA, 'BMS-WebView-1')}")
    found, (closed,) = mine(con, top=10, min_size=30), mine(con, "closed_itemsets", top=1, min_size=30)
    assert len(found) == 10
    assert found[0]["count"] == closed["count"]


def test_advice_leaves_out_the_options_that_are_set(con):
    create_sales(con, [range(12)] * 2 + [range(3)])
    message = refusal(con, call("frequent_itemsets", min_count=1, max_size=4, max_results=20), "top := ")
    assert "max_size" not in message
    assert len(mine(con, min_count=suggested_min_count(message), max_size=4)) == 7
    assert "top" not in refusal(con, call("frequent_itemsets", top=50, max_results=20), "max_size := ")
