"""Rule measures against mlxtend and SciPy."""

import math
import random

import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules
from scipy import stats
from support import call, create_sales, create_table, distinct_items, fetch, random_baskets, scalar

COUNTS = "count, antecedent_count, consequent_count, baskets"
MEASURES = ["jaccard", "cosine", "kulczynski", "imbalance", "zhang", "certainty", "odds_ratio", "phi", "chi_squared"]


def test_mined_rules_agree_with_mlxtend(con):
    baskets = random_baskets(1, 128, 6)
    create_sales(con, baskets)
    rules = fetch(
        con,
        f"SELECT *, unnest(rule_measures({COUNTS})) {call('association_rules', min_count=4, max_consequent_size=5)}",
    )
    ours = {(frozenset(rule["antecedent"]), frozenset(rule["consequent"])): rule for rule in rules}

    one_hot = pd.DataFrame({item: [item in basket for basket in baskets] for item in distinct_items(baskets)})
    theirs = association_rules(apriori(one_hot, 3.5 / 128, use_colnames=True), len(baskets), min_threshold=0)
    theirs = theirs.rename(columns={"zhangs_metric": "zhang"}).to_dict("records")
    assert len(ours) == len(theirs) > 100
    for rule in theirs:
        for name in [
            "support",
            "confidence",
            "lift",
            "leverage",
            "conviction",
            "jaccard",
            "kulczynski",
            "zhang",
            "certainty",
        ]:
            assert ours[rule["antecedents"], rule["consequents"]][name] == pytest.approx(rule[name]), name


def with_tables(con, tables, expression):
    """Evaluate `expression` on 2x2 tables: both sides, the antecedent alone, the consequent alone, neither."""
    counts = [(both, both + left, both + right, both + left + right + neither) for both, left, right, neither in tables]
    create_table(con, "counts", dict(zip(COUNTS.split(", "), zip(*counts, strict=True), strict=True)))
    return [row["value"] for row in fetch(con, f"SELECT {expression} AS value FROM counts")]


def random_tables(largest):
    rng = random.Random(largest)
    return [[rng.randint(1, largest) for _ in range(4)] for _ in range(25)]


@pytest.mark.parametrize("largest", [5, 1000, 10**9])
def test_measures_of_a_table(con, largest):
    tables = random_tables(largest)
    for (both, left, right, neither), found in zip(
        tables, with_tables(con, tables, f"rule_measures({COUNTS})"), strict=True
    ):
        table = [[both, left], [right, neither]]
        assert list(found) == MEASURES
        assert found["chi_squared"] == pytest.approx(
            stats.chi2_contingency(table, correction=False).statistic, rel=1e-6, abs=1e-9
        )
        assert found["odds_ratio"] == pytest.approx(stats.contingency.odds_ratio(table, kind="sample").statistic)
        phi = math.copysign(stats.contingency.association(table), both * neither - left * right)
        assert found["phi"] == pytest.approx(phi, rel=1e-6, abs=1e-7)
        assert found["cosine"] == pytest.approx(both / math.sqrt((both + left) * (both + right)))
        assert found["imbalance"] == pytest.approx(abs(left - right) / (both + left + right))


def test_integer_arguments_do_not_overflow(con):
    assert scalar(con, "SELECT rule_measures(1000000000, 1000000000, 1000000000, 2000000000).phi") == pytest.approx(1)


def test_undefined_measures_are_null(con):
    assert scalar(con, "SELECT rule_measures(0, 0, 0, 10)") == dict.fromkeys(MEASURES)


@pytest.mark.parametrize(
    "tables",
    [
        random_tables(5),
        random_tables(300),
        [[0, 3, 4, 5], [3, 0, 0, 5], [3, 4, 0, 0], [0, 0, 0, 9], [1, 0, 0, 0]],
        [[30, 970, 970, 998_030], [10_100, 89_900, 89_900, 810_100], [9_900, 90_100, 90_100, 809_900]],
    ],
    ids=["small", "medium", "empty cells", "a million baskets"],
)
def test_fisher_p(con, tables):
    expected = [stats.fisher_exact([table[:2], table[2:]], alternative="greater").pvalue for table in tables]
    assert with_tables(con, tables, f"fisher_p({COUNTS})") == pytest.approx(expected, rel=1e-6, abs=0)


def test_null_counts_give_null(con):
    assert scalar(con, "SELECT fisher_p(NULL, 5, 5, 10)") is None
    assert scalar(con, "SELECT rule_measures(NULL, 5, 5, 10).jaccard") is None


def test_p_values_too_small_for_a_double_are_ranked_by_their_logarithm(con):
    for count in (300, 900):
        found = con.execute(f"SELECT fisher_log_p({count}, 1000, 1000, 100000)").fetchall()[0][0]
        ways = sum(math.comb(1000, both) * math.comb(99000, 1000 - both) for both in range(count, 1001))
        assert found == pytest.approx(math.log(ways) - math.log(math.comb(100000, 1000)), rel=1e-9)
