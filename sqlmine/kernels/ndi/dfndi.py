"""dfNDI: frequent itemsets whose deduction bounds differ, found in reverse pre-order so that all subsets come first.

Threads take the root's children, its *branches*, in turn. The itemsets below {a, b, c} have subsets below {b, c}, so a
thread waits only until the one on branch b has gone past that child.
"""

from typing import Annotated, NamedTuple

from sqlmine.kernels.ndi.deduction import LOWER, SHALLOW_LOWER, SHALLOW_UPPER, UPPER, Plan, deduce
from sqlmine.kernels.ndi.trie import MISSING, TRIE_NODE, child_of, node_at
from sqlmine.kernels.search.covers import WITH_ITEM, WITHOUT_ITEM, count_entries, count_with, inherit_covers
from sqlmine.kernels.search.layout import (
    FINISHED,
    GROUPS,
    LISTS,
    NEEDS_PLAN,
    OUTPUT_FULL,
    PRUNED,
    READY,
    SLACK,
    TRIE_FULL,
    WAITING,
    Stacks,
    Workspace,
)
from sqlmine.kernels.search.nodes import code_of, column_of, count_of, entry_of, group_labels, room_for
from sqlmine.kernels.search.projection import count_gathered, gather, plan_storage, projects_to_bitmaps, store_rows
from sqlmine.kernels.search.reporting import finish_row, has_room
from sqlmine.kernels.search.walk import IGNORES_EXCLUDED, open_root, rows_of_group, start_child, walk
from sqlmine.kernels.support.bits import swapped_halves
from sqlmine.kernels.support.compiling import Ints, Longs, Record, kernel, records, step
from sqlmine.kernels.support.labels import insert_label
from sqlmine.kernels.support.machine import (
    INT_LANES,
    WORD_LANES,
    View,
    atomic_load,
    fetch_add,
    ints_of,
    store,
    view,
    views,
)
from sqlmine.kernels.support.sorting import sort_into

EXTRA_COLUMNS = 3  # lower bound, upper bound, branch
_SPINS = 20_000
_COMPLETE = 1 << 32


class Trie(NamedTuple):
    nodes: Annotated[Record, records(TRIE_NODE)]
    used: Longs  # one shared counter
    progress: Longs  # by vocabulary position: 1 plus the rank of the child that this branch is at, or _COMPLETE
    extras: Ints  # this thread's further output columns, interleaved
    lane_ranks: Ints  # this thread's scratch: the rank of the item in each lane of a table
    negates: bool  # keep the smaller of the plain and the negated cover
    support_first: bool  # count before computing bounds, wherever the cover is not negated


@step
def _rank_of(work: Workspace, node: Record, entry: int) -> int:
    return work.path[1].columns - 1 - code_of(work.stacks.ints, node, entry)


@step
def _advance(progress: View, branch: int, reached: int) -> None:
    fetch_add(progress, branch, reached - progress[branch])


@step
def _finish_branch(position: Record, progress: View) -> None:
    if position.branch >= 0:
        _advance(progress, position.branch, _COMPLETE)
        position.branch = -1


@step
def _is_past(progress: View, branch: int, mark: int) -> bool:
    spins = 0
    while spins < _SPINS and atomic_load(progress, branch) <= mark:
        spins += 1
    return spins < _SPINS


@step
def _has_subsets(position: Record, progress: View, branch: int, rank: int) -> bool:
    """Whether the trie has what the child with this item needs from other branches. Deeper nodes need no more."""
    if position.depth == 2:
        _advance(progress, position.branch, rank + 1)
        position.needed_branch = branch
        return _is_past(progress, branch, 0)
    return position.depth != 3 or _is_past(progress, position.needed_branch, rank + 1)


@step
def _list_subsets(ints: View, nodes: Record, plan: Plan, parent: Record, child: Record, rank: int) -> int:
    """List the trie nodes of the child's subsets. Return the row it would have as `negated` with its item absent."""
    old, new, rows = view(ints, parent.subsets), view(ints, child.subsets), plan.rows[parent.size]
    without_item, negated = int(rows), -1
    for row in range(rows):
        new[row] = child_of(nodes, int(old[row]), rank)
        if plan.depths[row] < plan.max_depth:
            negated = without_item if row == parent.negated else negated
            new[without_item] = old[row]
            without_item += 1
    return negated


@step
def _all_have(nodes: Record, plan: Plan, subsets: View, immediate: int, rank: int) -> bool:
    for without in range(immediate):  # noqa: SIM110 - Numba has no all() over a generator
        if child_of(nodes, int(subsets[plan.rows[without]]), rank) == MISSING:
            return False
    return True


@step
def _keep_candidates(work: Workspace, nodes: Record, plan: Plan, child: Record, source: View, length: int) -> int:
    """Make the child's tail those entries of `source` that all its immediate subsets extend to as well."""
    subsets, shared_ranks, kept = view(work.stacks.ints, child.subsets), -1, 0
    immediate = child.size if plan.max_depth else 0  # the one without position p is in row plan.rows[p]
    for without in range(immediate):
        shared_ranks &= node_at(nodes, subsets[plan.rows[without]]).low_ranks
    for at in range(length):
        rank = _rank_of(work, child, source[at])
        is_candidate = shared_ranks >> rank & 1 == 1 if rank < 64 else _all_have(nodes, plan, subsets, immediate, rank)
        work.stacks.words[child.tail + kept] = source[at]
        kept += is_candidate
    return kept


