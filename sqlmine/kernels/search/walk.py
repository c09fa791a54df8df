"""The depth-first walk that all four miners share. Each supplies a `visit` that makes a child node and reports it.

Children are visited commonest first, the reverse pre-order of Calders and Goethals: dfNDI needs it, `top` finds its
threshold early by it, and the other miners do not mind, since they judge a node by its own baskets alone.
"""

from typing import Any

from sqlmine.kernels.search.compaction import compact, worth_compacting
from sqlmine.kernels.search.covers import count_entries, count_with, inherit_covers
from sqlmine.kernels.search.layout import (
    FINISHED,
    GROUPS,
    LISTS,
    NO_DATA,
    OUTPUT_FULL,
    PAUSED,
    PRUNED,
    READY,
    SLACK,
    SLOT,
    Space,
)
from sqlmine.kernels.search.nodes import grow_head, insert_label, label_of, room_for, set_tail, whole_vectors
from sqlmine.kernels.search.projection import (
    count_gathered,
    gather,
    plan_projection,
    plan_storage,
    store_projection,
    store_rows,
)
from sqlmine.kernels.search.reporting import has_room, size_limit
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import WORD_LANES, load, store, view

# What a miner needs to know of excluded items: nothing, whether one is in all of a node's baskets, or their counts.
IGNORES_EXCLUDED, TESTS_EXCLUDED, COUNTS_EXCLUDED = range(3)


@step
def open_root(space: Space, root: Record, position: int) -> int:
    """Make the node of the empty itemset, or of the required items, for one of the task's groups."""
    job, number = space.job, space.job.last_group - position
    group = space.groups[number]
    if group.count < group.min_count:
        return PRUNED
    root.first, root.tail, root.end, root.words_top = 0, group.excluded, group.live, whole_vectors(group.live + 2)
    root.codes, root.slots, root.head = 0, group.live, group.live
    root.ints_top = root.head + job.longest + SLACK
    first_row, rows = group.first_row, group.end_row - group.first_row
    status = room_for(space, root.words_top + SLACK, root.ints_top + SLACK)
    if status == READY and group.is_dense:
        status = plan_storage(space, root, view(space.row_weights, first_row), rows, 0, group.is_dense > 0)
    if status != READY:
        return status
    job.group, job.first_code, job.min_count = number, group.first_code, group.min_count
    job.heap_size, job.tie_size, job.root_cursor = 0, job.max_size, -1
    root.count, root.size, root.perfect, root.owns_data = group.count, 0, group.perfect - group.live, 1
    for code in range(group.live):
        space.words[code], space.ints[code] = int(space.item_counts[group.first_code + code]) << 32 | code, code
    for code in range(group.live, group.perfect):
        space.perfect[code - group.live] = space.labels[group.first_code + code]
    for code in range(group.perfect, group.required):
        grow_head(space, root, int(space.labels[group.first_code + code]))
    if group.is_dense:
        store_rows(
            space, root, view(space.row_starts, first_row), space.row_items, view(space.row_weights, first_row), rows
        )
    else:
        root.width, root.row_starts = LISTS, -1
    root.cursor = group.anchors - 1
    job.fuel -= 20 * rows + 5 * group.live
    return READY


@step
def start_child(space: Space, parent: Record, child: Record, position: int) -> int:
    """Make the child's head, and room for its entries and cover. It has no tail and no data yet."""
    entry, excluded = space.words[position], position - parent.first if space.job.tracks_excluded else 0
    child.tail = child.first = child.end = parent.words_top + excluded + WORD_LANES
    child.words_top = whole_vectors(child.tail + parent.end - position + 1)
    child.head, child.size = parent.ints_top, parent.size + 1
    child.ints_top = child.head + child.size + parent.end - position + SLACK
    status = room_for(space, child.words_top + 2 * max(parent.width, 0) + SLACK, child.ints_top + SLACK)
    if status == READY:
        child.count, child.perfect, child.codes = entry >> 32, parent.perfect, parent.codes
        child.width, child.owns_data = NO_DATA, 0
        label = label_of(space, parent, entry)
        insert_label(view(space.ints, parent.head), parent.size, label, view(space.ints, child.head))
    return status


