"""Shards: sets of baskets that can each be mined alone, with true counts. One pass writes them all.

By group, a shard has some groups' baskets. By item, as in PFP (Li et al., 2008), it has the baskets that hold one of
its items, its *anchors*, and so all that is needed for the itemsets whose rarest item is an anchor.
"""

from collections.abc import Iterator
from math import ceil, exp

import numpy as np

from sqlmine.kernels.data.baskets import sum_later_rows
from sqlmine.mining.data.baskets import BYTES_PER_BASKET, BYTES_PER_ROW, Baskets
from sqlmine.mining.data.census import Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, chunks, owners
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.sites import Part, site_of
from sqlmine.mining.runtime.spool import Piece

Shard = list[Part]  # for `Partitions.map_whole`
_SHARD_BITS, _POSITION_BITS = 13, 20  # of a row's sort key
_MOST_SHARDS = 1 << 10  # a shard that is then too large is split again
_ROW_BYTES = BYTES_PER_ROW + BYTES_PER_BASKET // 8  # for itemsets, in baskets of eight


def _task_rows(control: Control, row_bytes: int) -> int:
    """How many rows fit in a task's memory."""
    return control.for_task(control.threads).input_bytes // row_bytes + 1


def _shard_rows(control: Control, all_rows: float, row_bytes: int) -> float:
    """What fits in a task, but few enough to keep every worker busy."""
    return min(_task_rows(control, row_bytes), all_rows / (2 * site_of(control).workers) + 1)


def _as_shard(pieces: list[Piece], rows: float, control: Control, row_bytes: int) -> Shard:
    """One partition if the shard should fit in a task, and else several."""
    step = ceil(len(pieces) / ceil((rows + 1) / _task_rows(control, row_bytes)))
    return [pieces[first:end] for first, end in chunks(len(pieces), step)]


def group_shards(partitions: Partitions, rows: Array, row_bytes: int = _ROW_BYTES) -> list[Shard]:
    """Shard the groups whose number of `rows` is above 0, into two shards or more if there are two such groups."""
    room = max(_shard_rows(partitions.control, rows.sum(), row_bytes) / 2, rows.sum() / _MOST_SHARDS)
    firsts = np.flatnonzero(np.diff((np.cumsum(rows) - rows) // room, prepend=-1))
    firsts = firsts if len(firsts) > 1 else np.array([0, np.flatnonzero(rows)[-1]])
    bounds = np.append(firsts, len(rows))
    pieces = partitions.shuffle("sharding by group", _split_by_group, len(firsts), rows > 0, bounds)
    return [[own] for own in pieces]


def _split_by_group(baskets: Baskets, is_wanted: Array, bounds: Array) -> Iterator[Baskets]:
    numbers = np.flatnonzero(is_wanted[owners(baskets.groups)])
    for own in np.split(numbers, np.searchsorted(numbers, baskets.groups[bounds[1:-1]])):
        yield baskets.excerpt(own, baskets.offsets[own], baskets.offsets[own + 1])


def item_shards(
    partitions: Partitions,
    anchors: Array,
    others: Array,
    selection: Selection,
    keeps_rarer: bool = False,
    row_bytes: int = _ROW_BYTES,
) -> tuple[list[Shard], list[Array]]:
    """Cut `anchors`, which are in the order of the search, into ranges. Return each range's shard, and the ranges.

    A shard's baskets are those of the selection. They keep the items of its range, of later ranges and of `others`,
    and with `keeps_rarer` those of earlier ranges too. Two or more anchors give two or more shards."""
    ranks = np.full(partitions.n_items, -1, np.int32)
    ranks[others], ranks[anchors] = len(anchors), np.arange(len(anchors))
    sampled, samples = partitions.sample(_measure, selection, ranks, len(anchors), keeps_rarer)
    firsts, sizes = _ranges(sampled[0] * samples, sampled[1] * samples, partitions.control, row_bytes)
    shard_of = np.where(ranks < 0, -1, np.searchsorted([*firsts, len(anchors)], ranks, "right") - 1)
    pieces = partitions.shuffle(
        "sharding by item", _split_by_item, len(firsts), selection, shard_of, len(firsts), keeps_rarer
    )
    shards = [_as_shard(own, rows, partitions.control, row_bytes) for own, rows in zip(pieces, sizes, strict=True)]
    return shards, np.split(anchors, firsts[1:])


def _measure(baskets: Baskets, selection: Selection, ranks: Array, n_anchors: int, keeps_rarer: bool) -> Array:
    """For each anchor: the rows that its shard would have alone, and the most that a shard starting at it can have."""
    baskets, row_ranks = selection.of(baskets), ranks[baskets.items]
    row_ranks[baskets.weights[owners(baskets.offsets)] == 0] = -1
    alone = np.zeros(n_anchors + 1, np.int64)
    sum_later_rows(baskets.offsets, row_ranks, keeps_rarer, alone)
    at_most = np.cumsum(np.bincount(row_ranks[row_ranks >= 0], minlength=n_anchors + 1)[::-1])[::-1]
    return np.array([alone, np.full_like(at_most, at_most[0]) if keeps_rarer else at_most], float)[:, :-1]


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
    baskets: Baskets, selection: Selection, shard_of: Array, shards: int, keeps_rarer: bool
) -> Iterator[Baskets]:
    """With a basket's rows sorted by shard, its part in each shard is a suffix."""
    baskets, row_shards = _sorted_by_shard(selection.of(baskets), shard_of)
    row_baskets = owners(baskets.offsets)
    is_first = (np.diff(row_shards, prepend=-1) != 0) | (np.diff(row_baskets, prepend=-1) != 0)
    starts = np.flatnonzero(is_first & (row_shards < shards))
    starts = starts[np.argsort(row_shards[starts], kind="stable")]
    for own in np.split(starts, np.searchsorted(row_shards[starts], np.arange(1, shards))):
        numbers = row_baskets[own]
        yield baskets.excerpt(numbers, baskets.offsets[numbers] if keeps_rarer else own, baskets.offsets[numbers + 1])


def _sorted_by_shard(baskets: Baskets, shard_of: Array) -> tuple[Baskets, Array]:
    """Drop the rows that no shard takes, and sort each basket's others. Returns each row's shard too."""
    row_baskets, row_shards = owners(baskets.offsets).astype(np.int64), shard_of[baskets.items]
    keys = (row_baskets << _SHARD_BITS | row_shards) << _POSITION_BITS
    keys |= np.arange(len(keys)) - baskets.offsets[row_baskets]
    keys = np.sort(keys[(row_shards >= 0) & (baskets.weights[row_baskets] > 0)])
    row_baskets = keys >> _SHARD_BITS + _POSITION_BITS
    rows = baskets.offsets[row_baskets] + (keys & (1 << _POSITION_BITS) - 1)
    items, by_row = baskets.items[rows], {name: values[rows] for name, values in baskets.by_row.items()}
    offsets = np.searchsorted(row_baskets, np.arange(len(baskets) + 1))
    ordered = Baskets(offsets, items, baskets.weights, baskets.groups, baskets.n_items, by_row, baskets.by_basket)
    return ordered, shard_of[items].astype(np.int16)
