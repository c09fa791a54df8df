"""One pass that rules out most infrequent pairs, so that shards by item can leave them out.

`kernels/data/shards.py` explains ranks, slots and the sieve.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from sqlmine.kernels.data.shards import count_slots, sort_by_rank
from sqlmine.kernels.support.machine import WORD_LANES
from sqlmine.mining.data.baskets import Baskets, grouped
from sqlmine.mining.data.census import Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, owners, table_length
from sqlmine.mining.runtime.sites import site_of

ALL_PAIRS = np.array([-1], np.int64)  # the sieve that rules out none
_HIGHEST_COUNT = 2**16 - 1


@dataclass(frozen=True)
class Ranking:
    ranks: Array  # by item, or -1 for one that no shard takes
    anchors: int  # they have the first ranks
    selection: Selection

    @staticmethod
    def of(anchors: Array, others: Array, n_items: int, selection: Selection) -> "Ranking":
        ranks = np.full(n_items, -1, np.int32)
        ranks[np.concatenate([anchors, others])] = np.arange(len(anchors) + len(others))
        return Ranking(ranks, len(anchors), selection)

    def sorted(self, baskets: Baskets) -> tuple[Baskets, Array]:
        """Keep the selected baskets' ranked rows, in order. Returns each row's rank too."""
        baskets, ranks = self.selection.of(baskets), self.ranks.take(baskets.items)
        keys = np.empty(np.diff(baskets.offsets).max(initial=0) + WORD_LANES, np.int64)
        offsets, rows = np.empty(len(baskets) + 1, np.int64), allocate(len(ranks) + WORD_LANES, np.int64)
        sort_by_rank(baskets.offsets, ranks, baskets.weights, keys, offsets, rows)
        return baskets.with_rows(np.arange(len(baskets)), offsets, rows[: offsets[-1]]), ranks.take(rows[: offsets[-1]])


def sieve_for(partitions: Partitions, ranking: Ranking, pairs: float, min_count: int) -> Array:
    """The baskets hold about that many `pairs`. If the slots that fit would all be frequent, there is no pass."""
    partitions, control, least = partitions.in_parts(), partitions.control, min(min_count, _HIGHEST_COUNT)
    room = table_length(control.for_task(control.threads).input_bytes // 16)
    slots = max(min(table_length(int(2 * pairs / least)), room), 64)
    if least < 2 or slots < 1.5 * pairs / least:
        return ALL_PAIRS
    lanes = min(site_of(control).workers, len(partitions))
    bundles = [partitions.parts[lane::lanes] for lane in range(lanes)]
    outcomes = partitions.map_whole("counting pairs", _count_bundle, bundles, control.threads, ranking, least, slots)
    counts = next(outcomes)
    for more in outcomes:
        counts = counts + np.minimum(more, least - counts)
    return np.packbits(counts == least, bitorder="little").view(np.int64)


def _count_bundle(bundle: Partitions, number: int, ranking: Ranking, least: int, slots: int) -> Array:
    """A task has one thread, so its partitions can share the counts."""
    counts = allocate(slots, np.uint16)
    counts[:] = 0

    def count(baskets: Baskets) -> None:
        baskets, ranks = ranking.sorted(baskets)
        starts, rows = grouped(ranks, np.arange(len(ranks), dtype=np.int32), len(ranking.ranks))
        rows = rows[: starts[ranking.anchors]]
        count_slots(baskets.offsets, ranks, baskets.weights, rows, owners(baskets.offsets).take(rows), least, counts)

    deque(bundle.map("counting pairs", count), maxlen=0)
    return counts
