"""A node's head and entries: the parts that do not depend on how its baskets are stored."""

from sqlmine.kernels.search.layout import NEEDS_INTS, NEEDS_WORDS, READY, SLOT, Space
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import (
    INT_LANES,
    WORD_LANES,
    View,
    count_below,
    ints_of,
    keep_first,
    load,
    maximum,
    minimum,
    shift_in,
    store,
    view,
    words_of,
)

_LEAST_LABEL, _GREATEST_LABEL = -(2**31), 2**31 - 1
_GREATEST_KEY = 2**63 - 1


@step
def whole_vectors(words: int) -> int:
    return (words + WORD_LANES - 1) & -WORD_LANES


@step
def room_for(space: Space, words_end: int, ints_end: int) -> int:
    """Return READY if the stacks reach that far, else which of them Python must grow."""
    job = space.job
    if words_end > job.words_room:
        job.wanted = words_end
        return NEEDS_WORDS
    if ints_end > job.ints_room:
        job.wanted = ints_end
        return NEEDS_INTS
    return READY


@step
def code_of(space: Space, node: Record, entry: int) -> int:
    return int(space.ints[node.codes + (entry & SLOT)])


@step
def label_of(space: Space, node: Record, entry: int) -> int:
    return int(space.labels[space.job.first_code + code_of(space, node, entry)])


@step
def insert_label(source: View, size: int, label: int, target: View) -> None:
    """Write the ascending `source[:size]` with `label` in its place to `target`, which may be `source`."""
    at = size & -INT_LANES
    while at >= 0:
        current = keep_first(load(source, at), size - at, _GREATEST_LABEL)
        before = shift_in(current, source[at - 1] if at else _LEAST_LABEL)
        store(target, at, minimum(current, maximum(before, ints_of(label))))
        at -= INT_LANES


@step
def grow_head(space: Space, node: Record, label: int) -> None:
    head = view(space.ints, node.head)
    insert_label(head, node.size, label, head)
    node.size += 1


@step
def absorb_perfect(space: Space, node: Record) -> None:
    """Move the perfect items into the head: no closed or maximal itemset below the node can lack them."""
    while node.perfect:
        node.perfect -= 1
        grow_head(space, node, int(space.perfect[node.perfect]))


@step
def shell_sort(keys: View, length: int) -> None:
    gap = length
    while gap > 1:
        gap = max(gap * 3 // 8, 1) | 1
        for at in range(gap, length):
            key, hole = keys[at], at
            while hole >= gap and keys[hole - gap] > key:
                keys[hole] = keys[hole - gap]
                hole -= gap
            keys[hole] = key


@step
def sort_into(keys: View, length: int, target: View) -> None:
    """Write the distinct `keys[:length]` to `target` in ascending order.

    Most tails are short. Counting the smaller keys places each one without a branch to mispredict."""
    if length <= 2:
        first, last = keys[0], keys[max(length - 1, 0)]
        target[0], target[1] = min(first, last), max(first, last)
    elif length <= 128:
        store(keys, length, words_of(_GREATEST_KEY))
        for at in range(length):
            smaller = start = 0
            while start < length:
                smaller += count_below(load(keys, start), keys[at])
                start += WORD_LANES
            target[smaller] = keys[at]
    else:
        shell_sort(keys, length)
        for at in range(length):
            target[at] = keys[at]


@step
def set_tail(space: Space, parent: Record, child: Record, length: int) -> None:
    """Make the entries in `space.keys` the child's tail, rarest first, and set aside those in all of its baskets."""
    sort_into(space.keys, length, view(space.words, child.tail))
    end = child.tail + length
    while end > child.tail and space.words[end - 1] >> 32 == child.count:
        end -= 1
        space.perfect[child.perfect] = label_of(space, parent, space.words[end])
        child.perfect += 1
    child.end = end
