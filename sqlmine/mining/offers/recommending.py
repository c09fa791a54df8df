"""`recommend`: the items that each basket lacks, by its rules. A rule *offers* each item of its consequent."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from math import frexp

import numpy as np
import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.kernels.offers.recommending import ScoredOffers, Tally, fill_offers, offer_by_score
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.itemsets import key_ranks, list_ranks, places_in_groups, same_size_lists, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.containment import first_offers, keyed_by_rarest
from sqlmine.mining.matching.scanning import Scan, gathered, repeated, scanned
from sqlmine.mining.runtime.arrays import (
    Array,
    from_lists,
    owners,
    pair,
    run_starts,
    starts_of,
    table_of,
    take,
    to_arrow,
    to_numpy,
    unpair,
    whole,
    writable,
)
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance

Offerer = Callable[[Baskets], Scan]  # its scan yields each basket's offers best first

_STEP_OFFERS = 1 << 18  # the most that one call of a kernel writes, unless one basket wants more
_RANGE_BLOCKS = 64
_SUM_BITS = 61


def recommend(
    partitions: Partitions, rules: pa.Table, top: int, rank_by: str, fill: bool, allowance: Allowance
) -> pa.Table:
    top = min(top, partitions.n_items + 1)
    if rank_by == "score":
        offers = _offers(_with_finite_scores(rules), "score", "confidence", "lift")
        offerer: Offerer = partial(_by_score, *_by_antecedent(offers), top)
    else:
        offers = _offers(rules, "confidence", "lift")
        offerer = partial(first_offers, whole(offers["antecedent"]), _items_of(offers), top)
    offers = offers.drop_columns("score")
    if fill:
        fillers = _commonest_items(partitions)
        offerer = partial(_filled, offerer, _items_of(offers), _items_of(fillers), top)
        offers = pa.concat_tables([offers, fillers]).combine_chunks()
    numbers, baskets = unpair(gathered(partitions, "recommending", allowance, _recommend, offerer))
    baskets, order = unpair(np.sort(pair(baskets, np.arange(len(baskets)))))
    rows = repeated(offers, numbers[order], partitions.control, allowance).append_column("group", to_arrow(baskets))
    return rows.append_column("rank", to_arrow(places_in_groups(baskets).astype(np.int32) + 1))


def _recommend(baskets: Baskets, offerer: Offerer, control: Control, allowance: Allowance) -> Array:
    return scanned(baskets, offerer(baskets), _RANGE_BLOCKS, control, copy(allowance))


def _offers(rules: pa.Table, *measures: str) -> pa.Table:
    """Best first: by these measures, NULL last, and then by item and antecedent."""
    offsets, items = from_lists(rules["consequent"])
    offers = take(rules.drop_columns("consequent"), owners(offsets))
    antecedents = list_ranks(rules["antecedent"])[owners(offsets)]
    falling = (-to_numpy(offers[name].fill_null(float("-inf"))) for name in measures)
    ranks = key_ranks(*(np.unique(values, return_inverse=True)[1] for values in falling), items, antecedents)
    order = unpair(np.sort(pair(ranks, np.arange(len(ranks)))))[1]
    return take(offers, order).append_column("consequent", same_size_lists(items[order, None]))


def _items_of(offers: pa.Table) -> Array:
    return from_lists(offers["consequent"])[1]


def _with_finite_scores(rules: pa.Table) -> pa.Table:
    """A NULL score adds nothing to a sum."""
    if len(rules) and rules["score"].null_count == len(rules):
        raise InputError(
            "rank_by := 'score' needs rules with numbers in a column named score: "
            "use those of also_bought, or add one, as in SELECT *, confidence AS score."
        )
    scores = rules["score"].fill_null(0.0)
    if not np.isfinite(to_numpy(scores)).all():
        raise InputError("A rule's score is infinite or NaN, so it cannot be summed: cap it, as in least(score, 100).")
    return rules.set_column(rules.column_names.index("score"), "score", scores)


def _by_antecedent(offers: pa.Table) -> tuple[pa.Array, tuple[Array, ...]]:
    """Return the distinct antecedents, and the last fields of `ScoredOffers`. Of repeats, the best offer is kept."""
    antecedents, items = list_ranks(offers["antecedent"]), _items_of(offers)
    _, numbers = np.unique(pair(antecedents, items), return_index=True)
    firsts = run_starts(antecedents[numbers])
    scores = _in_fixed_point(to_numpy(offers["score"])[numbers], items[numbers])
    own = np.append(firsts, len(numbers)), items[numbers], scores, numbers.astype(np.int32)
    return take(whole(offers["antecedent"]), numbers[firsts]), own


def _in_fixed_point(scores: Array, items: Array) -> Array:
    """Scale by the largest power of two at which no item's sum can overflow."""
    scores = np.ldexp(scores, -frexp(np.abs(scores).max(initial=0))[1])
    largest_sum = np.bincount(items, np.abs(scores)).max(initial=0)
    return np.rint(np.ldexp(scores, _SUM_BITS - frexp(largest_sum)[1])).astype(np.int64)


