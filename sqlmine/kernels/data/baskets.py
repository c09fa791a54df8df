"""From rows in any order to baskets, and their items' counts.

Baskets are stored as an Arrow list array stores lists: basket b is `items[offsets[b] : offsets[b + 1]]`, in no
particular order, and stands for `weights[b]` equal baskets. Group g is baskets `groups[g]` to `groups[g + 1]`.
"""

from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel
from sqlmine.kernels.support.machine import prefetch, view

_AHEAD = 24


@kernel
def tally(keys: IntsIn, counts: Longs) -> None:
    """Add each key's number of occurrences to `counts`."""
    given, totals, row = view(keys, 0), view(counts, 0), 0
    while row < len(keys):
        key, first = given[row], row
        while row < len(keys) and given[row] == key:
            row += 1
        totals[key] += row - first


@kernel
def scatter(keys: IntsIn, values: IntsIn, cursors: Longs, out: Ints) -> None:
    """Append each value at its key's cursor: the moving half of a counting sort."""
    given, moved, next_free, target = view(keys, 0), view(values, 0), view(cursors, 0), view(out, 0)
    row, rows = 0, len(keys)
    while row < rows:
        if row + 2 * _AHEAD < rows:
            prefetch(next_free, given[row + 2 * _AHEAD])
            prefetch(target, next_free[given[row + _AHEAD]])
        key = given[row]
        at = next_free[key]
        while row < rows and given[row] == key:
            target[at] = moved[row]
            at, row = at + 1, row + 1
        next_free[key] = at


@kernel
def recode_distinct(offsets: Longs, items: Ints, codes: IntsIn, last_seen: Ints) -> None:
    """Replace item i by `codes[i + 1]` in place, dropping code -1 and repeats.

    `last_seen` is -1 throughout, with a place for each code and one more."""
    values, code_of, seen_in = view(items, 0), view(codes, 0), view(last_seen, 0)
    kept = start = 0
    for basket in range(len(offsets) - 1):
        seen_in[0] = basket
        for at in range(start, offsets[basket + 1]):
            code = code_of[values[at] + 1]
            values[kept] = code
            kept += seen_in[code + 1] != basket
            seen_in[code + 1] = basket
        start, offsets[basket + 1] = offsets[basket + 1], kept


@kernel
def weigh_by_items(offsets: LongsIn, items: IntsIn, weights: Ints, wanted: IntsIn, needed: int) -> None:
    """Set to 0 the weight of each basket that has fewer than `needed` of the items whose `wanted` is 1."""
    values, is_wanted = view(items, 0), view(wanted, 0)
    for basket in range(len(weights)):
        found = 0
        for at in range(offsets[basket], offsets[basket + 1]):
            found += is_wanted[values[at]]
        weights[basket] *= found >= needed


@kernel
def count_items(
    offsets: LongsIn, items: IntsIn, weights: IntsIn, groups: LongsIn, scratch: Ints, keys: Longs, counts: Ints
) -> int:
    """List `group << 32 | item` and its count for each item that a group has. Return the length of the list.

    `scratch` is 0 for every item, and `keys` has one place to spare."""
    values, count_of, listed, found = view(items, 0), view(scratch, 0), view(keys, 0), 0
    for group in range(len(groups) - 1):
        first, basket = found, groups[group]
        while basket < groups[group + 1]:
            weight, start = weights[basket], offsets[basket]
            while basket < groups[group + 1] and weights[basket] == weight:  # one long loop beats many short ones
                basket += 1
            for at in range(start, offsets[basket] if weight else 0):
                item = values[at]
                if count_of[item] == 0:
                    listed[found] = item
                    found += 1
                count_of[item] += weight
        for at in range(first, found):
            counts[at], count_of[listed[at]] = count_of[listed[at]], 0
            listed[at] |= group << 32
    return found


@kernel
def list_positions(starts: LongsIn, ends: LongsIn, positions: Longs) -> None:
    """Write the positions from each start up to its end, one range after another."""
    out, filled = view(positions, 0), 0
    for number in range(len(starts)):
        at = starts[number]
        while at < ends[number]:
            out[filled], filled, at = at, filled + 1, at + 1