@step
def _fill_table(nodes: Record, plan: Plan, subsets: View, size: int, ranks: View, lanes: int, table: View) -> None:
    """Look up the counts of all proper subsets of a head plus each of `lanes` items."""
    rows = plan.rows[size]
    store(table, 0, ints_of(0))
    for row in range(1, rows):
        for lane in range(lanes):
            table[row * INT_LANES + lane] = node_at(nodes, child_of(nodes, int(subsets[row]), int(ranks[lane]))).count
    without_item = int(rows)
    for row in range(rows):
        if plan.depths[row] < plan.max_depth:
            store(table, without_item * INT_LANES, ints_of(node_at(nodes, subsets[row]).count))
            without_item += 1


@step
def _report(work: Workspace, extras: View, node: Record, entry: int, lower: int, upper: int) -> None:
    ints, output = work.stacks.ints, work.output
    own, label = view(extras, EXTRA_COLUMNS * output.sizes.rows), int(group_labels(work)[code_of(ints, node, entry)])
    own[0], own[1], own[2] = lower, upper, work.position.branch
    insert_label(view(ints, node.head), node.size, label, view(output.items, output.sizes.values))
    finish_row(output, node.size + 1, count_of(entry))


@step
def _test_tail(work: Workspace, trie: Trie, plan: Plan, node: Record, is_counted: bool, table: View) -> None:
    """Report the head plus each tail item if frequent and non-derivable, and keep the items worth extending."""
    words, min_count, kept = work.stacks.words, work.goal.min_count, node.tail
    bounds = view(table, plan.rows[node.size + 1] * INT_LANES)
    for first in range(node.tail, node.end, INT_LANES):
        lanes = min(INT_LANES, node.end - first)
        for lane in range(lanes):
            trie.lane_ranks[lane] = _rank_of(work, node, words[first + lane])
        _fill_table(trie.nodes, plan, view(work.stacks.ints, node.subsets), node.size, trie.lane_ranks, lanes, table)
        deduce(plan, node.size + 1, work.path[1].count, table, bounds)
        work.position.nanoseconds_left -= 30 * plan.rows[node.size + 1]
        for lane in range(lanes):
            entry, lower, upper = words[first + lane], int(bounds[LOWER + lane]), int(bounds[UPPER + lane])
            if lower == upper or upper < min_count:
                continue
            count = count_of(entry)
            if not is_counted:  # the cover counts one cell, and the count follows from it
                gap = count_with(words, node, node.cover, entry) - table[node.negated * INT_LANES + lane]
                count = -gap if plan.depths[node.negated] & 1 else gap
            if count >= min_count:
                words[kept] = entry = entry_of(count, column_of(entry))
                _report(work, trie.extras, node, entry, lower, upper)
                kept += bounds[SHALLOW_LOWER + lane] < count < bounds[SHALLOW_UPPER + lane]
    node.end = kept


@step
def _enter_in_trie(work: Workspace, trie: Trie, node: Record) -> int:
    children = node.end - node.tail
    first, low_ranks = fetch_add(trie.used, 0, children), 0
    if first + children > len(trie.nodes):
        return TRIE_FULL
    for at in range(children):
        entry, entered = work.stacks.words[node.end - 1 - at], node_at(trie.nodes, first + at)
        entered.low_ranks, entered.children, entered.first = 0, 0, 0
        entered.count, entered.rank = count_of(entry), _rank_of(work, node, entry)
        low_ranks |= 1 << entered.rank if entered.rank < 64 else 0
    own = node_at(trie.nodes, work.stacks.ints[node.subsets])
    own.low_ranks, own.first, own.children = low_ranks, first, children
    return READY


@step
def _sort_by_column(entries: View, length: int, target: View) -> None:
    for at in range(length):
        entries[at] = swapped_halves(entries[at])
    sort_into(entries, length, target)
    for at in range(length):
        target[at] = swapped_halves(target[at])


@step
def _take_cover(words: View, negates: bool, parent: Record, child: Record, entry: int, if_negated: int) -> None:
    """Give the child the parent's baskets with its item, or those without it if they are fewer."""
    child.covered, flip = parent.covered, WITH_ITEM
    if negates and parent.width > WORD_LANES:
        child.covered = count_with(words, parent, parent.cover, entry)
        if if_negated >= 0 and 2 * child.covered > parent.covered:
            child.covered, child.negated, flip = parent.covered - child.covered, if_negated, WITHOUT_ITEM
    inherit_covers(words, parent, child, entry, flip)


@step
def _reserve_subsets(stacks: Stacks, plan: Plan, parent: Record, child: Record) -> int:
    """Make room for the list of the child's subsets, and after it for a table with its bounds."""
    child.subsets, child.negated, child.covered = child.ints_top, parent.negated, child.count
    child.ints_top += plan.rows[child.size] + (plan.rows[child.size + 1] + 4) * INT_LANES
    return room_for(stacks, 0, child.ints_top + SLACK)


