"""Shards: sets of baskets that can each be mined alone, with true counts. One pass writes them all.

By group, a shard has some groups' baskets. By item, as in PFP (Li et al., 2008), it has the baskets that hold one of
its items, its *anchors*, and so all that is needed for the itemsets whose rarest item is an anchor.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, exp
from typing import Any, TypeVar

import numpy as np

from sqlmine.kernels.data.shards import Sieve, list_partners, sum_partners
from sqlmine.mining.data.baskets import BYTES_PER_BASKET, BYTES_PER_ROW, Baskets, grouped
from sqlmine.mining.data.census import Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.sieve import Ranking, all_pairs, sieve_for
from sqlmine.mining.runtime.arrays import Array, allocate, chunks, owners, run_starts
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.sites import Part, site_of
from sqlmine.mining.runtime.spool import Piece

Outcome = TypeVar("Outcome")
_MOST_SHARDS = 1 << 10  # a shard that is then too large is split again
_ROW_BYTES = BYTES_PER_ROW + BYTES_PER_BASKET // 8  # for itemsets, in baskets of eight
_ANCHORED_ROW_BYTES = 3 * _ROW_BYTES // 2  # the search copies an anchor's baskets, which may be all of its shard
_PAIRS_PER_SHARD_ROW = 16  # hashing so many pairs takes as long as writing, reading and indexing one row


@dataclass(frozen=True)
class Shards:
    source: Partitions
    parts: Sequence[list[Part]] = ()  # by shard
    ranges: Sequence[Array] = ()  # by shard: its anchors
    item_of: Array | None = None

    def __getitem__(self, number: int) -> Partitions:
        return self._holding(self.parts[number])

    def _holding(self, parts: list[Part]) -> Partitions:
        source = self.source
        return Partitions(parts, source.n_groups, source.n_items, source.control, item_of=self.item_of)

    def map(self, stage: str, task: Callable[..., Outcome], *arguments: Any) -> Iterator[Outcome]:
        """Yield `task(shard, number, *arguments)` for each shard in turn."""
        return self._holding([]).map_whole(stage, task, self.parts, self.source.control.threads, *arguments)


def _task_rows(control: Control, row_bytes: int) -> int:
    """How many rows fit in a task's memory."""
    return control.for_task(control.threads).input_bytes // row_bytes + 1


def _shard_rows(control: Control, all_rows: float, row_bytes: int) -> float:
    """What fits in a task, but few enough to keep every worker busy."""
    return min(_task_rows(control, row_bytes), all_rows / (2 * site_of(control).workers) + 1)


def _as_shard(pieces: list[Piece], rows: float, control: Control, row_bytes: int) -> list[Part]:
    """One partition if the shard should fit in a task, and else several."""
    step = ceil(len(pieces) / ceil((rows + 1) / _task_rows(control, row_bytes)))
    return [pieces[first:end] for first, end in chunks(len(pieces), step)]


