"""Cut baskets into shards by item.

Items have *ranks*, in the order of the search, and each basket's rows are sorted by rank. `ranks` runs parallel to the
rows. A row's *partners* are the later rows of its basket with which it may form a frequent pair.

Pairs are hashed to *slots*, as in DHP (Park, Chen and Yu, 1995). A slot counts all its pairs together, so a pair whose
slot is infrequent is infrequent. `sieve` has a bit for each slot, set unless that is so. Its length is a power of two.
"""

from sqlmine.kernels.support.bits import low_half, packed
from sqlmine.kernels.support.compiling import IntsIn, Longs, LongsIn, Shorts, kernel, step
from sqlmine.kernels.support.machine import View, prefetch, scramble, view
from sqlmine.kernels.support.sorting import sort_into

_ROWS_TO_ESTIMATE_BY, _AHEAD = 16, 4


@step
def _slot(first: int, second: int, slots: int) -> int:
    """The pairs of one item lie side by side, so those with the commonest items share cache lines."""
    return (scramble(first) + second) & (slots - 1)


@step
def _may_be_frequent(sieve: View, slots: int, first: int, second: int) -> int:
    slot = _slot(first, second, slots)
    return sieve[slot >> 6] >> (slot & 63) & 1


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
    offsets: LongsIn, given: IntsIn, weights: IntsIn, rows: IntsIn, baskets: IntsIn, most: int, counts: Shorts
) -> None:
    """Count the pairs that start at these rows, of these baskets. A slot's count stops at `most`.

    Rows that come in order of rank find most of their slots in the cache."""
    ranks, count_of = view(given, 0), view(counts, 0)
    for at in range(len(rows)):
        prefetch(ranks, rows[min(at + _AHEAD, len(rows) - 1)])
        first, weight = int(ranks[rows[at]]), int(weights[baskets[at]])
        for later in range(rows[at] + 1, offsets[baskets[at] + 1]):
            slot = _slot(first, int(ranks[later]), len(counts))
            count_of[slot] = min(count_of[slot] + weight, most)


@kernel
def sum_partners(offsets: LongsIn, ranks: IntsIn, sieve: LongsIn, with_earlier: bool, sums: Longs) -> None:
    """For each row, add itself and its partners to the sum of its rank. A long basket's are estimated."""
    for basket in range(len(offsets) - 1):
        start, end = offsets[basket], offsets[basket + 1]
        stride = (end - start) // _ROWS_TO_ESTIMATE_BY + 1
        for row in range(start, end):
            partners = 0
            for later in range(row + 1 + row % stride, end, stride):
                partners += _may_be_frequent(view(sieve, 0), 64 * len(sieve), int(ranks[row]), int(ranks[later]))
            sums[ranks[row]] += end - start if with_earlier else 1 + stride * partners


@kernel
def list_partners(
    given: IntsIn, starts: IntsIn, ends: LongsIn, end_rank: int, sieve: LongsIn, offsets: Longs, rows: Longs
) -> None:
    """From each start up to its end, list the rows with a rank below `end_rank`, and their partners."""
    ranks, bits, out, slots = view(given, 0), view(sieve, 0), view(rows, 0), 64 * len(sieve)
    filled = offsets[0] = 0
    for number in range(len(starts)):
        prefetch(ranks, starts[min(number + _AHEAD, len(starts) - 1)])
        start, rest, end = int(starts[number]), int(starts[number]), ends[number]
        while rest < end and ranks[rest] < end_rank:
            out[filled], filled, rest = rest, filled + 1, rest + 1
        for later in range(rest, end):
            is_partner, row = _may_be_frequent(bits, slots, int(ranks[start]), int(ranks[later])), start + 1
            while row < rest and not is_partner:
                is_partner, row = _may_be_frequent(bits, slots, int(ranks[row]), int(ranks[later])), row + 1
            out[filled] = later
            filled += is_partner
        offsets[number + 1] = filled
