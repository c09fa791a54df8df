"""Conditional databases as rows and tidlists, for sparse data: one pass over a node's rows counts all its extensions.

A projection gathers the rows on one item's tidlist, counts their items, and then stores what is still frequent,
as rows again or as bitmaps. Columns follow the order of the entries, so an item's tail is the columns above its own.
"""

from typing import Any

from sqlmine.kernels.data.sis import fill_tidlists
from sqlmine.kernels.search.covers import covers_length, fill_covers, plan_bits, start_covers
from sqlmine.kernels.search.layout import LISTS, NEEDS_SCRATCH, READY, SLACK, Gathered, Rows, Scratch, Stacks, Workspace
from sqlmine.kernels.search.nodes import code_of, column_of, count_of, entry_of, room_for
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import (
    INT_LANES,
    View,
    ints_of,
    keep_first,
    load,
    prefetch,
    store,
    store_above,
    view,
)

_AHEAD = 8  # rows between asking for memory and reading it


@step
def prefers_bitmaps(tail: Any, excluded: Any, rows: Any, items: Any) -> Any:
    """Compare the nanoseconds it takes to expand a node's children either way, if its rows hold `items` items."""
    one_count = 3 + (rows > 64) * (1.5 + rows / 250)
    bitmaps = tail * (tail / 2 + excluded) * one_count + tail * rows * (tail + excluded) / 600
    lists = 80 * tail + 10 * items + 2 * items * items / (rows + 1)
    are_small = (tail + excluded) * rows / 8 <= 16 * items + 2**18  # bytes: at most twice what lists take
    return (bitmaps <= lists) & are_small


@step
def _stored_rows(ints: View, node: Record) -> Rows:
    return Rows(view(ints, node.row_starts), view(ints, node.row_items), view(ints, node.row_weights))


@step
def _copy_rows(rows: Rows, tids: View, n_tids: int, lowest: int, gathered: Gathered) -> int:
    """Copy these rows' columns from `lowest` up, leaving out the rows that have none."""
    out, room, kept, filled = gathered.rows, gathered.sizes.room - SLACK, 0, 0
    for at in range(n_tids):
        if at + 2 * _AHEAD < n_tids:
            prefetch(rows.starts, tids[at + 2 * _AHEAD])
            prefetch(rows.weights, tids[at + 2 * _AHEAD])
            first, end = rows.starts[tids[at + _AHEAD]], rows.starts[tids[at + _AHEAD] + 1]
            prefetch(rows.items, first)
            prefetch(rows.items, (first + end + INT_LANES) >> 1)
            prefetch(rows.items, end + INT_LANES - 1)  # as far as the last vector may reach
        start, end, weight = int(rows.starts[tids[at]]), rows.starts[tids[at] + 1], rows.weights[tids[at]]
        if filled + end - start > room:
            gathered.sizes.asked = filled * n_tids // (at + 1) + end - start + 2 * SLACK
            return NEEDS_SCRATCH
        first = filled
        while start < end:
            store(gathered.item_weights, filled, ints_of(weight))
            filled += store_above(out.items, filled, keep_first(load(rows.items, start), end - start, -1), lowest - 1)
            start += INT_LANES
        out.starts[kept], out.weights[kept] = first, weight
        kept += filled > first
    out.starts[kept], gathered.sizes.rows = filled, kept
    return READY


@step
def lowest_column(goal: Record, parent: Record, column: int) -> int:
    """The first column that a child's projection needs: all of them if excluded items matter, else its tail."""
    is_root = parent.row_starts < 0
    return 0 if goal.tracks_excluded and not (is_root and goal.ignores_rarer) else column + 1


@step
def gather(work: Workspace, parent: Record, column: int, lowest: int) -> int:
    """Copy the parent's rows that hold the column to `work.gathered`."""
    sis, ints = work.sis, work.stacks.ints
    rows, starts, tids = sis.rows, view(sis.tid_starts, work.position.first_code), sis.tids
    if parent.row_starts >= 0:
        rows, starts, tids = _stored_rows(ints, parent), view(ints, parent.tid_starts), view(ints, parent.tids)
    n_tids = starts[column + 1] - starts[column]
    work.position.nanoseconds_left -= 40 * n_tids
    return _copy_rows(rows, view(tids, starts[column]), n_tids, lowest, work.gathered)


@step
def _tally(gathered: Gathered, scratch: Scratch, lowest: int, columns: int) -> int:
    """Sum the weights of the gathered items in `scratch.counts`. List the columns that may occur, and say how many."""
    items, weights, counts, seen = gathered.rows.items, gathered.item_weights, scratch.counts, scratch.seen
    filled, n_seen = gathered.rows.starts[gathered.sizes.rows], 0
    if columns - lowest <= filled:  # cheaper to look at every column than to list the ones that occur
        for at in range(filled):
            counts[items[at]] += weights[at]
        for at in range(columns - lowest):
            seen[at] = lowest + at
        return columns - lowest
    for at in range(filled):
        seen[n_seen] = items[at]
        n_seen += counts[items[at]] == 0
        counts[items[at]] += weights[at]
    return n_seen


