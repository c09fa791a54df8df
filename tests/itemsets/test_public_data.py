"""Answers that other miners have given on public data."""

import pytest
from support import call, fetch, needs_shared_data, scalar

from benchmarks.datasets import DEFAULT_DATA, business_rows, digest_query, fimi_rows, read_workloads

pytestmark = needs_shared_data
WORKLOADS = read_workloads(DEFAULT_DATA) if DEFAULT_DATA.is_dir() else []


@pytest.mark.parametrize("workload", WORKLOADS, ids=[workload.name for workload in WORKLOADS])
def test_workload(con, workload):
    con.execute(f"CREATE TABLE sales AS {fimi_rows(DEFAULT_DATA, workload.data)}")
    itemsets = call(f"{workload.kind}_itemsets", min_count=workload.min_count)
    assert con.execute(digest_query(f"({itemsets})")).fetchall() == [workload.digest]


@pytest.fixture
def groceries(con):
    con.execute(f"CREATE TABLE sales AS {business_rows(DEFAULT_DATA, 'groceries.parquet')}")
    return con


@pytest.mark.parametrize(
    ("support", "confidence", "with_one_consequent", "with_any"),
    [(0.001, 0.5, 5668, 5829), (0.001, 0.8, 410, 413), (0.006, 0.25, 463, 467), (0.01, 0.5, 15, 15)],
)
def test_groceries_has_the_rules_of_arules(groceries, support, confidence, with_one_consequent, with_any):
    def n_rules(**options):
        query = call("association_rules", min_support=support, min_confidence=confidence, **options)
        return scalar(groceries, f"SELECT count(*) {query}")

    assert (n_rules(), n_rules(max_consequent_size=100)) == (with_one_consequent, with_any)


def test_groceries_rule_of_highest_lift(groceries):
    query = call("association_rules", min_support=0.001, min_confidence=0.5)
    (rule,) = fetch(groceries, f"{query} ORDER BY lift DESC LIMIT 1")
    assert (rule["antecedent"], rule["consequent"]) == (("Instant food products", "soda"), ("hamburger meat",))
    assert rule["lift"] == pytest.approx(18.99565, abs=1e-5)


@pytest.mark.parametrize(("kind", "n_rows"), [("frequent", 13_492), ("closed", 13_464), ("maximal", 7794)])
def test_groceries_itemsets(groceries, kind, n_rows):
    assert scalar(groceries, f"SELECT count(*) {call(f'{kind}_itemsets', min_support=0.001)}") == n_rows
