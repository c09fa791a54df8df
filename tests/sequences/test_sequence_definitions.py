"""Both functions against their definitions, on seeded random data and options, in memory and out of it."""

import random

import naive_sequences
import pytest
from sequence_support import FUNCTIONS, assert_matches_definition, create_visits, random_rows, rows_from, spelled
from support import scalar

from sqlmine.mining.runtime.control import Control
from sqlmine.mining.sequences import miner


def random_options(seed, function, rows):
    rng, items = random.Random(seed), [*sorted({item for _, _, item in rows} - {None}), 999]
    choices = {
        "min_size": rng.randint(1, 3),
        "max_size": rng.randint(3, 5),
        "max_gap": rng.choice([0, 1, 1, 2, 3]),
        "containing": rng.sample(items, rng.choice([1, 1, 2])),
        "excluding": rng.sample(items, 1),
        "top": rng.choice([1, 4, 15, 60]),
        "per": "region",
        "partitions": 3,
    }
    if function == "sequential_rules":
        choices |= {
            "min_confidence": rng.choice([0.25, 0.5, 1]),
            "min_lift": rng.choice([0.5, 1, 1.25]),
            "max_consequent_size": rng.randint(2, 3),
            "antecedent_in": rng.sample(items, 4),
            "consequent_in": rng.sample(items, 3),
        }
    options = {name: value for name, value in choices.items() if rng.random() < 0.3}
    thresholds = [{"min_count": rng.randint(1, 3)}, {"min_support": rng.choice([0.1, 0.25])}]
    return options | rng.choice(thresholds + [{}] * 3 * ("top" in options))


def compare_on_seeds(con, function, seeds):
    found = 0
    for seed in seeds:
        rows = random_rows(seed, most_rows=7)
        create_visits(con, rows)
        found += assert_matches_definition(con, function, rows, **random_options(seed, function, rows)) > 0
    assert found > len(seeds) / 2


def test_the_oracle_on_a_case_worked_by_hand():
    rows = rows_from("a - - a b; a b; ab - c")
    counts = {spelled(row["sequence"]): row["count"] for row in naive_sequences.frequent_sequences(rows, max_gap=1)}
    assert counts == {"a": 3, "b": 3, "a b": 2, "ab": 1, "c": 1}
    (rule,) = naive_sequences.sequential_rules(rows, min_count=2)
    assert (rule["antecedent"], rule["consequent"], rule["count"], 3 * rule["lift"]) == ((("a",),), ("b",), 2, 2)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_random_options(con, function):
    compare_on_seeds(con, function, range(50))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_random_options_level_by_level(con, function, monkeypatch):
    monkeypatch.setattr(Control, "input_bytes", 2000)
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    compare_on_seeds(con, function, range(100, 125))
    assert_matches_definition(con, function, random_rows(124, most_rows=7), min_count=2)
    assert scalar(con, "SELECT value FROM sqlmine_last_run() WHERE name = 'out of core'") == 1


SHAPES = {
    "histories of many cells": ({"customers": 40, "most_rows": 70, "times": 100, "items": 7}, 18, 3),
    "more than a word of columns": ({"customers": 12, "most_rows": 160, "times": 3, "items": 75}, 6, 3),
    "sparse, with bitmaps to compact": ({"customers": 400, "most_rows": 8, "times": 40, "items": 12}, 4, 5),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("gap", [{}, {"max_gap": 9}], ids=["no gap", "gap"])
def test_shapes_of_data(con, shape, gap):
    sizes, min_count, max_size = SHAPES[shape]
    create_visits(con, rows := random_rows(1, **sizes))
    assert (
        assert_matches_definition(con, "frequent_sequences", rows, min_count=min_count, max_size=max_size, **gap) > 50
    )


@pytest.mark.parametrize("min_size", [6, 8])
def test_a_min_size_far_above_the_first_items(con, min_size):
    create_visits(con, rows := random_rows(2, customers=5, most_rows=14, times=12, items=3))
    assert assert_matches_definition(con, "frequent_sequences", rows, min_count=1, min_size=min_size)
