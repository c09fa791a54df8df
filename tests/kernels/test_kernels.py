"""The kernels on data large enough to take every path: wide covers, weights, compaction, deep projections."""

import os
import random
import sys
from collections import Counter
from itertools import product

import naive
import numpy as np
import pyarrow as pa
import pytest
from support import (
    MINING_FUNCTIONS,
    assert_matches_definition,
    create_sales,
    fetch,
    in_subprocess,
    mine,
    random_baskets,
)

import sqlmine
from benchmarks.variants import Variant
from sqlmine.kernels.data.interner import hash_integers
from sqlmine.kernels.data.sis import RUN
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Selection, take_census
from sqlmine.mining.data.interner import Interner, hashes_of
from sqlmine.mining.data.itemsets import list_ranks
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets import miner
from sqlmine.mining.itemsets.condensed import CLOSED, MAXIMAL
from sqlmine.mining.itemsets.frequent import FREQUENT
from sqlmine.mining.itemsets.kind import gathering_all
from sqlmine.mining.ndi.dfndi import Nonderivable
from sqlmine.mining.runtime.arrays import to_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.search import sis
from sqlmine.mining.search.request import Request


def matrix_of(seed, baskets, chances, repeats=1):
    rng = np.random.default_rng(seed)
    matrix = rng.random((baskets, len(chances))) < chances
    return np.repeat(matrix, rng.integers(1, repeats + 1, baskets), axis=0)


# A boolean matrix of baskets by items, and a threshold.
SHAPES = {
    "dense and wide": (matrix_of(1, 6000, np.linspace(0.7, 0.95, 16)), 900),
    "heavily repeated": (matrix_of(2, 700, np.linspace(0.5, 0.9, 15), repeats=90), 2000),
    "covers that thin out": (matrix_of(3, 30_000, np.r_[np.full(70, 0.05), np.full(8, 0.3)]), 9),
    "sparse, with long baskets": (
        np.r_[matrix_of(4, 3000, np.full(600, 0.006)), matrix_of(5, 9, np.full(600, 0.2))],
        4,
    ),
}


def partitions_of(matrix, threads=3):
    offsets, items = np.r_[0, np.cumsum(matrix.sum(axis=1))], np.nonzero(matrix)[1].astype(np.int32)
    baskets = Baskets(offsets, items, np.ones(len(matrix), np.int32), np.array([0, len(matrix)]), matrix.shape[1])
    partitions = Partitions.holding(baskets, Control(threads))
    return partitions, take_census(partitions, Selection())


def frequent_by_bitsets(matrix, min_count):
    """Eclat on Python's integers: obvious, and quick enough for tens of thousands of baskets."""
    found = {}

    def grow(itemset, covers):
        covers = [(item, cover) for item, cover in covers if cover.bit_count() >= min_count]
        for at, (item, cover) in enumerate(covers):
            found[(*itemset, item)] = cover.bit_count()
            grow((*itemset, item), [(other, cover & others) for other, others in covers[at + 1 :]])

    grow((), [(item, int.from_bytes(np.packbits(column).tobytes())) for item, column in enumerate(matrix.T)])
    return found


