"""Conditional databases as bitmaps: one cover per item, one bit per row.

Rows carry weights, and counting must stay AND plus popcount. So a row of weight 5 is two bits, one among the
words that count 1 and one among those that count 4; `shifts` gives each word's power of two. When weights are
small it is shorter to repeat each row, and then every shift is 0.
"""

from sqlmine.kernels.search.layout import SLOT, Space
from sqlmine.kernels.search.nodes import whole_vectors
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import WORD_LANES, View, load, lowest_bit, popcount, store, total, view, words_of

_CLASSES = 32  # weights are below 2 ** 31
_REPEATS = _CLASSES  # space.classes[_REPEATS] is 1 if rows are repeated instead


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
    """Write the rows of `first` that are in `second`, or with `flip` -1 those that are not."""
    if width == 1:
        target[0] = first[0] & (second[0] ^ flip)
        return
    at = 0
    while at < width:
        store(target, at, load(first, at) & (load(second, at) ^ words_of(flip)))
        at += WORD_LANES


@step
def cover_of(space: Space, node: Record, entry: int) -> View:
    return view(space.words, node.covers + (entry & SLOT) * node.width)


@step
def count_with(space: Space, node: Record, cover: int, entry: int) -> int:
    """Count the baskets of the bitmap at `cover` that hold the entry's item."""
    words = space.words
    return count_both(view(words, cover), cover_of(space, node, entry), view(words, node.shifts), node.width)


@step
def count_entries(space: Space, node: Record, first: int, end: int, frequent: View) -> int:
    """Count the items of entries `first` to `end` in the node's baskets. List the frequent ones, and say how many."""
    words, width, min_count = space.words, node.width, space.job.min_count
    cover, covers, shifts = view(words, node.cover), view(words, node.covers), view(words, node.shifts)
    found = 0
    while first < end:
        slot = words[first] & SLOT
        count = count_both(cover, view(covers, slot * width), shifts, width)
        frequent[found] = count << 32 | slot
        found += count >= min_count
        first += 1
    return found


@step
def inherit_covers(space: Space, parent: Record, child: Record, entry: int, flip: int) -> None:
    """Give the child the parent's covers, and one of its own on top of the stack."""
    child.width, child.covers, child.shifts = parent.width, parent.covers, parent.shifts
    child.slots, child.packed_entries, child.cover = parent.slots, parent.packed_entries, child.words_top
    child.words_top += whole_vectors(parent.width)
    own, inherited = view(space.words, child.cover), view(space.words, parent.cover)
    intersect(inherited, cover_of(space, parent, entry), flip, parent.width, own)


@step
def plan_bits(space: Space, weights: View, rows: int) -> int:
    """Choose how rows of these weights become bits, ready `space.classes` for `next_bits`, and return the width."""
    classes, baskets, class_words = space.classes, 0, 0
    for row in range(rows):
        baskets += weights[row]
    repeated_words = (baskets + 63) >> 6
    classes[0], classes[_REPEATS] = 0, 1
    if repeated_words <= WORD_LANES:
        return 1 if repeated_words <= 1 else WORD_LANES
    for shift in range(_CLASSES):
        members = 0
        for row in range(rows if baskets - rows + 1 >> shift else 0):
            members += weights[row] >> shift & 1
        classes[shift] = class_words << 6
        class_words += (members + 63) >> 6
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
    return classes[shift] - 1, 1, weight & (weight - 1)


@step
def covers_length(slots: int, width: int) -> int:
    """The words that `start_covers` takes."""
    return whole_vectors((slots + 3) * width)


@step
def start_covers(space: Space, node: Record, width: int) -> None:
    """Make room on the stack for new covers, after `plan_bits`. One more, before slot 0, takes unwanted bits."""
    words, classes = space.words, space.classes
    node.shifts, node.cover, node.covers = node.words_top, node.words_top + width, node.words_top + 3 * width
    node.words_top += covers_length(node.slots, width)
    node.width, node.packed_entries, node.owns_data = width, node.end - node.first, 1
    shift = 0
    for word in range(width):
        while not classes[_REPEATS] and shift + 1 < _CLASSES and classes[shift + 1] >> 6 <= word:
            shift += 1
        words[node.shifts + word], words[node.cover + word] = shift, -1


@step
def fill_covers(space: Space, node: Record, starts: View, items: View, weights: View, rows: int) -> None:
    """Set the bits of these rows. `space.new_slots` maps their items to the node's slots plus 1, or to 0."""
    width, new_slots = node.width, space.new_slots
    covers = view(space.words, node.covers - width)
    for at in range((node.slots + 1) * width):
        covers[at] = 0
    for row in range(rows):
        weight = int(weights[row])
        while weight:
            position, bits, weight = next_bits(space.classes, weight)
            column, mask = view(covers, position >> 6), ((2 << bits - 1) - 1) << (position & 63)
            at, end = int(starts[row]), starts[row + 1]
            while at < end:
                column[new_slots[items[at]] * width] |= mask
                at += 1
