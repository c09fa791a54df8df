"""Sorting short runs of words."""

from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import WORD_LANES, View, count_below, load, store, words_of

_GREATEST_KEY = 2**63 - 1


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
