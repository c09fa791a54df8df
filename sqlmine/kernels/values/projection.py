"""Make a child's conditional database from its parent's: tally the items, drop the hopeless, and merge equal rows."""

from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import view
from sqlmine.kernels.support.sorting import shell_sort
from sqlmine.kernels.values.dense import bound_dense, copy_dense, copy_into_dense, tally_dense
from sqlmine.kernels.values.layout import MOST_DENSE_COLUMNS, SLACK, Columns, Database, Goal, Nodes, Scratch
from sqlmine.kernels.values.sparse import bound_row, copy_sparse, place_occurrences, tally_again, tally_sparse

_CELLS_PER_ENTRY = 8  # at most, for a matrix to be worth its zeros


@step
def _sift_all(scratch: Scratch, slots: int, floor: int, min_count: int) -> int:
    """List the promising slots in `kept`, and clear all the tallies but their counts. Return how many there are."""
    kept = 0
    for slot in range(slots):
        tally = scratch.tallies[slot]
        is_promising = (tally.bound >= floor) & (tally.count >= min_count)
        scratch.kept[kept], tally.bound = slot, 0
        tally.count *= is_promising
        kept += is_promising
    return kept


@step
def _sift_met(source: Database, column: Record, scratch: Scratch, floor: int, min_count: int) -> int:
    """The same, for sparse rows that hold few of the parent's items."""
    kept = 0
    for at in range(column.first, column.end):
        occurrence = source.occurrences[at]
        slots = view(source.slots, source.rows[occurrence.row].start)
        for place in range(occurrence.place):
            tally = scratch.tallies[slots[place]]
            if tally.bound >= floor and tally.count >= min_count:
                scratch.kept[kept], tally.new_slot, kept = slots[place], 1, kept + 1
            tally.bound = 0
            tally.count *= tally.new_slot
    shell_sort(scratch.kept, kept)
    return kept


@step
def _sift_again(source: Database, column: Record, scratch: Scratch, kept: int, floor: int) -> int:
    """Dropping items lowers the bounds of the others. Go on for as long as that drops many of too many."""
    before = 2 * kept
    while kept > MOST_DENSE_COLUMNS and 4 * kept < 3 * before:
        tally_again(source, column, scratch.tallies)
        before, kept = kept, 0
        for at in range(before):
            tally = scratch.tallies[scratch.kept[at]]
            is_promising = tally.bound >= floor
            scratch.kept[kept], tally.bound, tally.new_slot = scratch.kept[at], 0, 0
            tally.count *= is_promising
            kept += is_promising
    return kept


@step
def _find_promising(source: Database, parent: Record, scratch: Scratch, floor: int, min_count: int) -> tuple[int, int]:
    """Choose the items that the parent's next child keeps. Return their number, and the entries read."""
    column, slots = source.columns[parent.child], parent.child - parent.first_column
    if parent.is_dense:
        tally_dense(source, column, slots, scratch)
        entries = slots * (column.end - column.first)
    else:
        entries = tally_sparse(source, column, scratch.tallies)
    if slots <= 4 * entries:
        kept = _sift_all(scratch, slots, floor, min_count)
    else:
        kept = _sift_met(source, column, scratch, floor, min_count)
    return _sift_again(source, column, scratch, kept, floor) if 8 * kept < 7 * slots else kept, entries


@step
def _forget(scratch: Scratch, kept: int) -> None:
    for at in range(kept):
        tally = scratch.tallies[scratch.kept[at]]
        tally.count = tally.new_slot = 0


@step
def _start_child(parent: Record, column: Record, child: Record, is_parent_stacked: bool) -> None:
    """Make the node of a column, with an empty database on top of the stack."""
    child.value, child.count, child.size, child.label = column.value, column.count, parent.size + 1, column.label
    child.first_row = child.end_row = parent.end_row * is_parent_stacked
    child.end_entry = parent.end_entry * is_parent_stacked
    child.children = 0
    child.first_column = child.end_perfect = child.end_column = parent.end_column * is_parent_stacked


@step
def _prefers_dense(child: Record, goal: Goal, scratch: Scratch, kept: int) -> bool:
    """A matrix is quicker unless it is mostly zeros, or `max_size` is so near that its bounds would be loose."""
    if kept > min(MOST_DENSE_COLUMNS, 2 * (goal.max_size - child.size)):
        return False
    entries = 0
    for at in range(kept):
        entries += scratch.tallies[scratch.kept[at]].count
    return kept * child.count <= _CELLS_PER_ENTRY * entries


