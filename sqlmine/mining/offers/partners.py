"""`also_bought`: the best partners of each item. docs/offers.md defines the score.

In memory, each antecedent's baskets are read through an index. Otherwise they are first copied into shards.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.offers.partners import Chosen, Index, Pairs, Scoring, choose_partners, count_pairs
from sqlmine.mining.data.baskets import Baskets, grouped
from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.itemsets import places_in_groups, same_size_lists
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.shards import item_shards
from sqlmine.mining.runtime.arrays import (
    Array,
    flags,
    owners,
    pair,
    table_of,
    take,
    to_numpy,
    unpair,
    writable,
)
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Sink, collect
from sqlmine.mining.runtime.searching import run_search

# How much of the count that chance would give is taken off. Taking all of it would ignore that an offer of a popular
# item is likelier to be taken up.
CHANCE_DISCOUNT = 0.5

_BATCH_PAIRS, _BATCH_ANTECEDENTS = 1 << 19, 1 << 14
_TASKS_PER_THREAD = 8


@dataclass(frozen=True)
class PartnerSettings:
    top: int
    min_count: int = 1
    excluding: tuple[int, ...] = ()
    antecedent_in: tuple[int, ...] | None = None
    consequent_in: tuple[int, ...] | None = None
    max_results: int | None = None

    def allows(self, side: tuple[int, ...] | None, n_items: int) -> Array:
        """By item: whether it may stand on a side that draws only on these items."""
        return (flags(self.excluding, n_items) == 0) & (side is None or flags(side, n_items) == 1)


class Ranking:
    """All that is needed to rank an antecedent's partners. Entries are numbered by group, and then by item."""

    def __init__(self, census: Census, settings: PartnerSettings, n_items: int) -> None:
        keys = pair(census.groups, census.items)
        order = np.argsort(keys)
        self.keys, self.settings, counts = keys[order], settings, census.counts[order]
        groups, items = unpair(self.keys)
        is_common = counts >= settings.min_count
        self.is_antecedent = settings.allows(settings.antecedent_in, n_items)[items] & is_common
        is_partner = settings.allows(settings.consequent_in, n_items)[items].astype(np.int32)
        discounts = CHANCE_DISCOUNT * counts / np.bincount(groups, counts)[groups]
        self.scoring = Scoring(counts, discounts, 1 / np.sqrt(counts), is_partner)

    def antecedents(self, items: Array, n_items: int) -> Array:
        """The entries of these items that are to get partners."""
        return np.flatnonzero(self.is_antecedent & (flags(items, n_items)[unpair(self.keys)[1]] == 1)).astype(np.int32)

    def entries_of(self, baskets: Baskets) -> Array:
        """An item that only baskets of weight 0 hold has no entry, and gets another's."""
        if baskets.n_groups > 1:
            keys = pair(np.repeat(owners(baskets.groups), np.diff(baskets.offsets)), baskets.items)
            return np.searchsorted(self.keys[:-1], keys).astype(np.int32)
        return np.searchsorted(self.keys[:-1], np.arange(baskets.n_items)).astype(np.int32)[baskets.items]

    def best(self, antecedents: Array, pairs: Pairs, chosen: Chosen) -> pa.Table:
        """The rows for these antecedents, from all their pairs."""
        kept = choose_partners(self.scoring, pairs, antecedents, self.settings.min_count, self.settings.top, chosen)
        firsts = np.repeat(antecedents, chosen.sizes[: len(antecedents)])
        return self.rows(firsts, *unpair(chosen.partners[:kept]), chosen.scores[:kept].copy())

    def rows(self, firsts: Array, seconds: Array, counts: Array, scores: Array) -> pa.Table:
        groups, items = unpair(self.keys[firsts])
        return table_of(
            group=groups,
            antecedent=same_size_lists(items[:, None]),
            consequent=same_size_lists(unpair(self.keys[seconds])[1][:, None]),
            rank=places_in_groups(firsts).astype(np.int32) + 1,
            score=scores,
            count=counts,
            antecedent_count=self.scoring.counts[firsts].astype(np.int32),
            consequent_count=self.scoring.counts[seconds].astype(np.int32),
        )

    def no_rows(self) -> pa.Table:
        nothing = np.empty(0, np.int32)
        return self.rows(nothing, nothing, nothing, np.empty(0))