def group_shards(partitions: Partitions, rows: Array, row_bytes: int = _ROW_BYTES) -> Shards:
    """Shard the groups whose number of `rows` is above 0, into two shards or more if there are two such groups."""
    room = max(_shard_rows(partitions.control, rows.sum(), row_bytes) / 2, rows.sum() / _MOST_SHARDS)
    firsts = run_starts((np.cumsum(rows) - rows) // room)
    firsts = firsts if len(firsts) > 1 else np.array([0, np.flatnonzero(rows)[-1]])
    bounds = np.append(firsts, len(rows))
    pieces = partitions.shuffle("sharding by group", _split_by_group, len(firsts), rows > 0, bounds)
    return Shards(partitions, [[own] for own in pieces])


def _split_by_group(baskets: Baskets, is_wanted: Array, bounds: Array) -> Iterator[Baskets]:
    numbers = np.flatnonzero(is_wanted[owners(baskets.groups)])
    for own in np.split(numbers, np.searchsorted(numbers, baskets.groups[bounds[1:-1]])):
        yield baskets.excerpt(own)


def item_shards(
    partitions: Partitions,
    anchors: Array,
    others: Array,
    selection: Selection,
    keeps_rarer: bool = False,
    row_bytes: int = _ANCHORED_ROW_BYTES,
    min_count: int = 1,
) -> Shards:
    """Cut `anchors`, which are in the order of the search, into ranges, and write a shard for each.

    A shard's baskets are those of the selection. They keep the items of its range, of later ranges and of `others`,
    and with `keeps_rarer` those of earlier ranges too. A later item may be dropped from a basket if its pair with each
    of the anchors there is under `min_count`. Two or more anchors give two or more shards."""
    ranking, control = Ranking.of(anchors, others, partitions.n_items, selection), partitions.control

    def measured(sieve: Sieve) -> Array:
        sampled, samples = partitions.sample(_measure, ranking, sieve, keeps_rarer)
        return sampled * samples

    alone, at_most = measured(sieve := all_pairs(ranking))
    firsts, sizes = _ranges(alone, at_most, control, row_bytes)
    if sum(sizes) > max(2 * at_most[0], alone.sum() / _PAIRS_PER_SHARD_ROW):
        sieve = sieve_for(partitions, ranking, alone, min_count)
        alone, at_most = measured(sieve)
        firsts, sizes = _ranges(alone, at_most, control, row_bytes)
    bounds = np.array([*firsts, len(anchors)])
    pieces = partitions.shuffle("sharding by item", _split_by_item, len(firsts), ranking, bounds, sieve, keeps_rarer)
    shards = [_as_shard(own, rows, control, row_bytes) for own, rows in zip(pieces, sizes, strict=True)]
    return Shards(partitions, shards, np.split(anchors, firsts[1:]), ranking.items)


def _measure(baskets: Baskets, ranking: Ranking, sieve: Sieve, keeps_rarer: bool) -> Array:
    """For each anchor: the rows that its shard would have alone, and the most that a shard starting at it can have."""
    baskets = ranking.sorted(baskets)
    ranks, alone = baskets.items, np.zeros(len(ranking.ranks), np.int64)
    sum_partners(baskets.offsets, ranks, sieve, keeps_rarer, alone)
    at_most = np.cumsum(np.bincount(ranks, minlength=len(alone))[::-1])[::-1]
    return np.array([alone, np.full_like(at_most, at_most[0]) if keeps_rarer else at_most], float)[:, : ranking.anchors]


def _ranges(alone: Array, at_most: Array, control: Control, row_bytes: int) -> tuple[list[int], list[float]]:
    """Return each range's first anchor and its expected rows. Anchors share baskets as if by chance."""
    sums = np.concatenate([[0], np.cumsum(alone)])
    room = max(_shard_rows(control, sums[-1], row_bytes), sums[-1] / _MOST_SHARDS)
    firsts, sizes, first = [], [], 0
    while first < len(alone):
        most = at_most[first] + 1
        shared_room = -most * np.log1p(-min(room / most, 0.95))
        end = int(np.searchsorted(sums, sums[first] + max(shared_room, room), "right")) - 1
        end = max(min(end, len(alone) - (first == 0)), first + 1)
        firsts.append(first)
        sizes.append(max(most * (1 - exp((sums[first] - sums[end]) / most)), alone[first:end].max()))
        first = end
    return firsts, sizes


def _split_by_item(
    baskets: Baskets, ranking: Ranking, bounds: Array, sieve: Sieve, keeps_rarer: bool
) -> Iterator[Baskets]:
    """With a basket's rows sorted by rank, its part in each shard comes from a suffix. Ranks stand for the items."""
    baskets = ranking.sorted(baskets)
    ranks, shards = baskets.items, len(bounds) - 1
    shard_of = np.repeat(np.arange(shards + 1, dtype=np.int32), np.diff(bounds, append=len(ranking.ranks)))
    row_shards, row_baskets = shard_of[ranks], owners(baskets.offsets)
    is_first = (np.diff(row_shards, prepend=-1) != 0) | (np.diff(row_baskets, prepend=-1) != 0)
    starts = np.flatnonzero(is_first).astype(np.int32)
    (cuts, starts), rows = grouped(row_shards[starts], starts, shards + 1), allocate(len(ranks), np.int64)
    for shard, own in enumerate(np.split(starts, cuts[1:-1])[:shards]):
        numbers, offsets = row_baskets[own], np.empty(len(own) + 1, np.int64)
        if keeps_rarer:
            yield baskets.excerpt(numbers)
        else:
            list_partners(ranks, own, baskets.offsets[numbers + 1], bounds[shard + 1], sieve, offsets, rows)
            yield baskets.with_rows(numbers, offsets, rows[: offsets[-1]])
