"""Small stores whose findings can be told by hand, and what is refused."""

import math
import random

import pytest
from findings_support import FUNCTIONS, create_store, found, query, store_table
from naive_findings import Basket
from support import as_rows, fetch, parse_baskets, refusal

import sqlmine


def baskets_of(text, **labels):
    return [Basket(frozenset(items), **labels) for items in parse_baskets(text)]


def itemsets(rows):
    return ["".join(row["itemset"]) for row in rows]


def test_an_association_by_hand(con):
    create_store(con, baskets_of("a b*30; a c*10; c d*30; d e*30"))
    assert found(con, "strongest_associations", top=1, containing=["a"]) == [
        {
            "itemset": ("a", "b"),
            "size": 2,
            "count": 30,
            "support": 0.3,
            "expected": 12,
            "adjusted_lift": 2.5,
            "surprise": pytest.approx(30 * math.log(2.5)),
            "customers": 30,
            "antecedent": ("b",),
            "consequent": ("a",),
            "confidence": 1,
            "lift": 2.5,
        }
    ]


def test_a_contrast_by_hand(con):
    known = baskets_of("a*20; b*5", target=True) + baskets_of("b*75", target=False)
    create_store(con, known + baskets_of("a*500; c", target=None))
    assert found(con, "contrast_itemsets") == [
        {
            "itemset": ("a",),
            "size": 1,
            "count": 20,
            "target_count": 20,
            "target_rate": 1,
            "base_rate": 0.25,
            "expected": 5,
            "adjusted_lift": 4,
            "surprise": pytest.approx(20 * math.log(4)),
            "customers": 20,
        }
    ]


def test_large_baskets_explain_nothing(con):
    create_store(con, baskets_of("a b c d*100; e*900; a*200; b*200; c*200; d*200"))
    assert found(con, "strongest_associations") == []
    assert len(found(con, "strongest_associations", adjust_for_size=False, max_size=2)) == 6


def test_one_customers_habit_is_no_finding(con):
    create_store(con, baskets_of("a b*30", customer=1) + baskets_of("c d*30; e f*600"))
    assert {"ab", "cd"} <= set(itemsets(found(con, "strongest_associations")))
    assert "ab" not in itemsets(rows := found(con, "strongest_associations", customer=True))
    assert "cd" in itemsets(rows)


def test_adjusting_removes_what_the_segment_explains(con):
    create_store(con, baskets_of("a b*50", segment=1, target=True) + baskets_of("c d*50", target=False))
    for function in FUNCTIONS:
        assert found(con, function)
        assert found(con, function, adjust_for=True) == []


def test_excluding_changes_no_other_row(con):
    create_store(con, baskets_of("a b*30; a b m*30; c d m*40; m*50; c d*20; e f*90; e f g*90"))
    everything = found(con, "strongest_associations", min_surprise=0)
    without_m = [row for row in everything if "m" not in row["itemset"]]
    assert found(con, "strongest_associations", min_surprise=0, excluding=["m"]) == without_m != everything


def test_equal_surprises_rank_by_itemset(con):
    create_store(con, baskets_of("y z*20; a x*20; b c*20; a1 b1*20"))
    assert itemsets(found(con, "strongest_associations", top=3)) == ["ax", "a1b1", "bc"]


def test_a_finding_may_need_many_items(con):
    """The last item is there when an even number of the others are, so no smaller itemset shows anything."""
    subsets = [[item for item in range(5) if bits >> item & 1] for bits in range(32)]
    create_store(con, [Basket(frozenset(items + [5] * (len(items) % 2))) for items in subsets] * 40)
    rows = found(con, "strongest_associations", max_size=10**9, adjust_for_size=False)
    assert [(row["itemset"], row["adjusted_lift"]) for row in rows] == [((0, 1, 2, 3, 4, 5), 2)]
    assert found(con, "strongest_associations", min_size=6, adjust_for_size=False) == rows