def best_partners(partitions: Partitions, census: Census, settings: PartnerSettings) -> pa.Table:
    """By group, antecedent and rank."""
    ranking = Ranking(census, settings, partitions.n_items)
    return _partners_of(partitions, np.unique(unpair(ranking.keys[ranking.is_antecedent])[1]), ranking)


def _partners_of(partitions: Partitions, items: Array, ranking: Ranking) -> pa.Table:
    """The partitions have every basket that holds one of the items."""
    control, antecedents = partitions.control, ranking.antecedents(items, partitions.n_items)
    if not len(antecedents):
        return ranking.no_rows()
    if partitions.resident is not None:
        produce = partial(_search, _index(partitions.resident, ranking, control), antecedents, ranking, control)
    elif len(items) == 1:
        produce = partial(_count_one_item, partitions, int(items[0]), antecedents, ranking)
    else:
        produce = partial(_search_shards, partitions, items, ranking)
    rows = collect(produce, control, ranking.no_rows(), ranking.settings.max_results)
    if partitions.resident is None and partitions.n_groups > 1:
        return take(rows, np.argsort(to_numpy(rows["group"]), kind="stable"))
    return rows


def _index(baskets: Baskets, ranking: Ranking, control: Control) -> Index:
    if not baskets.weights.all():
        baskets = baskets.excerpt(np.flatnonzero(baskets.weights))
    entries = ranking.entries_of(baskets)
    control.claim(2 * entries.nbytes, entries)
    starts, holders = grouped(entries, owners(baskets.offsets), len(ranking.keys))
    return Index(writable(baskets.offsets), entries, writable(baskets.weights), starts, holders)


def _room_to_choose(antecedents: int, pairs: int, control: Control) -> Chosen:
    return Chosen(
        np.empty(antecedents, np.int64), control.allocate(pairs, np.int64), control.allocate(pairs, np.float64)
    )


class _Searcher:
    def __init__(self, index: Index, ranking: Ranking, control: Control) -> None:
        room, offsets = len(ranking.keys) + _BATCH_PAIRS, np.empty(_BATCH_ANTECEDENTS + 1, np.int64)
        self._index, self._ranking = index, ranking
        self._pairs = Pairs(offsets, control.allocate(room, np.int32), control.allocate(room, np.int32))
        self._chosen = _room_to_choose(_BATCH_ANTECEDENTS, room, control)
        self._tallies = control.allocate(len(ranking.keys), np.int32)
        self._tallies[:] = 0

    def run(self, antecedents: Array) -> Iterator[pa.Table]:
        while len(antecedents):
            done = count_pairs(self._index, antecedents[:_BATCH_ANTECEDENTS], self._tallies, self._pairs)
            yield self._ranking.best(antecedents[:done], self._pairs, self._chosen)
            antecedents = antecedents[done:]


def _search(index: Index, antecedents: Array, ranking: Ranking, control: Control, sink: Sink) -> None:
    tasks = np.array_split(antecedents, min(_TASKS_PER_THREAD * control.threads, len(antecedents)))
    run_search(control, tasks, partial(_Searcher, index, ranking, control), sink)


def _count_one_item(partitions: Partitions, item: int, antecedents: Array, ranking: Ranking, sink: Sink) -> None:
    """Its baskets do not fit in memory, but their census is all that is needed."""
    census = take_census(partitions, Selection((item,)))
    groups = unpair(ranking.keys[antecedents])[0]
    order = np.flatnonzero(np.isin(census.groups, groups))
    order = order[np.argsort(census.groups[order])]
    partners = np.searchsorted(ranking.keys, pair(census.groups[order], census.items[order])).astype(np.int32)
    offsets = np.append(np.searchsorted(census.groups[order], groups), len(order))
    pairs = Pairs(offsets, partners, census.counts[order].astype(np.int32))
    sink((0,), ranking.best(antecedents, pairs, _room_to_choose(len(antecedents), len(order), partitions.control)))


def _search_shards(partitions: Partitions, items: Array, ranking: Ranking, sink: Sink) -> None:
    partitions.control.facts["out of core"] = 1
    others = np.setdiff1d(np.arange(partitions.n_items), items)
    shards = item_shards(partitions, items, others, Selection(), keeps_rarer=True)
    for number, table in enumerate(shards.map("pairing in shards", _search_shard, shards.ranges, ranking)):
        sink((number,), table)


def _search_shard(shard: Partitions, number: int, ranges: list[Array], ranking: Ranking) -> pa.Table:
    return _partners_of(shard, ranges[number], ranking).combine_chunks()
