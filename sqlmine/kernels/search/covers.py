"""Conditional databases as bitmaps: one cover per item, one bit per row.

Rows carry weights, and counting must stay AND plus popcount. So a row of weight 5 is two bits, one among the
words that count 1 and one among those that count 4; `shifts` gives each word's power of two. When weights are
small it is shorter to repeat each row, and then every shift is 0.
"""

from sqlmine.kernels.search.layout import Rows, Scratch
from sqlmine.kernels.search.nodes import column_of, entry_of, whole_vectors
from sqlmine.kernels.support.bits import low_bits, without_lowest_bit, words_for
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import WORD_LANES, View, load, lowest_bit, popcount, store, total, view, words_of

WITH_ITEM, WITHOUT_ITEM = 0, -1  # what `intersect` flips an item's cover by
_CLASSES = 32  # weights are below 2 ** 31
_REPEATS = _CLASSES  # classes[_REPEATS] is 1 if rows are repeated instead


@step
def count_both(first: View, second: View, shifts: View, width: int) -> int:
    """Count the baskets in both covers."""
    if width == 1:
        return popcount(first[0] & second[0]) << shifts[0]
    counts, at = words_of(0), 0
    while at < width:
        counts = counts + (popcount(load(first, at) & load(second, at)) << load(shifts, at))
        at += WORD_LANES
    return total(counts)


@step
def intersect(first: View, second: View, flip: int, width: int, target: View) -> None:
    """Write the rows of `first` that are in `second` or, with WITHOUT_ITEM, that are not."""
    if width == 1:
        target[0] = first[0] & (second[0] ^ flip)
        return
    at = 0
    while at < width:
        store(target, at, load(first, at) & (load(second, at) ^ words_of(flip)))
        at += WORD_LANES


@step
def cover_of(words: View, node: Record, entry: int) -> View:
    return view(words, node.covers + column_of(entry) * node.width)


@step
def count_with(words: View, node: Record, cover: int, entry: int) -> int:
    """Count the baskets of the bitmap at `cover` that hold the entry's item."""
    return count_both(view(words, cover), cover_of(words, node, entry), view(words, node.shifts), node.width)


@step
def count_entries(words: View, node: Record, first: int, end: int, min_count: int, frequent: View) -> int:
    """Count the items of entries `first` to `end` in the node's baskets. List the frequent ones, and say how many."""
    cover, covers, shifts = view(words, node.cover), view(words, node.covers), view(words, node.shifts)
    width, found = node.width, 0
    while first < end:
        column = column_of(words[first])
        count = count_both(cover, view(covers, column * width), shifts, width)
        frequent[found] = entry_of(count, column)  # written in any case and kept if frequent: no branch to mispredict
        found += count >= min_count
        first += 1
    return found


@step
def inherit_covers(words: View, parent: Record, child: Record, entry: int, flip: int) -> None:
    """Give the child the parent's covers, and one of its own on top of the stack."""
    child.width, child.covers, child.shifts = parent.width, parent.covers, parent.shifts
    child.columns, child.owners_entries, child.cover = parent.columns, parent.owners_entries, child.words_top
    child.words_top += whole_vectors(parent.width)
    intersect(view(words, parent.cover), cover_of(words, parent, entry), flip, parent.width, view(words, child.cover))


@step
def _rows_in_class(weights: View, rows: int, shift: int) -> int:
    members = 0
    for row in range(rows):
        members += weights[row] >> shift & 1
    return members


@step
def plan_bits(classes: View, weights: View, rows: int) -> int:
    """Choose how rows of these weights become bits, ready `classes` for `next_bits`, and return the width."""
    baskets = class_words = 0
    for row in range(rows):
        baskets += weights[row]
    repeated_words, heaviest_possible = words_for(baskets), baskets - rows + 1
    classes[0], classes[_REPEATS] = 0, 1
    if repeated_words <= WORD_LANES:
        return 1 if repeated_words <= 1 else WORD_LANES
    for shift in range(_CLASSES):
        classes[shift] = 64 * class_words
        if heaviest_possible >> shift:
            class_words += words_for(_rows_in_class(weights, rows, shift))
    classes[_REPEATS] = whole_vectors(repeated_words) <= whole_vectors(class_words)
    return whole_vectors(min(repeated_words, class_words))


@step
def next_bits(classes: View, weight: int) -> tuple[int, int, int]:
    """Place some of a row's weight. Return the first bit's position, the number of bits, and the weight left."""
    if classes[_REPEATS]:
        position = classes[0]
        bits = min(weight, 64 - (position & 63))
        classes[0] += bits
        return position, bits, weight - bits
    shift = lowest_bit(weight)
    classes[shift] += 1
    return classes[shift] - 1, 1, without_lowest_bit(weight)


@step
def covers_length(columns: int, width: int) -> int:
    """The words that `start_covers` takes."""
    return whole_vectors((columns + 3) * width)


@step
def start_covers(words: View, classes: View, node: Record, width: int) -> None:
    """Make room on the stack for new covers, after `plan_bits`. One more, before column 0, takes unwanted bits."""
    node.shifts, node.cover, node.covers = node.words_top, node.words_top + width, node.words_top + 3 * width
    node.words_top += covers_length(node.columns, width)
    node.width, node.owners_entries, node.owns_data = width, node.end - node.first, 1
    shift = 0
    for word in range(width):
        while not classes[_REPEATS] and shift + 1 < _CLASSES and classes[shift + 1] >> 6 <= word:
            shift += 1
        words[node.shifts + word], words[node.cover + word] = shift, -1


@step
def fill_covers(words: View, scratch: Scratch, node: Record, rows: Rows, n_rows: int) -> None:
    """Set the bits of these rows, whose items `scratch.new_columns` maps to the node's columns."""
    width, new_columns = node.width, scratch.new_columns
    covers = view(words, node.covers - width)
    for at in range((node.columns + 1) * width):
        covers[at] = 0
    for row in range(n_rows):
        weight = int(rows.weights[row])
        while weight:
            position, bits, weight = next_bits(scratch.classes, weight)
            word, mask = view(covers, position >> 6), low_bits(bits) << (position & 63)
            at, end = int(rows.starts[row]), rows.starts[row + 1]
            while at < end:
                word[new_columns[rows.items[at]] * width] |= mask
                at += 1
