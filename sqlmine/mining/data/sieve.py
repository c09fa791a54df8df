"""One pass that rules out most infrequent pairs, so that shards by item can leave them out.

`kernels/data/shards.py` explains ranks, slots and the sieve.
"""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from sqlmine.kernels.data.shards import Sieve, count_slots, sort_by_rank
from sqlmine.kernels.support.machine import WORD_LANES
from sqlmine.mining.data.baskets import Baskets, grouped
from sqlmine.mining.data.census import Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, owners, starts_of
from sqlmine.mining.runtime.sites import site_of

_HIGHEST_COUNT = 2**16 - 1
_EMPTIEST, _FULLEST = 0.2, 0.66  # a slot's average count over the threshold: no use to go lower, and no use at all
_NEIGHBOURS = 32


@dataclass(frozen=True)
class Ranking:
    items: Array  # by rank
    ranks: Array  # by item, or -1 for one that no shard takes
    anchors: int  # they have the first ranks
    selection: Selection

    @staticmethod
    def of(anchors: Array, others: Array, n_items: int, selection: Selection) -> "Ranking":
        items, ranks = np.concatenate([anchors, others]).astype(np.int32), np.full(n_items, -1, np.int32)
        ranks[items] = np.arange(len(items))
        return Ranking(items, ranks, len(anchors), selection)

    def sorted(self, baskets: Baskets) -> Baskets:
        """Keep the selected baskets' ranked rows, in order, with ranks in place of items."""
        baskets, ranks = self.selection.of(baskets), self.ranks.take(baskets.items)
        keys = np.empty(np.diff(baskets.offsets).max(initial=0) + WORD_LANES, np.int64)
        offsets, rows = np.empty(len(baskets) + 1, np.int64), allocate(len(ranks) + WORD_LANES, np.int64)
        sort_by_rank(baskets.offsets, ranks, baskets.weights, keys, offsets, rows)
        return replace(baskets, items=ranks).with_rows(np.arange(len(baskets)), offsets, rows[: offsets[-1]])


def all_pairs(ranking: Ranking) -> Sieve:
    """The sieve that rules out none."""
    return Sieve(np.zeros(len(ranking.ranks) + 1, np.int64), np.array([-1], np.int64))


def _window_sizes(ranking: Ranking, pairs: Array, least: int) -> Array:
    """For a rare anchor the sample says little, so its neighbours speak for it too."""
    blocks = np.arange(len(pairs)) // _NEIGHBOURS
    pairs = np.maximum(pairs, (np.bincount(blocks, pairs) / _NEIGHBOURS)[blocks])
    later_ranks = len(ranking.items) - 1 - np.arange(len(pairs))
    return np.minimum(pairs / (least * _EMPTIEST), 3 * later_ranks)  # at 3 slots each, no two partners share one


def sieve_for(partitions: Partitions, ranking: Ranking, pairs: Array, min_count: int) -> Sieve:
    """Each anchor starts about that many `pairs`. If the slots that fit would all be frequent, there is no pass."""
    partitions, control, least = partitions.in_parts(), partitions.control, min(min_count, _HIGHEST_COUNT)
    sizes = _window_sizes(ranking, pairs, least)
    share = min(control.for_task(control.threads).input_bytes / 8 / (sizes.sum() + 1), 1)
    if least < 2 or share < _EMPTIEST / _FULLEST:
        return all_pairs(ranking)
    windows = starts_of(np.pad((sizes * share).astype(np.int64) + 1, (0, len(ranking.ranks) - len(sizes))))
    lanes = min(site_of(control).workers, len(partitions))
    bundles = [partitions.parts[lane::lanes] for lane in range(lanes)]
    outcomes = partitions.map_whole("counting pairs", _count_bundle, bundles, control.threads, ranking, least, windows)
    counts = next(outcomes)
    for more in outcomes:
        counts = counts + np.minimum(more, least - counts)
    return Sieve(windows, np.packbits(counts == least, bitorder="little").view(np.int64))


def _count_bundle(bundle: Partitions, number: int, ranking: Ranking, least: int, windows: Array) -> Array:
    """A task has one thread, so its partitions can share the counts."""
    counts = allocate(windows[-1] // 64 * 64 + 64, np.uint16)
    counts[:] = 0

    def count(baskets: Baskets) -> None:
        baskets = ranking.sorted(baskets)
        ranks = baskets.items
        starts, rows = grouped(ranks, np.arange(len(ranks), dtype=np.int32), len(ranking.ranks))
        rows = rows[: starts[ranking.anchors]]
        numbers = owners(baskets.offsets).take(rows)
        count_slots(
            ranks, rows, baskets.offsets[1:].take(numbers), baskets.weights.take(numbers), windows, least, counts
        )

    deque(bundle.map("counting pairs", count), maxlen=0)
    return counts