@pytest.mark.parametrize("function", FUNCTIONS)
def test_noise_seldom_gives_a_finding(con, function):
    false_alarms = 0
    for seed in range(20):
        rng = random.Random(seed)
        sizes = rng.choices([1, 1, 1, 2, 4, 30], k=600)
        items = [frozenset(rng.choices(range(40), [1 / rank for rank in range(1, 41)], k=size)) for size in sizes]
        create_store(con, [Basket(own, target=rng.random() < len(own) / 20) for own in items])
        false_alarms += bool(found(con, function))
    assert false_alarms <= 1
    assert found(con, function, adjust_for_size=False)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("change", ["DELETE FROM sales", "UPDATE sales SET item = NULL"])
@pytest.mark.parametrize("options", [{}, {"per": True, "customer": True, "different": True, "partitions": 2}])
def test_no_items_give_no_rows(con, function, change, options):
    create_store(con, baskets_of("a b*9; c*9"))
    con.execute(change)
    assert found(con, function, min_surprise=0, **options) == []


def test_a_target_may_be_ones_and_zeros_or_unknown_throughout(con):
    create_store(con, baskets_of("a*20", target=True) + baskets_of("b*80", target=False) + baskets_of("c", target=None))
    wanted = found(con, "contrast_itemsets")
    for kind in ("TINYINT", "BIGINT", "HUGEINT", "UHUGEINT", "DOUBLE", "DECIMAL(4, 1)"):
        assert fetch(con, f"FROM contrast_itemsets(sales, basket, item, target::{kind})") == wanted != []
    assert fetch(con, "FROM contrast_itemsets(sales, basket, item, nullif(target, target))") == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", ["target"]),
        (", target := item", ["target must be true or false", "comparison"]),
        (", target := [target]", ["target must be true or false", r"BOOLEAN\[\]"]),
        (", target := basket", ["target must be true or false", "comparison"]),
        (", target := item = 'a'", ["target", "basket 0", "disagree"]),
        (", target, customer := item", ["customer", "basket 0", "disagree"]),
        (", target, adjust_for := nullif(item = 'a', true)", ["adjust_for", "basket 0", "disagree"]),
        (", target, different := basket", ["different", "item a", "disagree"]),
        (", target, min_surprise := -1", ["min_surprise", "from 0 up"]),
        (", target, top := 0", ["top", "from 1 up"]),
        (", target, adjust_for_size := 'perhaps'", ["adjust_for_size", "true or false"]),
        (", target, min_surprise := 0, max_results := 2", ["max_results, 2", "lower top"]),
    ],
)
def test_refusals_name_the_cause(con, arguments, words):
    create_store(con, baskets_of("a b; a; c"))
    refusal(con, f"FROM contrast_itemsets(sales, basket, item{arguments})", *words)


def test_an_itemset_with_too_many_subsets_is_refused(con):
    create_store(con, [Basket(frozenset(range(40)))])
    refusal(con, query("contrast_itemsets", min_size=40, min_surprise=0), "40 items", "at most 20")


def test_the_python_twins_take_the_same_options(con):
    baskets = baskets_of("a b*30", target=True, segment=1) + baskets_of("c d*40; a d*9", target=False, segment=1)
    create_store(con, baskets)
    table, options = store_table(baskets), {"top": 2, "adjust_for": ["segment", "region"], "con": con}
    associations = sqlmine.strongest_associations(table, "basket", "item", **options)
    assert as_rows(associations) == found(con, "strongest_associations", top=2) != []
    contrasts = sqlmine.contrast_itemsets(table, "basket", "item", "target", **options)
    assert as_rows(contrasts) == found(con, "contrast_itemsets", top=2) != []


def test_associations_serve_as_rules(con):
    create_store(con, baskets_of("a b*30; a c*10; c d*30; d e*30"))
    con.execute(f"CREATE TABLE best AS {query('strongest_associations')}")
    columns = "SELECT antecedent, consequent, count, confidence, lift"
    scored = fetch(con, f"{columns} FROM score_rules(best, sales, basket, item) ORDER BY ALL")
    assert scored == fetch(con, f"{columns} FROM best ORDER BY ALL") != []
