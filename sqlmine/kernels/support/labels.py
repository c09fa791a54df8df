"""Short ascending lists of 32-bit labels, changed a vector at a time. Each needs a vector's room after its end."""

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

_LEAST_LABEL = -(2**31)
NO_LABEL = 2**31 - 1  # what `insert_label` leaves after a list's end, and `remove_label` needs there


@step
def insert_label(source: View, size: int, label: int, target: View) -> None:
    """Write the ascending `source[:size]` with `label` in its place to `target`, which may be `source`.

    Each place gets the middle one of the label, its own old value and the one before, so there is no search."""
    at = size & -INT_LANES
    while at >= 0:
        current = keep_first(load(source, at), size - at, NO_LABEL)
        before = shift_in(current, source[at - 1] if at else _LEAST_LABEL)
        store(target, at, minimum(current, maximum(before, ints_of(label))))
        at -= INT_LANES


@step
def remove_label(labels: View, size: int, label: int) -> None:
    at = 0
    while at < size:
        old = load(labels, at)
        store(labels, at, minimum(keep_first(old, count_below(old, label), NO_LABEL), load(labels, at + 1)))
        at += INT_LANES


@step
def copy_labels(source: View, size: int, target: View) -> None:
    at = 0
    while at < size:
        store(target, at, load(source, at))
        at += INT_LANES
