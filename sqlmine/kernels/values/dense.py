"""Dense databases: the same steps as for sparse ones, on a matrix.

Rows are equal when their words are, and every loop over a row has one length, so the processor can predict it.
"""

from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import (
    WORD_LANES,
    View,
    fill_lanes,
    popcount,
    prefetch,
    store,
    view,
    words_of,
)
from sqlmine.kernels.values.layout import Database, Goal, Scratch
from sqlmine.kernels.values.sparse import clear_row_table, row_ahead

_GOLDEN_RATIO = 0x1E3779B97F4A7C15


@step
def tally_dense(source: Database, column: Record, slots: int, scratch: Scratch) -> None:
    """Count and bound the first `slots` items in the column's rows, a vector of items at a time."""
    for first in range(0, slots, WORD_LANES):
        bounds = counts = words_of(0)
        for at in range(column.first, column.end):
            occurrence = source.occurrences[at]
            row = source.rows[occurrence.row]
            has_item = fill_lanes(words_of(0), row.members >> first)
            bounds, counts = bounds + (has_item & words_of(occurrence.bound)), counts + (has_item & words_of(row.count))
        store(scratch.lanes, 0, bounds)
        store(scratch.lanes, WORD_LANES, counts)
        for lane in range(min(slots - first, WORD_LANES)):
            tally = scratch.tallies[first + lane]
            tally.bound, tally.count = scratch.lanes[lane], scratch.lanes[WORD_LANES + lane]


@step
def _row_with(members: int, stack: Database, child: Record, table: View, last_place: int) -> Record:
    """Return the child's row that has these items, which is all zero if it is new."""
    place = (members ^ members >> 31) * _GOLDEN_RATIO >> 32 & last_place
    while table[place] >= 0:
        row = stack.rows[table[place]]
        if row.members == members:
            return row
        place = (place + 1) & last_place
    row, width, at = stack.rows[child.end_row], child.end_column - child.first_column, 0
    row.head_value, row.start, row.members, row.count = 0, child.end_entry, members, 0
    while at < width:
        store(stack.values, row.start + at, words_of(0))
        at += WORD_LANES
    table[place] = child.end_row
    child.end_row += 1
    child.end_entry += width
    return row


@step
def copy_into_dense(source: Database, column: Record, stack: Database, child: Record, scratch: Scratch) -> None:
    """Give the child a row for each distinct set of kept items, from sparse rows."""
    last_place = clear_row_table(scratch.row_table, column.end - column.first)
    last_kept = scratch.kept[child.end_column - child.first_column - 1]
    for at in range(column.first, column.end):
        prefetch(source.values, row_ahead(source, column, at))
        occurrence = source.occurrences[at]
        old = source.rows[occurrence.row]
        slots, old_values = view(source.slots, old.start), view(source.values, old.start)
        length = members = 0
        while slots[length] <= last_kept:  # the column's own entry ends this at the latest
            members, length = members | 1 << scratch.tallies[slots[length]].new_slot, length + 1
        if members >> 1:
            row = _row_with(members >> 1, stack, child, scratch.row_table, last_place)
            row.head_value += old.head_value + old_values[occurrence.place]
            row.count += old.count
            values = view(stack.values, row.start)
            for place in range(length):
                slot = scratch.tallies[slots[place]].new_slot - 1
                values[max(slot, 0)] += old_values[place] * (slot >= 0)


@step
def copy_dense(source: Database, column: Record, stack: Database, child: Record, scratch: Scratch) -> None:
    """The same from dense rows. While they are merged, their bits stand for the parent's slots."""
    last_place = clear_row_table(scratch.row_table, 2 * (column.end - column.first))
    origins, width, kept = scratch.origins, child.end_column - child.first_column, 0
    for at in range(width):
        origins[scratch.tallies[scratch.kept[at]].new_slot - 1] = scratch.kept[at]
        kept |= 1 << scratch.kept[at]
    for at in range(column.first, column.end):
        occurrence = source.occurrences[at]
        old = source.rows[occurrence.row]
        row = _row_with(old.members & kept, stack, child, scratch.row_table, last_place)
        values, old_values = view(stack.values, row.start), view(source.values, old.start)
        row.head_value += old.head_value + old_values[occurrence.place]
        row.count += old.count
        for slot in range(width):
            values[slot] += old_values[origins[slot]]
    for number in range(child.first_row, child.end_row):
        row, members = stack.rows[number], 0
        for slot in range(width):
            members |= (row.members >> origins[slot] & 1) << slot
        row.members = members


@step
def bound_dense(stack: Database, node: Record, goal: Goal, first_entry: int) -> None:
    """Fill in the node's columns. These bounds take no notice of `max_size`."""
    lacking, end, perfect = goal.min_size - node.size - 1, first_entry, node.end_perfect - node.first_column
    for number in range(node.first_row, node.end_row):
        row, before = stack.rows[number], 0
        values = view(stack.values, row.start)
        for slot in range(perfect):
            stack.columns[node.first_column + slot].value += values[slot]
            before += max(values[slot], 0)
        row.before = before
    for slot in range(perfect, node.end_column - node.first_column):
        column, earlier = stack.columns[node.first_column + slot], (1 << slot) - 1
        column.first, total_value, total_bound = end, 0, 0
        for number in range(node.first_row, node.end_row):
            row, occurrence = stack.rows[number], stack.occurrences[end]
            value, has_item = stack.values[row.start + slot], row.members >> slot & 1
            is_long_enough = popcount(row.members & earlier) >= lacking
            with_head = (row.head_value + value) * has_item
            bound = max(with_head + row.before, 0) if has_item & is_long_enough else 0
            occurrence.bound, occurrence.row, occurrence.place = bound, number, slot
            end += has_item  # or else the next row overwrites the occurrence, which saves a branch
            total_value, total_bound = total_value + with_head, total_bound + bound
            row.before += max(value, 0)
        column.value, column.bound, column.end = total_value, total_bound, end
