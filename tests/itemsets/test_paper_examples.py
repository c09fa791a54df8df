"""The worked examples of Mao and Liu (Dfis, Dfisp) and of Calders and Goethals (dfNDI)."""

import pytest
from support import (
    DFIS_EXAMPLE,
    DFNDI_EXAMPLE,
    DFNDI_SUMMARY,
    bounds_of,
    create_sales,
    mine,
    mined_counts,
    parse_counts,
)


def test_dfis_example(con):
    create_sales(con, DFIS_EXAMPLE)
    assert mined_counts(con, "maximal_itemsets", min_count=2) == parse_counts("A+B+C+D:2 B+C+E:2")


@pytest.mark.parametrize("partitions", [1, 2, 4])
def test_dfisp_tries_the_subsets_of_a_failed_local_maximum(con, partitions):
    create_sales(con, "A B C*2; A B D*2")
    assert mined_counts(con, "maximal_itemsets", min_count=4, partitions=partitions) == parse_counts("A+B:4")


def test_dfndi_example(con):
    create_sales(con, DFNDI_EXAMPLE)
    summary = mine(con, "nonderivable_itemsets", min_count=2)
    assert bounds_of(summary) == DFNDI_SUMMARY
    assert {(row["min_count"], row["summary_rows"]) for row in summary} == {(2, len(summary))}


def test_dfndi_example_has_three_derivable_itemsets(con):
    create_sales(con, DFNDI_EXAMPLE)
    frequent = mined_counts(con, min_count=2)
    derivable = {itemset: n for itemset, n in frequent.items() if "".join(itemset) not in DFNDI_SUMMARY}
    assert derivable == parse_counts("a+b+e:2 a+d+e:2 b+d+e:3")
