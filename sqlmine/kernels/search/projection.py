"""Conditional databases as rows and tidlists, for sparse data: one pass over a node's rows counts all its extensions.

A projection gathers the rows on one item's tidlist, counts their items, and then stores what is still frequent,
as rows again or as bitmaps. Slots follow the order of the entries, so an item's tail is the slots above its own.
"""

from typing import Any

from sqlmine.kernels.data.sis import fill_tidlists
from sqlmine.kernels.search.covers import covers_length, fill_covers, plan_bits, start_covers
from sqlmine.kernels.search.layout import LISTS, NEEDS_SCRATCH, NO_DATA, READY, SLACK, SLOT, Space
from sqlmine.kernels.search.nodes import code_of, room_for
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

_AHEAD = 8


@step
def prefers_bitmaps(tail: Any, excluded: Any, rows: Any, items: Any) -> Any:
    """Compare the nanoseconds it takes to expand a node's children either way, if its rows hold `items` items."""
    one_count = 3 + (rows > 64) * (1.5 + rows / 250)
    bitmaps = tail * (tail / 2 + excluded) * one_count + tail * rows * (tail + excluded) / 600
    lists = 80 * tail + 10 * items + 2 * items * items / (rows + 1)
    are_small = (tail + excluded) * rows / 8 <= 16 * items + 2**18  # bytes: at most twice what lists take
    return (bitmaps <= lists) & are_small


@step
def _rows_of(space: Space, node: Record) -> tuple[View, View, View]:
    if node.row_starts < 0:
        return space.row_starts, space.row_items, space.row_weights
    return view(space.ints, node.row_starts), view(space.ints, node.row_items), view(space.ints, node.row_weights)


@step
def _tidlist_of(space: Space, node: Record, slot: int) -> tuple[View, int]:
    at_root = node.row_starts < 0
    starts = view(space.tid_starts, space.job.first_code) if at_root else view(space.ints, node.tid_starts)
    tids = space.tids if at_root else view(space.ints, node.tids)
    return view(tids, starts[slot]), starts[slot + 1] - starts[slot]


@step
def gather(space: Space, parent: Record, slot: int) -> int:
    """Copy the rows that hold the slot to the scratch arrays: whole if excluded items matter, else just their tails."""
    job = space.job
    starts, items, weights = _rows_of(space, parent)
    tids, n_tids = _tidlist_of(space, parent, slot)
    floor, room, rows, filled = -1 if job.tracks_excluded else slot, job.scratch_room - SLACK, 0, 0
    for at in range(n_tids):
        if at + 2 * _AHEAD < n_tids:
            prefetch(starts, tids[at + 2 * _AHEAD])
            prefetch(weights, tids[at + 2 * _AHEAD])
            prefetch(items, starts[tids[at + _AHEAD]])
        start, end, weight = int(starts[tids[at]]), starts[tids[at] + 1], weights[tids[at]]
        if filled + end - start > room:
            job.wanted = (filled + end - start) * n_tids // (at + 1) + 2 * SLACK
            return NEEDS_SCRATCH
        first = filled
        while start < end:
            store(space.item_weights, filled, ints_of(weight))
            filled += store_above(space.gathered_items, filled, keep_first(load(items, start), end - start, -1), floor)
            start += INT_LANES
        space.gathered_starts[rows], space.gathered_weights[rows] = first, weight
        rows += filled > first
    space.gathered_starts[rows], job.gathered = filled, rows
    job.fuel -= 10 * n_tids + 3 * filled
    return READY