def rows_of(table):
    columns = [table[name].to_pylist() for name in table.column_names[2:]]
    return sorted(zip(map(tuple, table["itemset"].to_pylist()), *columns, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_frequent_closed_and_maximal(shape):
    matrix, min_count = SHAPES[shape]
    counts = frequent_by_bitsets(matrix, min_count)
    extended = [(subset, count) for itemset, count in counts.items() for subset in naive.one_smaller(itemset)]
    expected = {
        FREQUENT: counts.items(),
        CLOSED: counts.items() - set(extended),
        MAXIMAL: [(itemset, counts[itemset]) for itemset in counts.keys() - dict(extended).keys()],
    }
    partitions, census = partitions_of(matrix)
    for kind, rows in expected.items():
        assert rows_of(miner.mine(kind, partitions, census, Request(np.array([min_count])))) == sorted(rows), kind
    assert partitions.control.facts["compactions"] or shape.startswith("sparse")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("depth", [2, 3, 100])
def test_every_variant_of_dfndi_agrees_with_level_wise_ndi(shape, depth):
    matrix, min_count = SHAPES[shape]
    partitions, census = partitions_of(matrix)
    request, kind = Request(np.array([min_count])), Nonderivable(depth)
    expected = rows_of(kind.out_of_core(partitions, census, request, gathering_all(kind, partitions.control)))
    assert len(expected) > 800
    for switches in product([True, False], repeat=3):
        assert rows_of(miner.mine(Variant(depth, *switches), partitions, census, request)) == expected, switches


def test_a_full_trie_is_replaced_by_a_larger_one(monkeypatch):
    partitions, census = partitions_of(SHAPES["dense and wide"][0])
    request = Request(np.array([2500]))
    expected = miner.mine(Nonderivable(), partitions, census, request)
    monkeypatch.setattr("sqlmine.mining.ndi.dfndi._FIRST_TRIE", 4)
    assert miner.mine(Nonderivable(), partitions, census, request) == expected


@pytest.mark.parametrize(
    "make_key", [lambda n: n * 16, lambda n: n - 2**63, lambda n: b"\0" * (n % 19) + bytes(n // 19)]
)
def test_interning_numbers_keys_by_first_appearance(make_key):
    rng, interner, ids = random.Random(1), Interner(), {None: -1}
    for _ in range(3):
        keys = [make_key(rng.randrange(9000)) if rng.random() < 0.99 else None for _ in range(6000)]
        assert interner.ids(pa.array(keys)).tolist() == [ids.setdefault(key, len(ids) - 1) for key in keys]
    assert interner.keys().to_pylist() == list(ids)[1:]


def test_runs_of_texts_end_where_the_texts_differ():
    rng, ids = random.Random(2), {None: -1}
    stems = [b"x" * length for length in (0, 1, 62, 63, 64, 127, 128, 200)]
    texts = [None, *(stem + end for stem in stems for end in (b"", b"\0", b"x", b"y"))]
    keys = [key for _ in range(3000) for key in [rng.choice(texts)] * rng.randrange(1, 4)]
    assert Interner().ids(pa.array(keys)).tolist() == [ids.setdefault(key, len(ids) - 1) for key in keys]
    hashes = set(zip(keys, hashes_of(pa.array(keys)).tolist(), strict=True))
    assert len(hashes) == len(ids) == len({digest for _, digest in hashes}) + 1  # NULL hashes as the empty text


def baskets_of(lists, weights, n_items):
    offsets, items = np.cumsum([0, *map(len, lists)]), np.array([item for own in lists for item in own], np.int32)
    return Baskets(offsets, items, np.array(weights, np.int32), np.array([0, len(lists)]), n_items)


def weighted_sets(baskets):
    found = Counter()
    for items, weight in zip(np.split(baskets.items, baskets.offsets[1:-1]), baskets.weights.tolist(), strict=True):
        found[frozenset(items.tolist())] += weight
    return found


def test_the_join_across_runs_of_baskets():
    rng, lengths = random.Random(3), [0, 1, 2, 3] * 300 + [RUN - 1, RUN, RUN + 1, 2 * RUN, 2 * RUN + 5] * 3
    lists = [rng.sample(range(max(length, 6)), length) for length in rng.sample(lengths, len(lengths))]
    weights, is_kept = [rng.choice([0, 1, 1, 1, 7]) for _ in lists], np.arange(3 * RUN) % 3 > 0
    expected = Counter()
    for items, weight in zip(lists, weights, strict=True):
        expected[frozenset(item for item in items if is_kept[item])] += weight
    del expected[frozenset()]
    joined = sis.join_on(baskets_of(lists, weights, 3 * RUN), is_kept)
    assert weighted_sets(joined) == +expected
    assert len(joined) == len(+expected)


@pytest.mark.parametrize(("copies", "rows"), [(1, 20_100), (2, 20_000)])
def test_many_baskets_are_merged_only_if_many_are_equal(monkeypatch, copies, rows):
    monkeypatch.setattr(sis, "SMALL_BYTES", 0)
    lists = [[number % 100, 100 + number // 100] for number in range(20_000)]
    baskets = baskets_of(lists * copies + lists[:100], [1] * (20_000 * copies + 100), 300)
    joined = sis.join_on(baskets, np.ones(300, bool))
    assert len(joined) == rows
    assert weighted_sets(joined) == weighted_sets(baskets)


def test_batches_of_any_widths_join_into_the_same_baskets():
    parts = [([[1, 2], []], [1, 2]), ([], []), ([[70_000], list(range(300))], [2**31 - 1, 256])]
    batches = [baskets_of(*part, 70_001).to_batch() for part in parts]
    together = Baskets.from_batches(batches, 1, 70_001)
    assert together.items.tolist() == [1, 2, 70_000, *range(300)]
    assert (together.offsets.tolist(), together.weights.tolist()) == ([0, 2, 2, 3, 303], [1, 2, 2**31 - 1, 256])
    assert Baskets.from_batches(batches[:1], 1, 9, np.array([8, 7, 6], np.int32)).items.tolist() == [7, 6]


def test_lists_rank_as_they_compare():
    rng = random.Random(1)
    lists = [sorted(rng.sample([-(2**31), -1, 0, 5, 7, 2**31 - 1], rng.randrange(5))) for _ in range(300)]
    column = to_lists(np.cumsum([0, *map(len, lists)]), np.array([item for items in lists for item in items]))
    assert list_ranks(column).tolist() == [sorted(lists).index(items) for items in lists]


def run_every_kernel():
    for shape in SHAPES:
        test_frequent_closed_and_maximal(shape)
        test_every_variant_of_dfndi_agrees_with_level_wise_ndi(shape, 3)
    test_interning_numbers_keys_by_first_appearance(lambda n: bytes(n % 150) + b"%d" % n)
    test_runs_of_texts_end_where_the_texts_differ()
    test_the_join_across_runs_of_baskets()
    con, baskets = sqlmine.connect(), random_baskets(1, 600, 9)
    groups = ["north", "south", None] * 200
    create_sales(con, baskets, groups)
    for function in MINING_FUNCTIONS:
        assert assert_matches_definition(con, function, baskets, groups, min_count=5, partitions=2)
    options = {"top": 50, "max_consequent_size": 3, "prune_redundant": True, "min_size": 4}
    assert assert_matches_definition(con, "association_rules", baskets, **options)
    con.execute("CREATE TABLE summary AS FROM nonderivable_itemsets(sales, basket, item, min_count := 2)")
    con.execute("CREATE TABLE rules AS FROM association_rules(sales, basket, item, min_count := 20)")
    assert len(fetch(con, "FROM expand_itemsets(summary)")) == len(mine(con, min_count=2))
    assert len(fetch(con, "FROM matching_baskets(summary, sales, basket, item)")) > 600
    assert fetch(con, "FROM recommend(rules, sales, basket, item)")


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_with_bounds_checks_and_on_the_plainest_cpu(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    in_subprocess(run_every_kernel, timeout=600, env=os.environ | checked)


def test_a_kernel_lets_go_of_its_arguments():
    keys = np.arange(10)
    hash_integers(keys, np.empty(10, np.int64))
    references = sys.getrefcount(keys)
    hash_integers(keys, np.empty(10, np.int64))
    assert sys.getrefcount(keys) == references