@step
def _has_room(cursor: Record, child: Record, rows: int, entries: int, columns: int) -> bool:
    cursor.wanted_rows = child.first_row + rows
    cursor.wanted_entries = child.end_entry + entries + SLACK
    cursor.wanted_columns = child.first_column + columns
    return (
        cursor.wanted_rows <= cursor.most_rows
        and cursor.wanted_entries <= cursor.most_entries
        and cursor.wanted_columns <= cursor.most_columns
    )


@step
def _open_columns(old: Columns, parent: Record, new: Columns, child: Record, scratch: Scratch, kept: int) -> None:
    """Give the kept items their new slots: the perfect ones first, and otherwise in the parent's order."""
    perfect = 0
    for at in range(kept):
        perfect += scratch.tallies[scratch.kept[at]].count == child.count
    child.end_perfect, child.children = child.first_column + perfect, kept - perfect
    child.end_column = child.first_column + kept
    next_perfect, next_other = 0, perfect
    for at in range(kept):
        tally = scratch.tallies[scratch.kept[at]]
        is_perfect = tally.count == child.count
        slot = next_perfect if is_perfect else next_other
        next_perfect, next_other = next_perfect + is_perfect, next_other + 1 - is_perfect
        column, tally.new_slot = new[child.first_column + slot], slot + 1
        column.label, column.count = old[parent.first_column + scratch.kept[at]].label, tally.count
        column.value = column.bound = column.end = 0


@step
def _fill(source: Database, parent: Record, stack: Database, child: Record, goal: Goal, scratch: Scratch) -> None:
    """Give a child that has its columns its rows, and bound the columns."""
    column, first_entry = source.columns[parent.child], child.end_entry
    if child.is_dense:
        if parent.is_dense:
            copy_dense(source, column, stack, child, scratch)
        else:
            copy_into_dense(source, column, stack, child, scratch)
        bound_dense(stack, child, goal, first_entry)
    else:
        copy_sparse(source, column, stack, child, scratch)
        place_occurrences(stack, child, first_entry)
        for number in range(child.first_row, child.end_row):
            bound_row(stack, child, number, goal, scratch.largest)


@step
def _take_lone_row(source: Database, parent: Record, occurrence: Record, columns: Columns, child: Record) -> None:
    """With one row, every item is perfect, and the columns are all that the child needs."""
    row = source.rows[occurrence.row]
    for place in range(occurrence.place):
        slot = place if parent.is_dense else source.slots[row.start + place]
        column = columns[child.end_column]
        column.label, column.value = source.columns[parent.first_column + slot].label, source.values[row.start + place]
        child.end_column += row.members >> place & 1 if parent.is_dense else 1
    child.end_perfect = child.end_column


@step
def project(cursor: Record, path: Nodes, source: Database, stack: Database, goal: Goal, scratch: Scratch) -> bool:
    """Make the next child of the deepest node, whose database is in `source`. Tell whether the stack had room."""
    parent, child = path[cursor.depth], path[cursor.depth + 1]
    column = source.columns[parent.child]
    rows, occurrence = column.end - column.first, source.occurrences[column.first]
    _start_child(parent, column, child, cursor.depth > 0)
    if child.size == goal.max_size:
        return True
    if rows == 1:
        cursor.fuel -= 4 * occurrence.place
        fits = _has_room(cursor, child, 0, 0, occurrence.place)
        if fits:
            _take_lone_row(source, parent, occurrence, stack.columns, child)
        return fits
    kept, entries = _find_promising(source, parent, scratch, cursor.floor, cursor.min_count)
    cursor.fuel -= 4 * entries + 16 * rows
    child.is_dense = parent.is_dense or _prefers_dense(child, goal, scratch, kept)
    fits = _has_room(cursor, child, rows, rows * kept if child.is_dense else min(rows * kept, entries), kept)
    if fits and kept:
        _open_columns(source.columns, parent, stack.columns, child, scratch, kept)
        _fill(source, parent, stack, child, goal, scratch)
    _forget(scratch, kept)
    return fits