@step
def count_gathered(space: Space, parent: Record, child: Record, slot: int) -> int:
    """Count the gathered items. The frequent ones become the child's excluded entries, or tail entries in `space.keys`.

    Returns the length of the tail."""
    items, weights, counts, keys = space.gathered_items, space.item_weights, space.counts, space.keys
    filled, seen = space.gathered_starts[space.job.gathered], 0
    lowest = 0 if space.job.tracks_excluded else slot + 1
    if parent.slots - lowest <= filled:  # cheaper to look at every slot than to list the ones that occur
        for at in range(filled):
            counts[items[at]] += weights[at]
        seen = parent.slots - lowest
        for at in range(seen):
            keys[at] = lowest + at
    else:
        for at in range(filled):
            keys[seen] = items[at]
            seen += counts[items[at]] == 0
            counts[items[at]] += weights[at]
    counts[slot], min_count, frequent = 0, space.job.min_count, 0
    for at in range(seen):
        item = keys[at]
        keys[frequent] = int(counts[item]) << 32 | item
        frequent += counts[item] >= min_count
        counts[item] = 0
    first, tail = child.tail, 0
    for at in range(frequent):
        keys[tail] = space.words[first - 1] = entry = keys[at]
        tail, first = tail + (entry & SLOT > slot), first - (entry & SLOT < slot)
    child.first = first
    return tail


@step
def plan_storage(space: Space, node: Record, weights: View, rows: int, items: int, as_bitmaps: bool) -> int:
    """Set the node's width, and check that the stacks can take its conditional database."""
    slots = node.end - node.first
    if as_bitmaps:
        node.width = plan_bits(space, weights, rows)
        return room_for(space, node.words_top + covers_length(slots, node.width) + SLACK, node.ints_top + slots + SLACK)
    node.width = LISTS
    return room_for(space, 0, node.ints_top + 2 * (slots + rows + items) + 3 * SLACK)


@step
def plan_projection(space: Space, child: Record) -> int:
    rows, occurrences = space.job.gathered, 0
    for at in range(child.first, child.end):
        occurrences += space.words[at] >> 32
    items = float(rows) * occurrences / child.count
    as_bitmaps = prefers_bitmaps(float(child.end - child.tail), float(child.tail - child.first), float(rows), items)
    return plan_storage(space, child, space.gathered_weights, rows, int(space.gathered_starts[rows]), as_bitmaps)


@step
def _fill_lists(space: Space, node: Record, starts: View, items: View, weights: View, rows: int) -> None:
    """Store the rows and their tidlists. A row with one item left cannot add to any count, and is dropped."""
    ints, new_slots = space.ints, space.new_slots
    node.row_starts, node.row_weights, node.row_items = (
        node.ints_top,
        node.ints_top + rows + 1,
        node.ints_top + 2 * rows + 1,
    )
    new_starts, new_items, new_weights = _rows_of(space, node)
    kept = filled = new_starts[0] = 0
    for row in range(rows):
        first, at, end = filled, int(starts[row]), starts[row + 1]
        while at < end:
            new_items[filled] = slot = new_slots[items[at]] - 1
            filled, at = filled + (slot >= 0), at + 1
        new_starts[kept + 1], new_weights[kept] = filled, weights[row]
        kept += filled - first >= 2
        filled = int(new_starts[kept])
    node.tid_starts = node.row_items + filled + SLACK
    node.tids = node.tid_starts + node.slots + 1
    node.ints_top, ints[node.tid_starts] = node.tids + filled, 0
    fill_tidlists(new_starts, new_items, 0, kept, node.slots, view(ints, node.tid_starts), view(ints, node.tids))


@step
def store_rows(space: Space, node: Record, starts: View, items: View, weights: View, rows: int) -> None:
    """Make these rows the node's conditional database, as `plan_storage` planned. Entries get new slots, in order."""
    slots, entries, old_slots = node.end - node.first, view(space.words, node.first), space.keys
    for slot in range(slots):
        old_slots[slot] = entries[slot] & SLOT
        space.new_slots[old_slots[slot]] = slot + 1
        space.ints[node.ints_top + slot] = code_of(space, node, entries[slot])
        entries[slot] += slot - old_slots[slot]
    node.codes, node.slots, node.owns_data = node.ints_top, slots, 1
    node.ints_top += slots
    if node.width == LISTS:
        _fill_lists(space, node, starts, items, weights, rows)
    else:
        start_covers(space, node, node.width)
        fill_covers(space, node, starts, items, weights, rows)
    for slot in range(slots):
        space.new_slots[old_slots[slot]] = 0


@step
def store_projection(space: Space, child: Record) -> None:
    if child.width != NO_DATA:
        store_rows(
            space, child, space.gathered_starts, space.gathered_items, space.gathered_weights, space.job.gathered
        )