@step
def count_gathered(gathered: Gathered, scratch: Scratch, column: int, lowest: int, columns: int, min_count: int) -> int:
    """Put the frequent gathered items, other than `column`, in `scratch.entries`, and say how many."""
    n_seen, counts, frequent = _tally(gathered, scratch, lowest, columns), scratch.counts, 0
    counts[column] = 0
    for at in range(n_seen):
        other = scratch.seen[at]
        scratch.entries[frequent] = entry_of(int(counts[other]), other)
        frequent += counts[other] >= min_count
        counts[other] = 0
    return frequent


@step
def set_excluded(words: View, child: Record, entries: View, length: int, column: int) -> int:
    """Make the entries below `column` the child's excluded ones. Keep the others in `entries`, and say how many."""
    first, tail = child.tail, 0
    for at in range(length):
        # Write the entry to both sides and advance one: which side it belongs to would be mispredicted half the time.
        entry = entries[at]
        entries[tail], words[first - 1] = entry, entry
        tail += column_of(entry) > column
        first -= column_of(entry) < column
    child.first = first
    return tail


@step
def plan_storage(stacks: Stacks, classes: View, node: Record, rows: Rows, n_rows: int, as_bitmaps: bool) -> int:
    """Set the node's width, and check that the stacks can take these rows as its conditional database."""
    columns = node.end - node.first
    if as_bitmaps:
        node.width = plan_bits(classes, rows.weights, n_rows)
        words = covers_length(columns, node.width)
        return room_for(stacks, node.words_top + words + SLACK, node.ints_top + columns + SLACK)
    node.width = LISTS
    return room_for(stacks, 0, node.ints_top + 2 * (columns + n_rows + rows.starts[n_rows]) + 3 * SLACK)


@step
def projects_to_bitmaps(words: View, child: Record, n_rows: int) -> bool:
    occurrences = 0
    for at in range(child.first, child.end):
        occurrences += count_of(words[at])
    items = float(n_rows) * occurrences / child.count
    return prefers_bitmaps(float(child.end - child.tail), float(child.tail - child.first), float(n_rows), items)


@step
def _fill_lists(ints: View, new_columns: View, node: Record, rows: Rows, n_rows: int) -> None:
    """Store the rows and their tidlists. A row with one item left cannot add to any count, and is dropped."""
    node.row_starts, node.row_weights = node.ints_top, node.ints_top + n_rows + 1
    node.row_items = node.row_weights + n_rows
    stored = _stored_rows(ints, node)
    kept = filled = stored.starts[0] = 0
    for row in range(n_rows):
        first, at, end = filled, int(rows.starts[row]), rows.starts[row + 1]
        while at < end:
            stored.items[filled] = column = new_columns[rows.items[at]] - 1
            filled, at = filled + (column >= 0), at + 1
        stored.starts[kept + 1], stored.weights[kept] = filled, rows.weights[row]
        kept += filled - first >= 2
        filled = int(stored.starts[kept])
    node.tid_starts = node.row_items + filled + SLACK
    node.tids = node.tid_starts + node.columns + 1
    node.ints_top, ints[node.tid_starts] = node.tids + filled, 0
    tid_starts, tids = view(ints, node.tid_starts), view(ints, node.tids)
    fill_tidlists(stored.starts, stored.items, 0, kept, node.columns, tid_starts, tids)


@step
def store_rows(stacks: Stacks, scratch: Scratch, node: Record, rows: Rows, n_rows: int) -> None:
    """Make these rows the node's conditional database, as `plan_storage` planned. Entries get new columns, in order."""
    columns, entries = node.end - node.first, view(stacks.words, node.first)
    for column in range(columns):
        scratch.old_columns[column] = column_of(entries[column])
        scratch.new_columns[column_of(entries[column])] = column + 1
        stacks.ints[node.ints_top + column] = code_of(stacks.ints, node, entries[column])
        entries[column] = entry_of(count_of(entries[column]), column)
    node.codes, node.columns, node.owns_data = node.ints_top, columns, 1
    node.ints_top += columns
    if node.width == LISTS:
        _fill_lists(stacks.ints, scratch.new_columns, node, rows, n_rows)
    else:
        start_covers(stacks.words, scratch.classes, node, node.width)
        fill_covers(stacks.words, scratch, node, rows, n_rows)
    for column in range(columns):
        scratch.new_columns[scratch.old_columns[column]] = 0
