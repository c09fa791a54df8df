"""From each customer's rows, in any order, to the histories that the search reads."""

from typing import Annotated, NamedTuple

from sqlmine.kernels.sequences.layout import ROOT, Tallies
from sqlmine.kernels.sequences.scanning import keep_frequent, tally
from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, Record, kernel, records, step
from sqlmine.kernels.support.machine import View, view, views
from sqlmine.kernels.support.sorting import shell_sort

REPEAT = -1  # in place of an item that its step holds already


class Events(NamedTuple):
    """Customer c's rows are those from `offsets[c]` to `offsets[c + 1]`, in order of time and then of item."""

    offsets: Longs
    items: Ints
    times: Longs


@step
def _is_in_order(items: View, times: View, length: int) -> bool:
    faults = 0
    for row in range(1, length):
        faults += (times[row] < times[row - 1]) | ((times[row] == times[row - 1]) & (items[row] <= items[row - 1]))
    return faults == 0


@step
def _without_runs(values: View, length: int, target: View) -> int:
    """Copy the values that differ from the one before, and count them."""
    target[0], kept = values[0], 1
    for at in range(1, length):
        value = values[at]
        target[kept] = value
        kept += value != target[kept - 1]
    return kept


@step
def _index_of(values: View, length: int, value: int) -> int:
    """Find a value among ascending ones."""
    low = 0
    while length > 1:
        half = length >> 1
        low += half if values[low + half] <= value else 0
        length -= half
    return low


@step
def _sort_history(items: View, times: View, length: int, step_times: View, keys: View) -> None:
    """Sort rows in place. Numbering the distinct times first lets one word hold a row's step and item."""
    steps = _without_runs(times, length, step_times)
    shell_sort(step_times, steps)
    steps, number = _without_runs(step_times, steps, step_times), 0
    for row in range(length):
        if step_times[number] != times[row]:
            number = _index_of(step_times, steps, times[row])
        keys[row] = packed(number, items[row])
    shell_sort(keys, length)
    for row in range(length):
        is_repeat = row > 0 and keys[row] == keys[row - 1]
        times[row], items[row] = step_times[high_half(keys[row])], REPEAT if is_repeat else low_half(keys[row])


@kernel
def sort_histories(offsets: LongsIn, items: IntsIn, times: LongsIn, events: Events, scratch: Longs) -> None:
    """Copy these customers' rows to the same places in `events`, in order. `scratch` is twice the longest history."""
    for customer in range(len(offsets) - 1):
        first, length = offsets[customer], offsets[customer + 1] - offsets[customer]
        own_items, own_times = view(events.items, first), view(events.times, first)
        given_items, given_times = view(items, first), view(times, first)
        for row in range(length):
            own_items[row], own_times[row] = given_items[row], given_times[row]
        if not _is_in_order(own_items, own_times, length):
            _sort_history(own_items, own_times, length, view(scratch, 0), view(scratch, length))


@step
def _has_marks(events: Events, customer: int, marks: View, required: int) -> bool:
    if required:
        for row in range(events.offsets[customer], events.offsets[customer + 1]):
            if events.items[row] != REPEAT:
                required &= ~marks[events.items[row]]
    return required == 0


@step
def _tally_items(events: Events, customer: int, marks: View, tallies: Tallies, met: int) -> int:
    """Count one customer's items that have marks. Return the number of items met in the group so far."""
    for row in range(events.offsets[customer], events.offsets[customer + 1]):
        item = int(events.items[row])
        if item != REPEAT and marks[item]:
            met += tally(tallies, item, customer, row, met)
    return met


@step
def _copy_frequent(events: Events, customer: int, tallies: Tallies, kept: Events, occurrences: View) -> None:
    position = kept.offsets[customer]
    for row in range(events.offsets[customer], events.offsets[customer + 1]):
        item = events.items[row]
        if item != REPEAT and tallies.counts[item]:
            kept.items[position], kept.times[position] = item, events.times[row]
            occurrences[tallies.cursors[item]] = packed(customer, position)
            tallies.cursors[item] += 1
            position += 1
    kept.offsets[customer + 1] = position


@kernel
def find_roots(
    events: Events,
    groups: LongsIn,
    min_counts: LongsIn,
    marks: LongsIn,
    required: int,
    tallies: Tallies,
    kept: Events,
    roots: Annotated[Record, records(ROOT)],
    occurrences: Longs,
) -> int:
    """List each group's frequent items with their occurrences, and keep only their rows. Return how many there are.

    A customer whose items do not have all the `required` marks keeps no rows."""
    rows, scratch, target, item_marks = views(events), views(tallies), views(kept), view(marks, 0)
    n_roots = n_occurrences = 0
    for group in range(len(groups) - 1):
        met = 0
        for customer in range(groups[group], groups[group + 1]):
            if _has_marks(rows, customer, item_marks, required):
                met = _tally_items(rows, customer, item_marks, scratch, met)
        frequent = keep_frequent(scratch, met, min_counts[group])
        for at in range(frequent):
            root, item = roots[n_roots + at], scratch.codes[at]
            root.group, root.item, root.count = group, item, high_half(scratch.counts[item])
            root.first, root.end = n_occurrences, n_occurrences + low_half(scratch.counts[item])
            scratch.cursors[item], n_occurrences = root.first, root.end
        for customer in range(groups[group], groups[group + 1]):
            target.offsets[customer + 1] = target.offsets[customer]
            if frequent and _has_marks(rows, customer, item_marks, required):
                _copy_frequent(rows, customer, scratch, target, view(occurrences, 0))
        for at in range(frequent):
            scratch.counts[scratch.codes[at]] = 0
        n_roots += frequent
    return n_roots


@kernel
def find_bounds(events: Events, deadlines: LongsIn, bounds: Longs) -> None:
    """Fill `Histories.bounds`. A position's deadline is the latest time within the gap, if there is a gap."""
    offsets, times = events.offsets, view(events.times, 0)
    for customer in range(len(offsets) - 1):
        first, end = offsets[customer], offsets[customer + 1]
        step_end = reach = end
        for position in range(end - 1, first - 1, -1):
            if len(deadlines):
                # Deadlines fall with the times, except that a month from January 30 may end after one from the 31st.
                while reach < end and times[reach] <= deadlines[position]:
                    reach += 1
                while times[reach - 1] > deadlines[position]:
                    reach -= 1
            bounds[position] = packed(step_end, reach)
            step_end = position if position > first and times[position - 1] != times[position] else step_end


@kernel
def find_marks_ahead(events: Events, marks: LongsIn, marks_ahead: Longs) -> None:
    offsets = events.offsets
    for customer in range(len(offsets) - 1):
        ahead = 0
        for position in range(offsets[customer + 1] - 1, offsets[customer] - 1, -1):
            marks_ahead[position] = ahead
            ahead |= marks[events.items[position]]