@step
def _find_candidates(work: Workspace, nodes: Record, plan: Plan, parent: Record, child: Record, place: int) -> int:
    """Give the child its candidate tail. Over rows that counts it too, since most extensions are infrequent."""
    words, scratch = work.stacks.words, work.scratch
    column, source, length = column_of(words[place]), view(words, place + 1), parent.end - place - 1
    if parent.width == LISTS:
        status = gather(work, parent, column, column + 1)
        if status != READY:
            return status
        length = count_gathered(work.gathered, scratch, column, column + 1, parent.columns, work.goal.min_count)
        source = view(words, child.tail)
        _sort_by_column(scratch.entries, length, source)
    child.end = child.tail + _keep_candidates(work, nodes, plan, child, source, length)
    if not has_room(work.output.sizes, child.end - child.tail, child.size + 1):
        work.output.sizes.asked = (child.end - child.tail) * (child.size + 1)
        return OUTPUT_FULL
    return READY if child.end > child.tail else PRUNED


@step
def _extend(work: Workspace, trie: Trie, plan: Plan, parent: Record, child: Record, place: int) -> int:
    """Find the child's tail. Every status that has the visit repeated comes before the first row is reported."""
    stacks, entry, is_counted = work.stacks, work.stacks.words[place], parent.width == LISTS
    status = _reserve_subsets(stacks, plan, parent, child)
    if status != READY:
        return status
    if_negated = _list_subsets(stacks.ints, trie.nodes, plan, parent, child, _rank_of(work, parent, entry))
    status = _find_candidates(work, trie.nodes, plan, parent, child, place)
    if status == READY and parent.width == LISTS:
        rows, n_rows = work.gathered.rows, work.gathered.sizes.rows
        as_bitmaps = projects_to_bitmaps(stacks.words, child, n_rows)
        status = plan_storage(stacks, work.scratch.classes, child, rows, n_rows, as_bitmaps)
    elif status == READY:
        _take_cover(stacks.words, trie.negates, parent, child, entry, if_negated)
        is_counted = trie.support_first and child.negated == 0
        if is_counted:
            tail = view(stacks.words, child.tail)
            child.end = child.tail + count_entries(
                stacks.words, child, child.tail, child.end, work.goal.min_count, tail
            )
    if status != READY:
        return status
    _test_tail(work, trie, plan, child, is_counted, view(stacks.ints, child.subsets + plan.rows[child.size]))
    child.cursor = child.end - 1
    return _enter_in_trie(work, trie, child)


@step
def _open_root(work: Workspace, root: Record, number: int) -> int:
    status = open_root(work, root, number)
    if status != READY:
        return status
    root.subsets, root.negated, root.covered = root.ints_top, 0, root.count
    work.stacks.ints[root.subsets] = number
    root.ints_top += 1
    group = work.sis.groups[number]
    if not group.is_dense:
        return READY
    rows, n_rows = rows_of_group(work.sis, group), group.end_row - group.first_row
    return plan_storage(work.stacks, work.scratch.classes, root, rows, n_rows, True)


@step
def _open_child(work: Workspace, trie: Trie, plan: Plan, parent: Record, child: Record, place: int) -> int:
    position, entry = work.position, work.stacks.words[place]
    branch = position.first_code + code_of(work.stacks.ints, parent, entry)
    if not _has_subsets(position, trie.progress, branch, _rank_of(work, parent, entry)):
        return WAITING
    if parent.size + 2 > plan.longest:
        return NEEDS_PLAN
    position.branch = branch if position.depth == 1 else position.branch
    status = (
        start_child(work.stacks, group_labels(work), parent, child, place, False) if place + 1 < parent.end else PRUNED
    )
    if status == READY:
        status = _extend(work, trie, plan, parent, child, place)
    if status > READY and position.depth == 1:
        position.branch = -1  # the visit will be repeated, and must not find its own branch open
    return status


@step
def _visit(work: Workspace, context: tuple[Trie, Plan], parent: Record, child: Record, place: int) -> int:
    trie, plan = context
    if work.position.depth <= 1:
        _finish_branch(work.position, trie.progress)
    if parent.width == GROUPS:
        status = _open_root(work, child, work.task.last_group - place)
        group = work.sis.groups[work.task.last_group - place]
        rows, n_rows, needs_data = rows_of_group(work.sis, group), group.end_row - group.first_row, group.is_dense > 0
    else:
        status = _open_child(work, trie, plan, parent, child, place)
        rows, n_rows = work.gathered.rows, work.gathered.sizes.rows
        needs_data = parent.width == LISTS and child.end - child.tail > 1
    if status == READY and needs_data:
        store_rows(work.stacks, work.scratch, child, rows, n_rows)
    return status


@kernel
def search_nonderivable(work: Workspace, trie: Trie, plan: Plan) -> int:
    status = walk(views(work), _visit, (views(trie), views(plan)), IGNORES_EXCLUDED)
    if status == FINISHED:
        _finish_branch(work.position, view(trie.progress, 0))
    return status
