"""From rows to baskets, and from baskets to SIS: the distinct baskets with their multiplicities.

Baskets are stored as an Arrow list array stores lists: basket b is `items[offsets[b] : offsets[b + 1]]`, in no
particular order, and stands for `weights[b]` equal baskets. Group g is baskets `groups[g]` to `groups[g + 1]`.
"""

from sqlmine.kernels.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.machine import View, prefetch, scramble, view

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
def recode_distinct(offsets: Longs, items: Ints, codes: IntsIn, last_seen: Ints) -> int:
    """Replace item i by `codes[i + 1]` in place, dropping code -1 and repeats. Return the longest basket's length.

    `last_seen` is -1 throughout, with a place for each code and one more."""
    values, code_of, seen_in = view(items, 0), view(codes, 0), view(last_seen, 0)
    kept = longest = start = 0
    for basket in range(len(offsets) - 1):
        seen_in[0] = basket
        for at in range(start, offsets[basket + 1]):
            code = code_of[values[at] + 1]
            values[kept] = code
            kept += seen_in[code + 1] != basket
            seen_in[code + 1] = basket
        start, offsets[basket + 1] = offsets[basket + 1], kept
        longest = max(longest, kept - offsets[basket])
    return longest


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
        first = found
        for basket in range(groups[group], groups[group + 1]):
            weight = weights[basket]
            for at in range(offsets[basket], offsets[basket + 1] if weight else 0):
                item = values[at]
                if count_of[item] == 0:
                    listed[found] = item
                    found += 1
                count_of[item] += weight
        for at in range(first, found):
            counts[at], count_of[listed[at]] = count_of[listed[at]], 0
            listed[at] |= group << 32
    return found


@step
def _same_items(first: View, second: View, length: int, marks: View) -> bool:
    """Compare two unordered lists of distinct items. `marks` is 0 for every item, before and after."""
    shared = 0
    for at in range(length):
        marks[first[at]] = 1
    for at in range(length):
        shared += marks[second[at]]
    for at in range(length):
        marks[first[at]] = 0
    return shared == length


@step
def _equal_row(table: View, mask: int, digest: int, row: int, offsets: View, items: View, marks: View) -> int:
    """Return an earlier row with the same items as `row`, or enter `row` in the table and return it.

    A table entry is the high half of the row's hash over its number plus 1."""
    start, length, slot = offsets[row], offsets[row + 1] - offsets[row], digest & mask
    while table[slot]:
        other = (table[slot] & 0xFFFFFFFF) - 1
        alike = (table[slot] ^ digest) >> 32 == 0 and offsets[other + 1] - offsets[other] == length
        if alike and _same_items(view(items, start), view(items, offsets[other]), length, marks):
            return other
        slot = (slot + 1) & mask
    table[slot] = (digest >> 32 << 32) | (row + 1)
    return row


@kernel
def join_baskets(
    offsets: LongsIn,
    items: IntsIn,
    weights: IntsIn,
    groups: LongsIn,
    vocabulary: IntsIn,
    vocabulary_starts: LongsIn,
    codes: Ints,
    marks: Ints,
    table: Longs,
    sis_offsets: Ints,
    sis_items: Ints,
    sis_weights: Ints,
    sis_groups: Longs,
) -> None:
    """Dfis's Join: recode each basket by its group's vocabulary, and merge those that are then equal.

    An item's code is its position in `vocabulary[vocabulary_starts[g] : vocabulary_starts[g + 1]]`, where -1 marks a
    place that no item takes. Other items are dropped, and so are baskets left empty. `codes` is -1 and `marks` 0 for
    every item, and `table` is a power of two long, at least twice the largest group.
    """
    values, code_of, starts, kept = view(items, 0), view(codes, 1), view(sis_offsets, 0), view(sis_items, 0)
    row = end = starts[0] = 0
    for group in range(len(groups) - 1):
        first_code, slots = vocabulary_starts[group], 2
        for at in range(first_code, vocabulary_starts[group + 1]):
            codes[vocabulary[at] + 1] = at - first_code
        while slots < 2 * (groups[group + 1] - groups[group]):
            slots *= 2
        for slot in range(slots):
            table[slot] = 0
        for basket in range(groups[group], groups[group + 1]):
            digest, end = 0, int(starts[row])
            for at in range(offsets[basket], offsets[basket + 1] if weights[basket] else 0):
                kept[end] = code_of[values[at]]
                end += kept[end] >= 0
            if end == starts[row]:
                continue
            for at in range(starts[row], end):
                digest += scramble(kept[at] + 1)
            starts[row + 1], sis_weights[row] = end, 0
            equal = _equal_row(view(table, 0), slots - 1, digest, row, starts, kept, view(marks, 0))
            sis_weights[equal] += weights[basket]
            row += equal == row
        for at in range(first_code, vocabulary_starts[group + 1]):
            codes[vocabulary[at] + 1] = -1
        sis_groups[group + 1] = row


@step
def fill_tidlists(
    offsets: View, items: View, first_row: int, end_row: int, codes: int, starts: View, tids: View
) -> None:
    """List the rows that hold each code: those of code c go to `tids[starts[c] : starts[c + 1]]`.

    `starts[0]` says where the first list begins."""
    for code in range(codes):
        starts[code + 1] = 0
    for at in range(offsets[first_row], offsets[end_row]):
        starts[items[at] + 1] += 1
    position = int(starts[0])
    for code in range(codes):
        position, starts[code + 1] = position + starts[code + 1], position
    for row in range(first_row, end_row):
        for at in range(offsets[row], offsets[row + 1]):
            place = starts[items[at] + 1]
            tids[place], starts[items[at] + 1] = row, place + 1


@kernel
def index_tidlists(
    offsets: IntsIn,
    items: IntsIn,
    groups: LongsIn,
    vocabulary_starts: LongsIn,
    wanted: IntsIn,
    starts: Ints,
    tids: Ints,
) -> None:
    """Build the tidlists of SIS's `wanted` groups. `starts` runs parallel to the vocabulary."""
    for group in range(len(groups) - 1):
        if wanted[group]:
            first, codes = vocabulary_starts[group], vocabulary_starts[group + 1] - vocabulary_starts[group]
            starts[first] = offsets[groups[group]]
            rows, values = view(offsets, 0), view(items, 0)
            fill_tidlists(rows, values, groups[group], groups[group + 1], codes, view(starts, first), view(tids, 0))
