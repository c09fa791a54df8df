"""From baskets to SIS: the distinct baskets over the frequent items, with multiplicities and tidlists.

`baskets.py` describes how baskets and groups are stored.
"""

from typing import NamedTuple

from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import View, prefetch, scramble, view, views

RUN = 1 << 11  # several baskets are recoded together if they have fewer items than this
_AHEAD = 24
_FIRST_TABLE = 1 << 18


class Recoded(NamedTuple):
    """Baskets on their way into SIS, with a hash of each that does not depend on the order of its items."""

    offsets: Ints
    items: Ints
    weights: Ints
    hashes: Ints
    groups: Longs


@step
def _move_down(source: View, length: int, target: View) -> None:
    at = 0
    while at < length:
        target[at], at = source[at], at + 1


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
def _recode_run(items: View, length: int, entries: View, out: View, sums: View) -> None:
    """After i items, `sums[i % RUN]` has the sum of the kept ones' hashes over their number."""
    kept = digest = sums[0] = 0
    for at in range(length):
        entry = entries[items[at]]
        out[kept] = low_half(entry) - 1
        kept, digest = kept + (entry != 0), digest + high_half(entry)
        sums[(at + 1) & (RUN - 1)] = packed(digest, kept)


@step
def _cut_into_rows(offsets: View, weights: View, baskets: int, sums: View, rows: Recoded, row: int) -> int:
    """Add a row for each basket of a recoded run that has kept an item. Return the new number of rows."""
    start, before = rows.offsets[row], 0
    for basket in range(baskets):
        after = sums[(offsets[basket + 1] - offsets[0]) & (RUN - 1)]
        rows.offsets[row + 1], rows.weights[row] = start + low_half(after), weights[basket]
        rows.hashes[row] = high_half(after - before)
        row, before = row + (after != before), after
    return row


@kernel
def recode_baskets(
    offsets: LongsIn,
    items: IntsIn,
    weights: IntsIn,
    groups: LongsIn,
    vocabulary: IntsIn,
    vocabulary_starts: LongsIn,
    entries: Longs,
    sums: Longs,
    out: Recoded,
) -> None:
    """Recode each basket by its group's vocabulary, dropping other items, and baskets left empty or of weight 0.

    An item's code is its position in `vocabulary[vocabulary_starts[g] : vocabulary_starts[g + 1]]`, where -1 marks a
    place that no item takes. `sums` has RUN places. `entries` is 0 for every item and one more; meanwhile a kept
    item's entry is a hash over its code plus 1.

    The items of a run of baskets go through one loop: leaving a loop at each basket's end costs more than its items."""
    entry_of, rows = view(entries, 1), views(out)
    row = rows.offsets[0] = 0
    for group in range(len(groups) - 1):
        for at in range(vocabulary_starts[group], vocabulary_starts[group + 1]):
            code = at - vocabulary_starts[group]
            entries[vocabulary[at] + 1] = packed(scramble(code + 1), code + 1)
        first = groups[group]
        while first < groups[group + 1]:
            end, start = first + 1, offsets[first]
            while end < groups[group + 1] and weights[first] and weights[end] and offsets[end + 1] - start < RUN:
                end += 1
            if weights[first]:
                free = view(rows.items, rows.offsets[row])
                _recode_run(view(items, start), offsets[end] - start, entry_of, free, view(sums, 0))
                row = _cut_into_rows(view(offsets, first), view(weights, first), end - first, view(sums, 0), rows, row)
            first = end
        for at in range(vocabulary_starts[group], vocabulary_starts[group + 1]):
            entries[vocabulary[at] + 1] = 0
        rows.groups[group + 1] = row


@step
def _row_at(table: View, mask: int, digest: int) -> int:
    """The row that this hash meets first, or row 0. A table entry is a row's hash over its number plus 1."""
    return max(low_half(table[digest & mask]) - 1, 0)


@step
def _equal_row(rows: Recoded, table: View, mask: int, digest: int, items: View, length: int, marks: View) -> int:
    """Return the kept row that has these items or, less than 0, the complement of the free slot for them."""
    slot = digest & mask
    while table[slot]:
        other = low_half(table[slot]) - 1
        alike = table[slot] >> 32 == digest and rows.offsets[other + 1] - rows.offsets[other] == length
        if alike and _same_items(items, view(rows.items, rows.offsets[other]), length, marks):
            return other
        slot = (slot + 1) & mask
    return ~slot


@step
def _move_table(tables: View, old_length: int, length: int) -> None:
    """The table of length n is `tables[n : 2 * n]`, so a table takes no more cache than the distinct rows need."""
    for slot in range(length, 2 * length):
        tables[slot] = 0
    for old_slot in range(old_length, 2 * old_length):
        slot = tables[old_slot] >> 32 & (length - 1)
        while tables[old_slot] and tables[length + slot]:
            slot = (slot + 1) & (length - 1)
        tables[length + slot] |= tables[old_slot]


@kernel
def merge_equal_rows(given: Recoded, marks: Ints, tables: Longs) -> None:
    """Dfis's Join: merge each group's equal rows, in place. `marks` is 0 for every code."""
    rows, kept, row, start = views(given), 0, 0, 0
    for group in range(len(given.groups) - 1):
        first_kept, end_row, length = kept, rows.groups[group + 1], 2
        while length < min(2 * (end_row - row), _FIRST_TABLE):
            length *= 2
        _move_table(view(tables, 0), 0, length)
        while row < end_row:
            if 2 * (kept - first_kept) >= length:
                _move_table(view(tables, 0), length, 2 * length)
                length *= 2
            table, end = view(tables, length), int(rows.offsets[row + 1])
            if row + _AHEAD < end_row:  # a match is three dependent loads away: ask for each in turn
                prefetch(table, rows.hashes[row + _AHEAD] & (length - 1))
                later = _row_at(table, length - 1, int(rows.hashes[row + 2 * _AHEAD // 3]))
                prefetch(rows.offsets, later)
                prefetch(rows.weights, later)
                prefetch(rows.items, rows.offsets[_row_at(table, length - 1, int(rows.hashes[row + _AHEAD // 3]))])
            digest, items, weight = int(rows.hashes[row]), view(rows.items, start), rows.weights[row]
            equal = _equal_row(rows, table, length - 1, digest, items, end - start, view(marks, 0))
            if equal >= 0:
                rows.weights[equal] += weight
            else:
                _move_down(items, end - start, view(rows.items, rows.offsets[kept]))
                table[~equal], rows.weights[kept] = digest << 32 | (kept + 1), weight
                rows.offsets[kept + 1] = rows.offsets[kept] + end - start
                kept += 1
            row, start = row + 1, end
        rows.groups[group + 1] = kept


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