def _steps(first: int, end: int, top: int) -> tuple[int, Array]:
    """How many baskets one call of a kernel may serve, and room for their offers."""
    step = min(_STEP_OFFERS // top + 1, end - first)
    return step, np.empty(step * top, np.int64)


def _by_score(antecedents: pa.Array, own: tuple[Array, ...], top: int, baskets: Baskets) -> Scan:
    (filed, keys), empty = keyed_by_rarest(antecedents, baskets), np.flatnonzero(sizes_of(antecedents) == 0)
    keyed = starts_of(np.append(len(empty), np.bincount(keys, minlength=baskets.n_items)))
    offers = ScoredOffers._make(map(writable, [np.append(empty, filed), keyed, *from_lists(antecedents), *own]))

    def scan(first: int, end: int) -> Iterator[Array]:
        by_item = np.zeros((5, baskets.n_items), np.int32)
        tally, (step, out) = Tally._make([*by_item, np.empty(baskets.n_items, np.int64)]), _steps(first, end, top)
        while first < end:
            own = baskets.offsets, baskets.items, first, min(first + step, end)
            first, written = offer_by_score(offers, tally, top, *own, out)
            yield out[:written]

    return scan


def _count_items(baskets: Baskets) -> tuple[Array, int]:
    return np.bincount(baskets.items, minlength=baskets.n_items), len(baskets)


def _commonest_items(partitions: Partitions) -> pa.Table:
    """Each item of the baskets as an offer from the empty antecedent, commonest first."""
    counts, baskets = np.zeros(partitions.n_items, np.int64), 0
    for own_counts, own_baskets in partitions.map("counting items", _count_items):
        counts, baskets = counts + own_counts, baskets + own_baskets
    items = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return table_of(
        antecedent=same_size_lists(np.empty((len(items), 0))),
        confidence=counts[items] / max(baskets, 1),
        lift=np.ones(len(items)),
        consequent=same_size_lists(items[:, None]),
    )


def _filled(offerer: Offerer, items: Array, commonest: Array, top: int, baskets: Baskets) -> Scan:
    """The offers of `commonest` are numbered after those of `items`."""
    by_rules = offerer(baskets)

    def scan(first: int, end: int) -> Iterator[Array]:
        found = []
        for keys in by_rules(first, end):
            numbers, served = unpair(keys)
            found.append(pair(served, items[numbers]))
            yield keys
        made, taken_by = np.sort(np.concatenate(found)), np.zeros(baskets.n_items, np.int32)
        step, out = _steps(first, end, top)
        for start in range(first, end, step):
            own = baskets.offsets, baskets.items, start, min(start + step, end)
            later = made[np.searchsorted(made, start << 32) :]
            yield out[: fill_offers(later, commonest, len(items), top, *own, taken_by, out)]

    return scan
