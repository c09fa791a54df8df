"""A careless threshold gets advice, and takes neither the process nor the connection down."""

import resource

import pytest
from support import call, create_sales, in_subprocess, needs_shared_data, refusal, scalar, suggested_min_count

import sqlmine
from benchmarks.datasets import DEFAULT_DATA, fimi_rows

ADDRESS_SPACE = 6 * 2**30


def capped_connection():
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    # Every thread reserves address space, so the cap would otherwise depend on the machine.
    return sqlmine.connect(config={"memory_limit": "2GB", "threads": 2})


def refuse_and_follow_the_advice(data, min_count):
    con = capped_connection()
    if data:
        con.execute(f"CREATE TABLE sales AS {fimi_rows(DEFAULT_DATA, data)}")
    else:
        create_sales(con, [range(60)] * 2)
    for function in ("frequent_itemsets", "association_rules"):
        message = refusal(con, call(function, min_count=min_count), r"\btop\b", "max_size")
        suggested = suggested_min_count(message)
        assert suggested > min_count
        con.execute(f"CREATE TABLE found AS {call(function, min_count=suggested)}")
        assert scalar(con, "SELECT count(*) FROM found") > 0 or not data
        con.execute("DROP TABLE found")


@pytest.mark.parametrize(
    ("data", "min_count"),
    [
        pytest.param(None, 2, id="two baskets of 60 items"),
        pytest.param("journey", 5, marks=needs_shared_data),
        pytest.param("chess", 10, marks=needs_shared_data),
    ],
)
def test_a_runaway_query_is_refused_with_a_threshold_that_fits(data, min_count):
    in_subprocess(refuse_and_follow_the_advice, data, min_count)


def refuse_other_explosions():
    con = capped_connection()
    # Each basket lacks one item, so every itemset is closed and any 20 items are maximal at count 20.
    create_sales(con, [set(range(40)) - {missing} for missing in range(40)])
    refusal(con, call("closed_itemsets", min_count=1), "min_count")
    refusal(con, call("maximal_itemsets", min_count=20, max_results=100_000), "max_results")
    create_sales(con, [range(40)])  # one itemset of 40 items, but 2^40 ways to split it
    refusal(con, call("association_rules", min_count=1, min_size=40, max_consequent_size=39), "max_results|memory")
    # Past 2^31 list values and past 2^64 rows: a raised max_results lifts neither the memory limit nor a counter's.
    for n_items in (28, 70):
        create_sales(con, [range(n_items)])
        refusal(con, call("frequent_itemsets", min_count=1, max_results=2**62), "memory|max_results")
    con.execute("CREATE TABLE summary AS " + call("nonderivable_itemsets", min_count=1))
    refusal(con, call("expand_itemsets", "summary"), "memory|max_results")


def test_other_explosions_are_refused():
    in_subprocess(refuse_other_explosions)
