"""`support_profile` and `sqlmine_last_run`: how to pick a threshold, and what a run did."""

import naive
import pytest
from support import call, create_sales, fetch, mine, random_baskets, refusal, scalar

import sqlmine


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "closed"},
        {"kind": "maximal"},
        {"kind": "nonderivable"},
        {"max_size": 2},
        {"kind": "closed", "max_size": 3},
    ],
    ids=str,
)
def test_the_profile_gives_the_rows_that_each_threshold_would(con, options):
    baskets = random_baskets(1, 210, 7)
    create_sales(con, baskets)
    profile = mine(con, "support_profile", **options)
    assert list(profile[0]) == ["min_support", "min_count", "itemsets"]
    counts = [row["min_count"] for row in profile]
    assert len(counts) >= 3
    assert counts == sorted(set(counts), reverse=True)

    limits = dict(options)
    definition = getattr(naive, f"{limits.pop('kind', 'frequent')}_itemsets")
    for row in profile:
        assert naive.threshold(baskets, row["min_support"]) == row["min_count"], "the two thresholds differ"
        assert row["itemsets"] == len(definition(baskets, min_count=row["min_count"], **limits))


def test_the_profile_stops_before_an_explosion(con):
    create_sales(con, [*random_baskets(2, 500, 6), *[range(100, 180)] * 3])
    assert scalar(con, f"SELECT max(itemsets) FILTER (min_count > 3) {call('support_profile')}") > 6


def test_an_unknown_kind_gets_candidates(con):
    create_sales(con, "a")
    refusal(con, call("support_profile", kind="clsoed"), "kind", "closed")


def last_run(con):
    return {row["name"].replace(" ", "_"): row["value"] for row in fetch(con, "FROM sqlmine_last_run()")}


def test_last_run_describes_the_latest_query(con):
    for baskets, expected in [("a b*3; a c; c", (5, 3, 3, 1)), ("a*2", (2, 1, 1, 1))]:
        create_sales(con, baskets)
        mine(con, min_count=1)
        run = last_run(con)
        assert (run["baskets"], run["items"], run["distinct_baskets"], run["partitions"]) == expected
        assert run.keys() >= {"candidates", "passes", "seconds"}


def test_last_run_belongs_to_its_connection(con):
    create_sales(con, "a*2")
    mine(con, min_count=1)
    with sqlmine.connect() as other:
        assert not last_run(other).get("baskets")
        create_sales(other, "a*7")
        mine(other, min_count=1)
        assert (last_run(con)["baskets"], last_run(other)["baskets"]) == (2, 7)
