"""Sparse databases: tally the items of some rows, copy those rows, and bound the columns.

Below a column's child, a row adds to an itemset the value of the head, that of the column's item, and those of some
entries before it. The bound takes only the positive ones, and only as many as `max_size` leaves room for. An itemset
may also escape the row, so a row's bound is never below 0. That is what keeps the search exact with negative values.
"""

from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import INT_LANES, View, prefetch, scramble, view
from sqlmine.kernels.values.layout import Database, Goal, Scratch, Tallies

_AHEAD = 6  # occurrences between asking for a row's memory and using it


@step
def row_ahead(source: Database, column: Record, at: int) -> int:
    """Ask for the rows of the occurrences that follow. Return where the entries of the nearer one start."""
    last = column.end - 1
    prefetch(source.rows, source.occurrences[min(at + 2 * _AHEAD, last)].row)
    start = source.rows[source.occurrences[min(at + _AHEAD, last)].row].start
    prefetch(source.slots, start)
    prefetch(source.slots, start + INT_LANES)
    return start


@step
def tally_sparse(source: Database, column: Record, tallies: Tallies) -> int:
    """Count and bound each item that stands before the column's in a row. Return the entries read."""
    entries = 0
    for at in range(column.first, column.end):
        row_ahead(source, column, at)
        occurrence = source.occurrences[at]
        row = source.rows[occurrence.row]
        slots, bound, count = view(source.slots, row.start), occurrence.bound, row.count
        for place in range(occurrence.place):
            tally = tallies[slots[place]]
            tally.bound += bound
            tally.count += count
        entries += occurrence.place
    return entries


@step
def tally_again(source: Database, column: Record, tallies: Tallies) -> None:
    """Bound the kept items, which are those with a count, without the values of the others."""
    for at in range(column.first, column.end):
        occurrence = source.occurrences[at]
        row = source.rows[occurrence.row]
        slots, values = view(source.slots, row.start), view(source.values, row.start)
        bound = row.head_value + values[occurrence.place]
        for place in range(occurrence.place):
            bound += max(values[place], 0) * (tallies[slots[place]].count > 0)
        bound = min(max(bound, 0), occurrence.bound)
        for place in range(occurrence.place):
            tally = tallies[slots[place]]
            tally.bound += bound * (tally.count > 0)


@step
def clear_row_table(table: View, rows: int) -> int:
    """Make an empty hash table for that many rows. Return the mask that turns a hash into a place."""
    places = 4
    while places < 2 * rows:
        places *= 2
    for place in range(places):
        table[place] = -1
    return places - 1


@step
def _copy_row(source: Database, occurrence: Record, stack: Database, child: Record, tallies: Tallies) -> int:
    """Write the kept entries of an occurrence's row after the child's last row. Return a hash of their slots."""
    old, new = source.rows[occurrence.row], stack.rows[child.end_row]
    old_slots, old_values = view(source.slots, old.start), view(source.values, old.start)
    slots, values = view(stack.slots, child.end_entry), view(stack.values, child.end_entry)
    perfect = child.end_perfect - child.first_column
    length, digest = perfect, 0
    for place in range(occurrence.place):
        slot = tallies[old_slots[place]].new_slot - 1
        to = slot if 0 <= slot < perfect else length  # a dropped entry lands past the end, which saves a branch
        slots[to], values[to] = slot, old_values[place]
        length += slot >= perfect
        digest += scramble(slot + 1)  # which is 0 for a dropped entry
    new.head_value = old.head_value + old_values[occurrence.place]
    new.start, new.length, new.count = child.end_entry, length, old.count
    return digest


@step
def _have_same_slots(slots: View, one: Record, other: Record) -> bool:
    place = 0
    while place < one.length == other.length and slots[one.start + place] == slots[other.start + place]:
        place += 1
    return place == one.length


@step
def _merge_into(values: View, row: Record, equal: Record) -> None:
    row.head_value += equal.head_value
    row.count += equal.count
    sums, more = view(values, row.start), view(values, equal.start)
    for place in range(row.length):
        sums[place] += more[place]


@step
def copy_sparse(source: Database, column: Record, stack: Database, child: Record, scratch: Scratch) -> None:
    """Give the child a row for each distinct set of kept items."""
    table = scratch.row_table
    last_place = clear_row_table(table, column.end - column.first)
    for at in range(column.first, column.end):
        prefetch(source.values, row_ahead(source, column, at))
        place = _copy_row(source, source.occurrences[at], stack, child, scratch.tallies) & last_place
        row = stack.rows[child.end_row]
        if row.length == 0:
            continue
        while table[place] >= 0 and not _have_same_slots(stack.slots, row, stack.rows[table[place]]):
            place = (place + 1) & last_place
        if table[place] >= 0:
            _merge_into(stack.values, stack.rows[table[place]], row)
        else:
            table[place] = child.end_row
            child.end_row += 1
            child.end_entry += row.length


@step
def place_occurrences(stack: Database, node: Record, first_entry: int) -> None:
    """Give each column an empty list, with room for as many occurrences as it has entries."""
    for entry in range(first_entry, node.end_entry):
        stack.columns[node.first_column + stack.slots[entry]].end += 1
    first = first_entry
    for at in range(node.first_column, node.end_column):
        column = stack.columns[at]
        column.first, column.end, first = first, first, first + column.end


@step
def _keep_largest(largest: View, length: int, value: int) -> int:
    """Offer a value to the `length` largest so far. Return what their sum gains."""
    if length == 0 or value <= largest[0]:
        return 0
    gain, at = value - largest[0], 1
    while at < length and largest[at] < value:
        largest[at - 1], at = largest[at], at + 1
    largest[at - 1] = value
    return gain


@step
def bound_row(database: Database, node: Record, number: int, goal: Goal, largest: View) -> None:
    """Add a row to the node's columns, whose lists of occurrences have their places."""
    first_column, perfect = node.first_column, node.end_perfect - node.first_column
    lacking, room = goal.min_size - node.size - 1, goal.max_size - node.size - 1  # items, once a child has its own
    row = database.rows[number]
    slots, values = view(database.slots, row.start), view(database.values, row.start)
    is_limited, head_value, before = room < row.length - 1, row.head_value, 0
    for at in range(room if is_limited else 0):
        largest[at] = 0
    for place in range(row.length):
        column, value = database.columns[first_column + slots[place]], values[place]
        column.value += value
        if place >= perfect:
            occurrence = database.occurrences[column.end]
            bound = max(head_value + value + before, 0) if place >= lacking else 0
            occurrence.bound, occurrence.row, occurrence.place = bound, number, place
            column.end += 1
            column.bound += bound
            column.value += head_value
        before += _keep_largest(largest, room, value) if is_limited else max(value, 0)
