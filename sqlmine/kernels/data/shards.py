"""Cut baskets into shards by item.

Items have *ranks*, in the order of the search, and each basket's rows are sorted by rank. `ranks` runs parallel to the
rows. A row's *partners* are the later rows of its basket with which it may form a frequent pair.

Pairs are hashed to *slots*, as in DHP (Park, Chen and Yu, 1995). A slot counts all its pairs together, so a pair whose
slot is infrequent is infrequent. The pairs that start at one rank have a run of slots to themselves, its *window*,
which is small enough to stay in the cache.
"""

from typing import NamedTuple

from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import IntsIn, Longs, LongsIn, Shorts, kernel, step
from sqlmine.kernels.support.machine import INT_LANES, View, prefetch, view
from sqlmine.kernels.support.sorting import sort_into

_ROWS_TO_ESTIMATE_BY, _AHEAD = 16, 8
_GOLDEN_RATIO = 0x9E3779B9  # of 2 ** 32. Its multiples spread neighbouring ranks, such as the commonest, evenly


class Sieve(NamedTuple):
    windows: Longs  # rank r has the slots from `windows[r]` to `windows[r + 1]`. An empty window still means a slot
    bits: Longs  # one for each slot, set unless the slot is infrequent


@step
def _slot(start: int, end: int, partner: int) -> int:
    return start + high_half(low_half(partner * _GOLDEN_RATIO) * (end - start))


@step
def _may_be_frequent(bits: View, start: int, end: int, partner: int) -> int:
    slot = _slot(start, end, partner)
    return bits[slot >> 6] >> (slot & 63) & 1


@step
def _prefetch_suffix(ranks: View, rows: View, at: int, length: int) -> None:
    row = rows[min(at + _AHEAD, length - 1)]
    prefetch(ranks, row)
    prefetch(ranks, row + INT_LANES)


@kernel
def sort_by_rank(
    offsets: LongsIn, ranks: IntsIn, weights: IntsIn, keys: Longs, new_offsets: Longs, rows: Longs
) -> None:
    """List each basket's rows in order, without those of rank -1 or weight 0. `keys` and `rows` have a vector spare."""
    filled = new_offsets[0] = 0
    for basket in range(len(weights)):
        start, length = offsets[basket], 0
        for at in range(offsets[basket + 1] - start if weights[basket] else 0):
            keys[length] = packed(int(ranks[start + at]), at)
            length += ranks[start + at] >= 0
        own = view(rows, filled)
        sort_into(view(keys, 0), length, own)
        for at in range(length):
            own[at] = start + low_half(own[at])
        new_offsets[basket + 1] = filled = filled + length


@kernel
def count_slots(
    given: IntsIn, rows: IntsIn, ends: LongsIn, weights: IntsIn, windows: LongsIn, most: int, counts: Shorts
) -> None:
    """Count the pairs that start at these rows, whose baskets have these ends and weights. A count stops at `most`.

    The rows come in order of rank, so one window is in use at a time."""
    ranks, count_of = view(given, 0), view(counts, 0)
    for at in range(len(rows)):
        _prefetch_suffix(ranks, view(rows, 0), at, len(rows))
        later, weight = rows[at] + 1, int(weights[at])
        start, end = windows[ranks[rows[at]]], windows[ranks[rows[at]] + 1]
        while later < ends[at]:
            slot = _slot(start, end, int(ranks[later]))
            count_of[slot], later = min(count_of[slot] + weight, most), later + 1


@kernel
def sum_partners(offsets: LongsIn, ranks: IntsIn, sieve: Sieve, with_earlier: bool, sums: Longs) -> None:
    """For each row, add itself and its partners to the sum of its rank. A long basket's are estimated."""
    for basket in range(len(offsets) - 1):
        first_row, end_row = offsets[basket], offsets[basket + 1]
        stride = (end_row - first_row) // _ROWS_TO_ESTIMATE_BY + 1
        for row in range(first_row, end_row):
            start, end, partners = sieve.windows[ranks[row]], sieve.windows[ranks[row] + 1], 0
            for later in range(row + 1 + row % stride, end_row, stride):
                partners += _may_be_frequent(view(sieve.bits, 0), start, end, int(ranks[later]))
            sums[ranks[row]] += end_row - first_row if with_earlier else 1 + stride * partners


@kernel
def list_partners(
    given: IntsIn, starts: IntsIn, ends: LongsIn, end_rank: int, sieve: Sieve, offsets: Longs, rows: Longs
) -> None:
    """From each start up to its end, list the rows with a rank below `end_rank`, and their partners."""
    ranks, windows, bits, out = view(given, 0), view(sieve.windows, 0), view(sieve.bits, 0), view(rows, 0)
    filled = offsets[0] = 0
    for number in range(len(starts)):
        _prefetch_suffix(ranks, view(starts, 0), number, len(starts))
        first, rest, end_row = int(starts[number]), int(starts[number]), ends[number]
        while rest < end_row and ranks[rest] < end_rank:
            out[filled], filled, rest = rest, filled + 1, rest + 1
        start, end, later = windows[ranks[first]], windows[ranks[first] + 1], rest
        while later < end_row:
            is_partner, row = _may_be_frequent(bits, start, end, int(ranks[later])), first + 1
            while row < rest:
                is_partner |= _may_be_frequent(bits, windows[ranks[row]], windows[ranks[row] + 1], int(ranks[later]))
                row += 1
            out[filled], filled, later = later, filled + is_partner, later + 1
        offsets[number + 1] = filled
