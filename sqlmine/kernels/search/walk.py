"""The depth-first walk that the kinds of itemsets share. Each supplies a `visit` that makes a child and reports it.

Children are visited commonest first, the reverse pre-order of Calders and Goethals: dfNDI needs it, `top` finds its
threshold early by it, and the other kinds do not mind, since they judge a node by its own baskets alone.
"""

from typing import Any

from sqlmine.kernels.search.compaction import compact, worth_compacting
from sqlmine.kernels.search.covers import WITH_ITEM, count_entries, count_with, inherit_covers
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
    Database,
    Rows,
    Stacks,
    Workspace,
)
from sqlmine.kernels.search.nodes import (
    code_of,
    column_of,
    count_of,
    entry_of,
    group_labels,
    grow_head,
    room_for,
    set_tail,
    whole_vectors,
)
from sqlmine.kernels.search.projection import (
    count_gathered,
    gather,
    lowest_column,
    plan_storage,
    projects_to_bitmaps,
    set_excluded,
    store_rows,
)
from sqlmine.kernels.search.reporting import has_room, size_limit
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.labels import insert_label
from sqlmine.kernels.support.machine import WORD_LANES, View, load, store, view

# What a kind needs to know of excluded items: nothing, whether one is in all of a node's baskets, or their counts.
IGNORES_EXCLUDED, TESTS_EXCLUDED, COUNTS_EXCLUDED = range(3)


@step
def rows_of_group(sis: Database, group: Record) -> Rows:
    return Rows(view(sis.rows.starts, group.first_row), sis.rows.items, view(sis.rows.weights, group.first_row))


@step
def open_root(work: Workspace, root: Record, number: int) -> int:
    """Make the node of a group's empty itemset, or of its required items. Its data is the tidlists of SIS."""
    goal, position, stacks, group = work.goal, work.position, work.stacks, work.sis.groups[number]
    if group.count < group.min_count:
        return PRUNED
    root.first, root.tail, root.end, root.words_top = 0, group.excluded, group.live, whole_vectors(group.live + 2)
    root.codes, root.columns, root.head = 0, group.live, group.live
    root.ints_top = root.head + goal.longest + SLACK
    status = room_for(stacks, root.words_top + SLACK, root.ints_top + SLACK)
    if status != READY:
        return status
    position.group, position.first_code, position.root_cursor = number, group.first_code, -1
    goal.min_count, goal.tie_size = group.min_count, goal.max_size
    work.output.sizes.heap, work.output.sizes.group = 0, number
    root.count, root.size, root.perfect = group.count, 0, group.perfect - group.live
    root.width, root.row_starts, root.owns_data, root.cursor = LISTS, -1, 1, group.anchors - 1
    counts, labels = view(work.sis.item_counts, group.first_code), group_labels(work)
    for code in range(group.live):
        stacks.words[code], stacks.ints[code] = entry_of(int(counts[code]), code), code
    for code in range(group.live, group.perfect):
        work.perfect[code - group.live] = labels[code]
    for code in range(group.perfect, group.required):
        grow_head(stacks.ints, root, int(labels[code]))
    position.nanoseconds_left -= 20 * (group.end_row - group.first_row) + 5 * group.live
    return READY


@step
def start_child(stacks: Stacks, labels: View, parent: Record, child: Record, place: int, has_excluded: bool) -> int:
    """Make the child's head, and room for its entries and cover. It has no tail and no data yet."""
    entry, excluded = stacks.words[place], place - parent.first if has_excluded else 0
    child.tail = child.first = child.end = parent.words_top + excluded + WORD_LANES
    child.words_top = whole_vectors(child.tail + parent.end - place + 1)
    child.head, child.size = parent.ints_top, parent.size + 1
    child.ints_top = child.head + child.size + parent.end - place + SLACK
    status = room_for(stacks, child.words_top + 2 * max(parent.width, 0) + SLACK, child.ints_top + SLACK)
    if status == READY:
        child.count, child.perfect, child.codes = count_of(entry), parent.perfect, parent.codes
        child.width, child.owns_data = NO_DATA, 0
        label = int(labels[code_of(stacks.ints, parent, entry)])
        insert_label(view(stacks.ints, parent.head), parent.size, label, view(stacks.ints, child.head))
    return status


@step
def _has_perfect_excluded(words: View, node: Record) -> bool:
    """If an excluded item is in all of a node's baskets, that item's branch has the node's itemsets."""
    at = node.first
    while at < node.tail and count_of(words[at]) < node.count:
        at += 1
    return at < node.tail


@step
def _inherit_excluded(words: View, parent: Record, child: Record, place: int) -> bool:
    """Copy the entries before `place`. Fail if all the child's baskets hold one.

    The copies keep the parent's counts, which are upper bounds, until `recount_excluded`."""
    count, at = child.count, place
    least = count if child.width > 1 else 0  # counting one word costs less than guessing a branch wrong
    while at > parent.first:
        at -= 1
        if count_of(words[at]) >= least and count_with(words, child, child.cover, words[at]) == count:
            return False
    child.first, at = child.tail - (place - parent.first), 0
    while at < place - parent.first:
        store(words, child.first + at, load(words, parent.first + at))
        at += WORD_LANES
    return True


@step
def recount_excluded(words: View, entries: View, node: Record, min_count: int) -> None:
    """Drop the excluded items that are no longer frequent, before the node's children inherit them."""
    if node.width > 0 and not node.owns_data:
        frequent = count_entries(words, node, node.first, node.tail, min_count, entries)
        node.first = node.tail - frequent
        for at in range(frequent):
            words[node.first + at] = entries[at]


