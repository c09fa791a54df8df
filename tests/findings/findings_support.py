"""Storing the naive twins' baskets as a table, and comparing both functions with those twins."""

import math
import random
from fractions import Fraction

import naive_findings
import pyarrow as pa
from support import create_table, fetch, literal

FUNCTIONS = ["strongest_associations", "contrast_itemsets"]
_COLUMN_OF = {"customer": "customer", "adjust_for": "segment", "different": "department", "per": "region"}


def store_table(baskets, departments=None):
    """Shuffled rows, some of them twice. An empty basket is a row without an item."""
    rng = random.Random(0)
    rows = [
        (number, item, (departments or {}).get(item), *basket[1:])
        for number, basket in enumerate(baskets)
        for item in sorted(basket.items) or [None]
        for _ in range(rng.choice([1, 1, 1, 2]))
    ]
    rng.shuffle(rows)
    number, text = pa.int64(), pa.string()
    types = {"basket": number, "item": None, "department": text, "customer": number, "segment": number}
    types |= {"target": pa.bool_(), "region": number}
    columns = zip(types.items(), zip(*rows, strict=True), strict=True)
    return pa.table({name: pa.array(values, kind) for (name, kind), values in columns})


def create_store(con, baskets, departments=None):
    create_table(con, "sales", store_table(baskets, departments))


def query(function, **options):
    """Options are as the twins take them: one that names a column is true, or for `different` a dict."""
    named = "".join(f", {name} := {_COLUMN_OF.get(name) or literal(value)}" for name, value in options.items())
    return f"FROM {function}(sales, basket, item{', target' * (function == 'contrast_itemsets')}{named})"


def found(con, function, **options):
    return fetch(con, query(function, **options))


def _is_close(ours, theirs):
    if isinstance(theirs, float | Fraction):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)
    return ours == theirs


def _assert_best_of(rows, everything, top):
    """Surprises that differ only by rounding may rank either way. All others, and exact ties, have one order."""
    assert len(rows) == len(everything[:top])
    assert rows == naive_findings.best_first(rows)
    by_itemset = {row["itemset"]: row for row in everything}
    for row, at_its_rank in zip(rows, everything, strict=False):
        wanted = by_itemset.pop(row["itemset"])
        assert list(row) == list(wanted)
        assert all(_is_close(row[column], wanted[column]) for column in wanted), (row, wanted)
        assert _is_close(row["surprise"], at_its_rank["surprise"]), (row, at_its_rank)
        assert row["surprise"] or wanted is at_its_rank


def assert_agrees_with_twin(rows, function, baskets, top=100, per=False, **options):
    twin = getattr(naive_findings, function)
    if not per:
        _assert_best_of(rows, twin(baskets, **options), top)
        return
    regions = sorted({basket.region for basket in baskets}, key=lambda region: (region is None, region))
    assert rows == sorted(rows, key=lambda row: regions.index(row["region"]))
    for region in regions:
        own = [dict(list(row.items())[1:]) for row in rows if row["region"] == region]
        _assert_best_of(own, twin([basket for basket in baskets if basket.region == region], **options), top)
