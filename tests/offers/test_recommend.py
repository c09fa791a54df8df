"""`recommend` with `rank_by` and `fill`."""

import random

import naive_offers
import pytest
from support import (
    SALES,
    assert_same_rows,
    call,
    create_sales,
    create_table,
    distinct_items,
    mine,
    random_baskets,
    refusal,
)

from sqlmine.mining.offers import recommending

RULES = f"rules, {SALES}"


def create_rules(con, rng, items):
    """With repeats, ties, negative scores, an empty antecedent and an item that the data lacks."""
    rules = []
    for _ in range(80):
        both = rng.sample([*items, -1], rng.randint(2, 4))
        cut = rng.randint(rng.random() > 0.03, len(both) - 1)
        measures = {
            "confidence": rng.choice([0.25, 1.0]),
            "lift": rng.choice([1.0, 2.5]),
            "score": rng.randint(-2, 8) / 4,
        }
        rules.append({"antecedent": both[:cut], "consequent": both[cut:], **measures})
    rules += [rule | {"antecedent": rule["antecedent"][::-1], "score": 0.5} for rule in rules[:10]]
    create_table(con, "rules", {column: [rule[column] for rule in rules] for column in rules[0]})
    return rules


@pytest.mark.parametrize(("seed", "shape"), list(enumerate([(3, 8, 0.6), (64, 6, 0.8), (600, 40, 0.08)])), ids=str)
@pytest.mark.parametrize("options", [{"rank_by": "score"}, {"fill": True}, {"rank_by": "score", "fill": True}], ids=str)
def test_the_rows_are_those_of_the_definition(con, seed, shape, options, monkeypatch):
    monkeypatch.setattr(recommending, "_STEP_OFFERS", 500)
    rng, baskets = random.Random(seed), [*random_baskets(seed, *shape), []]
    create_sales(con, baskets)
    rules = create_rules(con, rng, distinct_items(baskets))
    for top in (10**12 if len(baskets) < 100 else 12, 2):
        rows = mine(con, "recommend", RULES, top=top, **options)
        assert_same_rows(rows, naive_offers.recommend(rules, baskets, top, **options))
    assert mine(con, "recommend", RULES, top=2, partitions=3, **options) == rows


@pytest.fixture
def shop(con):
    create_sales(con, "a b c")
    con.execute(
        """CREATE TABLE rules AS
           SELECT [a] AS antecedent, [c] AS consequent, confidence, 1 AS lift, score::DOUBLE AS score
           FROM (VALUES ('a', 'x', 0.1, 0.3), ('b', 'x', 0.1, 0.2), ('c', 'x', 0.1, 0.1),
                        ('a', 'y', 0.9, 0.1), ('b', 'y', 0.9, 0.2), ('c', 'y', 0.9, 0.3)
           ) AS _(a, c, confidence, score)"""
    )
    return con


def offered(con, **options):
    return [row["item"] for row in mine(con, "recommend", RULES, **options)]


@pytest.mark.parametrize("scale", [1, 1e-300, 1e308])
def test_a_sum_does_not_depend_on_the_order_or_the_size_of_its_terms(shop, scale):
    shop.execute(f"UPDATE rules SET score = score * {scale}")
    assert offered(shop, rank_by="score") == ["x", "y"]
    shop.execute("UPDATE rules SET score = NULL WHERE antecedent = ['c'] AND consequent = ['x']")
    assert offered(shop, rank_by="score") == ["y", "x"]


@pytest.mark.parametrize(
    "change", ["DROP score", "ALTER score TYPE VARCHAR USING 'high'", "ALTER score TYPE INT[] USING [1]"]
)
def test_only_rank_by_score_needs_a_score(shop, change):
    shop.execute(f"ALTER TABLE rules {change}")
    assert offered(shop) == ["y", "x"]
    refusal(shop, call("recommend", RULES, rank_by="score"), "column named score", "also_bought")


def test_mistakes_are_named(shop):
    refusal(shop, call("recommend", RULES, rank_by="scores"), "rank_by", "score")
    refusal(shop, call("recommend", RULES, fill="perhaps"), "fill", "true or false")
    refusal(shop, call("recommend", RULES, rank_by="score", max_results=1), "max_results")
    shop.execute("UPDATE rules SET score = 'inf'")
    refusal(shop, call("recommend", RULES, rank_by="score"), "infinite")


@pytest.mark.parametrize("rank_by", ["confidence", "score"])
def test_without_rules_fill_gives_the_best_sellers(shop, rank_by):
    shop.execute("DELETE FROM rules")
    create_sales(shop, "a b; b; b c; c")
    assert offered(shop, rank_by=rank_by, fill=True, top=1) == ["c", "c", "a", "b"]
    shop.execute("DELETE FROM sales")
    assert offered(shop, rank_by=rank_by, fill=True) == []
