"""A node's head and entries: the parts that do not depend on how its baskets are stored."""

from sqlmine.kernels.search.layout import NEEDS_INTS, NEEDS_WORDS, READY, Stacks, Workspace
from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.labels import insert_label
from sqlmine.kernels.support.machine import (
    WORD_LANES,
    View,
    view,
)
from sqlmine.kernels.support.sorting import sort_into


@step
def entry_of(count: int, column: int) -> int:
    """Entries sort by count, and then by column."""
    return packed(count, column)


@step
def count_of(entry: int) -> int:
    return high_half(entry)


@step
def column_of(entry: int) -> int:
    return low_half(entry)


@step
def whole_vectors(words: int) -> int:
    """Round up to a multiple of a vector's length."""
    return (words + WORD_LANES - 1) & -WORD_LANES


@step
def room_for(stacks: Stacks, words_end: int, ints_end: int) -> int:
    """Return READY if the stacks reach that far, else which of them Python must grow."""
    sizes = stacks.sizes
    if words_end > sizes.words:
        sizes.asked = words_end
        return NEEDS_WORDS
    if ints_end > sizes.ints:
        sizes.asked = ints_end
        return NEEDS_INTS
    return READY


@step
def code_of(ints: View, node: Record, entry: int) -> int:
    return int(ints[node.codes + column_of(entry)])


@step
def group_labels(work: Workspace) -> View:
    """The labels of the group being searched, by code."""
    return view(work.sis.labels, work.position.first_code)


@step
def grow_head(ints: View, node: Record, label: int) -> None:
    head = view(ints, node.head)
    insert_label(head, node.size, label, head)
    node.size += 1


@step
def absorb_perfect(ints: View, perfect: View, node: Record) -> None:
    """Move the perfect items into the head: no closed or maximal itemset below the node can lack them."""
    while node.perfect:
        node.perfect -= 1
        grow_head(ints, node, int(perfect[node.perfect]))


@step
def set_tail(stacks: Stacks, labels: View, perfect: View, child: Record, entries: View, length: int) -> None:
    """Make these entries the child's tail, rarest first, and set aside those in all of its baskets."""
    words, end = stacks.words, child.tail + length
    sort_into(entries, length, view(words, child.tail))
    while end > child.tail and count_of(words[end - 1]) == child.count:
        end -= 1
        perfect[child.perfect] = labels[code_of(stacks.ints, child, words[end])]
        child.perfect += 1
    child.end = end