@step
def _branch_lists(space: Space, parent: Record, child: Record, position: int) -> int:
    job, slot = space.job, space.words[position] & SLOT
    status = gather(space, parent, slot)
    if status != READY:
        return status
    tail = count_gathered(space, parent, child, slot)
    for at in range(child.first, child.tail):
        if space.words[at] >> 32 == child.count:
            return PRUNED
    set_tail(space, parent, child, tail)
    if child.end == child.tail or child.end - child.first < 2 or child.size + (not job.tracks_excluded) >= job.max_size:
        return READY
    status = plan_projection(space, child)
    if status == READY:
        store_projection(space, child)
    return status


@step
def _inherit_excluded(space: Space, parent: Record, child: Record, position: int) -> bool:
    """Copy the entries before `position`. Fail if all the child's baskets hold one: its branch has these itemsets.

    The copies keep the parent's counts, which are upper bounds, until `recount_excluded`."""
    words, count = space.words, child.count
    at, least = position, count if child.width > 1 else 0  # counting one word costs less than guessing a branch wrong
    while at > parent.first:
        at -= 1
        if words[at] >> 32 >= least and count_with(space, child, child.cover, words[at]) == count:
            return False
    child.first, at = child.tail - (position - parent.first), 0
    while at < position - parent.first:
        store(words, child.first + at, load(words, parent.first + at))
        at += WORD_LANES
    return True


@step
def recount_excluded(space: Space, node: Record) -> None:
    """Drop the excluded items that are no longer frequent, before the node's children inherit them."""
    if node.width > 0 and not node.owns_data:
        frequent = count_entries(space, node, node.first, node.tail, space.keys)
        node.first = node.tail - frequent
        for at in range(frequent):
            space.words[node.first + at] = space.keys[at]


@step
def branch(space: Space, parent: Record, child: Record, position: int, needs: int) -> int:
    """Make the node for the parent's head plus the entry at `position`, with its tail counted and its data ready."""
    if parent.width == GROUPS:
        return open_root(space, child, position)
    job = space.job
    limit = size_limit(space, space.words[position] >> 32)
    if parent.size >= limit or parent.size + parent.perfect + parent.end - position < job.min_size:
        return PRUNED
    status = start_child(space, parent, child, position)
    is_leaf = position + 1 == parent.end or child.size == limit
    if status != READY or parent.width == NO_DATA or (is_leaf and needs == IGNORES_EXCLUDED):
        pass
    elif parent.width == LISTS:
        status = _branch_lists(space, parent, child, position)
    else:
        inherit_covers(space, parent, child, space.words[position], 0)
        if needs != IGNORES_EXCLUDED and not _inherit_excluded(space, parent, child, position):
            return PRUNED
        set_tail(space, parent, child, count_entries(space, child, position + 1, parent.end, space.keys))
    child.cursor = child.end - 1
    return status


@step
def _take_share(job: Record, node: Record) -> None:
    """Limit the children of a root, or of a root's child, to those that are this task's."""
    if job.depth == 1:
        job.root_cursor = node.cursor
        node.cursor, node.stop, node.step = min(node.cursor, node.tail + job.highest), node.tail + job.lowest, job.step
    else:
        children = node.cursor + 1 - node.tail
        node.stop = node.cursor + 1 - children * (job.part + 1) // job.parts
        node.cursor -= children * job.part // job.parts


@step
def walk(space: Space, visit: Any, context: Any, needs: int) -> int:
    """Search until the task is FINISHED, or Python has to act. Calling again carries on from there."""
    job, frames = space.job, space.frames
    while job.fuel > 0:
        parent, child = frames[job.depth], frames[job.depth + 1]
        if parent.cursor < parent.stop:
            if job.depth == 0:
                return FINISHED
            job.depth -= 1
            continue
        if parent.wants_compaction:
            status = compact(space, parent, needs == COUNTS_EXCLUDED)
            if status != READY:
                return status
            parent.wants_compaction, job.compactions = 0, job.compactions + 1
        if not has_room(space, 1, job.longest):
            return OUTPUT_FULL
        job.muted = not job.reports_root if job.depth == 0 else job.depth == 1 and job.part > 0
        status = visit(space, context, parent, child, parent.cursor)
        if status >= PAUSED:
            return status
        parent.cursor -= parent.step
        job.fuel -= 20 + (parent.end - parent.first) * (parent.width >> 3 if parent.width > 0 else 0)
        job.nodes += 1
        if status == READY and child.cursor >= child.tail:
            child.stop, child.step, child.wants_compaction = child.tail, 1, worth_compacting(space, child)
            job.depth += 1
            if job.depth <= 2:
                _take_share(job, child)
    return PAUSED
