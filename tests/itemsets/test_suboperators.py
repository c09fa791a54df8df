"""The four operators on sets of itemsets of Mao and Liu."""

import random

import naive
import pytest
from support import create_table, fetch, scalar


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("sub_belongs(['A', 'B'], [['A', 'B', 'C', 'D'], ['A', 'D']])", True),
        ("sub_belongs(['B', 'C'], [['A', 'B'], ['C']])", False),
        ("sub_belongs([]::INT[], [[1]])", True),
        ("sub_belongs([]::INT[], []::INT[][])", False),
        ("sub_contains([[1, 2, 3]], [[2, 1], [3]])", True),
        ("sub_contains([[2, 1], [3]], [[1, 2, 3]])", False),
        ("sub_contains([[1]], []::INT[][])", True),
        ("sub_intersection([['b', 'a', 'c'], ['e']], [['d', 'c', 'b'], ['a']])", (("a",), ("b", "c"))),
        ("sub_intersection([[1]], [[2]])", ()),
        ("sub_union([[10, 9], [1]], [[9], [9, 10, 9], []])", ((1,), (9, 10))),
    ],
)
def test_examples(con, expression, expected):
    assert scalar(con, f"SELECT {expression}") == expected


def test_against_the_definitions(con):
    rng = random.Random(1)

    def itemset():
        return rng.choices(range(7, 13), k=rng.randint(0, 5))

    def sets():
        return [itemset() for _ in range(rng.randint(0, 4))]

    create_table(
        con, "cases", {name: [make() for _ in range(300)] for name, make in [("x", itemset), ("a", sets), ("b", sets)]}
    )
    results = "[sub_belongs(x, a), sub_contains(a, b)] AS tests, [sub_intersection(a, b), sub_union(a, b)] AS sets"
    for row in fetch(con, f"SELECT *, {results} FROM cases"):
        x, a, b = row["x"], row["a"], row["b"]
        assert row["tests"] == (naive.sub_belongs(x, a), naive.sub_contains(a, b)), row
        assert row["sets"] == (naive.sub_intersection(a, b), naive.sub_union(a, b)), row
