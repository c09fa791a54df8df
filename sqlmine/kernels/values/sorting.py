"""Keep short lists in order, in place."""

from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import (
    INT_LANES,
    View,
    count_below,
    ints_of,
    keep_first,
    load,
    maximum,
    minimum,
    shift_in,
    store,
)
from sqlmine.kernels.values.layout import NO_LABEL


@step
def _first_gap(length: int) -> int:
    gap = 1
    while 9 * gap < length:
        gap = 3 * gap + 1
    return gap


@step
def sort_by_value(values: View, labels: View, length: int) -> None:
    """Put the highest value first, and among equals the lowest label. Shell's sort: for a few, an insertion sort."""
    gap = _first_gap(length)
    while gap:
        for end in range(gap, length):
            value, label, at = values[end], labels[end], end
            while at >= gap and (values[at - gap], label) < (value, labels[at - gap]):
                values[at], labels[at], at = values[at - gap], labels[at - gap], at - gap
            values[at], labels[at] = value, label
        gap //= 3


@step
def insert(labels: View, length: int, label: int) -> None:
    """Add a label to ascending labels, which NO_LABEL follows. Each place gets the median of three candidates."""
    at, before, new = 0, -NO_LABEL - 1, ints_of(label)
    while at <= length:
        old, last = load(labels, at), labels[at + INT_LANES - 1]
        store(labels, at, maximum(shift_in(old, before), minimum(old, new)))
        at, before = at + INT_LANES, last


@step
def remove(labels: View, length: int, label: int) -> None:
    at = 0
    while at < length:
        old = load(labels, at)
        store(labels, at, minimum(keep_first(old, count_below(old, label), NO_LABEL), load(labels, at + 1)))
        at += INT_LANES