@step
def _count_tail(work: Workspace, parent: Record, child: Record, place: int, needs: int) -> int:
    """Count the child's extensions in the parent's rows or bitmaps, and give it its entries."""
    goal, words, scratch = work.goal, work.stacks.words, work.scratch
    if parent.width == LISTS:
        column = column_of(words[place])
        lowest = lowest_column(goal, parent, column)
        status = gather(work, parent, column, lowest)
        if status != READY:
            return status
        length = count_gathered(work.gathered, scratch, column, lowest, parent.columns, goal.min_count)
        length = set_excluded(words, child, scratch.entries, length, column)
        if _has_perfect_excluded(words, child):
            return PRUNED
    else:
        inherit_covers(words, parent, child, words[place], WITH_ITEM)
        if needs != IGNORES_EXCLUDED and not _inherit_excluded(words, parent, child, place):
            return PRUNED
        length = count_entries(words, child, place + 1, parent.end, goal.min_count, scratch.entries)
    set_tail(work.stacks, group_labels(work), work.perfect, child, scratch.entries, length)
    return READY


@step
def _children_need_data(goal: Record, node: Record) -> bool:
    has_pairs = node.end > node.tail and node.end - node.first >= 2
    return has_pairs and node.size + (not goal.tracks_excluded) < goal.max_size


@step
def _give_data(work: Workspace, parent: Record, child: Record) -> int:
    """Store a dense group's rows for its root, or the rows that were gathered for a child."""
    rows, n_rows = work.gathered.rows, work.gathered.sizes.rows
    if parent.width == GROUPS:
        group = work.sis.groups[work.position.group]
        if not group.is_dense:
            return READY
        rows, n_rows, as_bitmaps = rows_of_group(work.sis, group), group.end_row - group.first_row, True
    elif parent.width == LISTS and _children_need_data(work.goal, child):
        as_bitmaps = projects_to_bitmaps(work.stacks.words, child, n_rows)
    else:
        return READY
    status = plan_storage(work.stacks, work.scratch.classes, child, rows, n_rows, as_bitmaps)
    if status == READY:
        store_rows(work.stacks, work.scratch, child, rows, n_rows)
    return status


@step
def branch(work: Workspace, parent: Record, child: Record, place: int, needs: int) -> int:
    """Make the node for the parent's head plus the entry at `place`, with its tail counted and its data ready."""
    goal = work.goal
    if parent.width == GROUPS:
        status = open_root(work, child, work.task.last_group - place)
    else:
        limit = size_limit(goal, count_of(work.stacks.words[place]))
        if parent.size >= limit or parent.size + parent.perfect + parent.end - place < goal.min_size:
            return PRUNED
        status = start_child(work.stacks, group_labels(work), parent, child, place, needs != IGNORES_EXCLUDED)
        is_leaf = needs == IGNORES_EXCLUDED and (place + 1 == parent.end or child.size == limit)
        if status == READY and parent.width != NO_DATA and not is_leaf:
            status = _count_tail(work, parent, child, place, needs)
        child.cursor = child.end - 1
    return _give_data(work, parent, child) if status == READY else status


@step
def _take_share(task: Record, position: Record, node: Record) -> None:
    """Limit the children of a root, or of a root's child, to those that are this task's."""
    if position.depth == 1:
        position.root_cursor = node.cursor
        node.cursor = min(node.cursor, node.tail + task.highest)
        node.stop, node.step = node.tail + task.lowest, task.step
    else:
        children = node.cursor + 1 - node.tail
        node.stop = node.cursor + 1 - children * (task.part + 1) // task.parts
        node.cursor -= children * task.part // task.parts


@step
def _is_another_tasks(task: Record, depth: int) -> bool:
    """Tasks that share a root, or a root's child, each make that node, and the first reports it."""
    return not task.reports_root if depth == 0 else depth == 1 and task.part > 0


@step
def walk(work: Workspace, visit: Any, context: Any, needs: int) -> int:
    """Search until the task is FINISHED, or Python has to act. Calling again carries on from there."""
    position, output = work.position, work.output.sizes
    while position.nanoseconds_left > 0:
        parent, child = work.path[position.depth], work.path[position.depth + 1]
        if parent.cursor < parent.stop:
            if position.depth == 0:
                return FINISHED
            position.depth -= 1
            continue
        if parent.wants_compaction:
            position.nanoseconds_left -= 500 * parent.width
            status = compact(work.stacks, work.scratch.classes, parent, needs == COUNTS_EXCLUDED)
            if status != READY:
                return status
            parent.wants_compaction, position.compactions = 0, position.compactions + 1
        if not has_room(output, 1, work.goal.longest):
            return OUTPUT_FULL
        output.is_another_tasks = _is_another_tasks(work.task, position.depth)
        status = visit(work, context, parent, child, parent.cursor)
        if status >= PAUSED:
            return status
        parent.cursor -= parent.step
        position.nanoseconds_left -= 20 + (parent.end - parent.first) * (max(parent.width, 0) >> 3)
        position.nodes += 1
        if status == READY and child.cursor >= child.tail:
            child.stop, child.step = child.tail, 1
            child.wants_compaction = worth_compacting(work.stacks.words, work.goal, child, position.depth == 0)
            position.depth += 1
            if position.depth <= 2:
                _take_share(work.task, position, child)
    return PAUSED
