"""Frequent itemsets: every node of the search, with every subset of its perfect items."""

from sqlmine.kernels.search.layout import OUTPUT_FULL, READY, SLACK, TOO_MANY, Workspace
from sqlmine.kernels.search.nodes import room_for
from sqlmine.kernels.search.reporting import has_room, report, size_limit
from sqlmine.kernels.search.walk import IGNORES_EXCLUDED, branch, walk
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.labels import insert_label
from sqlmine.kernels.support.machine import View, view, views


@step
def _surely_too_many(goal: Record, node: Record) -> bool:
    """Are the subsets of the perfect items alone, of just the least size wanted, more than the result may have?"""
    free, least = node.perfect, max(goal.min_size - node.size, 1)
    picked, subsets = min(max(free // 2, least), goal.max_size - node.size), 1.0
    for at in range(min(picked, free - picked) if least <= picked <= free else 0):
        subsets *= (free - at) / (at + 1)
    return not goal.top and subsets > goal.max_rows


@step
def _subset_at(node: Record, level: int) -> int:
    """Where the head with `level` perfect items lies on the stack of ints, after a sorted copy of those."""
    return node.ints_top + node.perfect + SLACK + (level - 1) * (node.size + level + SLACK) if level else node.head


@step
def _sort_perfect(perfect: View, length: int, target: View) -> None:
    for at in range(length):
        insert_label(target, at, int(perfect[at]), target)


@step
def _report_subsets(work: Workspace, node: Record) -> int:
    """Report the head with each non-empty subset of the perfect items, depth first, or as many as there is room for.

    With `top` they come in ascending order, so the first `top` of the least size rank before all that would follow."""
    goal, position, ints, picks = work.goal, work.position, work.stacks.ints, work.picks
    perfect, level = view(ints, node.ints_top) if goal.top else work.perfect, position.subset_level
    while level and not (goal.top and position.shortest_subsets == goal.top):
        pick, size = int(picks[level]), node.size + level
        if pick == node.perfect or size > size_limit(goal, node.count) or size + node.perfect - pick <= goal.min_size:
            level -= 1
            continue
        status = room_for(work.stacks, 0, _subset_at(node, level + 1))
        status = status if has_room(work.output.sizes, 1, size) else OUTPUT_FULL
        if status != READY:
            position.subset_level = level
            return status
        subset = view(ints, _subset_at(node, level))
        insert_label(view(ints, _subset_at(node, level - 1)), size - 1, int(perfect[pick]), subset)
        report(work.output, goal, subset, size, node.count)
        position.shortest_subsets += level == 1 if size > goal.min_size else size == goal.min_size
        picks[level] = picks[level + 1] = pick + 1
        level += 1
    position.subset_level = 0
    return READY


@step
def _visit(work: Workspace, context: None, parent: Record, child: Record, place: int) -> int:
    goal, position, ints = work.goal, work.position, work.stacks.ints
    if not position.subset_level:
        status = branch(work, parent, child, place, IGNORES_EXCLUDED)
        if status == READY and child.perfect:
            status = room_for(work.stacks, 0, _subset_at(child, 1))
        if status != READY or work.output.sizes.is_another_tasks:
            return status
        report(work.output, goal, view(ints, child.head), child.size, child.count)
        if not child.perfect:
            return READY
        if child.perfect > 8 and _surely_too_many(goal, child):
            return TOO_MANY
        if goal.top:
            _sort_perfect(work.perfect, child.perfect, view(ints, child.ints_top))
        position.subset_level, position.shortest_subsets, work.picks[1] = 1, 0, 0
    return _report_subsets(work, child)


@kernel
def search_frequent(work: Workspace) -> int:
    return walk(views(work), _visit, None, IGNORES_EXCLUDED)
