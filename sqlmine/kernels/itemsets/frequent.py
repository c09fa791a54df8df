"""Frequent itemsets: every node of the search, with every subset of its perfect items."""

from sqlmine.kernels.search.layout import OUTPUT_FULL, READY, SLACK, TOO_MANY, Space
from sqlmine.kernels.search.nodes import insert_label, room_for
from sqlmine.kernels.search.reporting import has_room, report, size_limit
from sqlmine.kernels.search.walk import IGNORES_EXCLUDED, branch, walk
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.machine import view, views


@step
def _surely_too_many(space: Space, node: Record) -> bool:
    job = space.job
    free_items = min(node.perfect, job.max_size - node.size, 62)
    return not job.top and job.min_size <= node.size + 1 and (1 << max(free_items, 0)) - 1 > job.max_rows


@step
def _subset_at(node: Record, level: int) -> int:
    """Where the head with `level` perfect items lies on the stack of ints."""
    return node.ints_top + (level - 1) * (node.size + level + SLACK) if level else node.head


@step
def _report_subsets(space: Space, node: Record) -> int:
    """Report the head with each non-empty subset of the perfect items, depth first, or as many as there is room for.

    `space.keys[level]` is the next perfect item to try as the subset's `level`-th."""
    job, next_pick, level = space.job, space.keys, space.job.subset_level
    while level:
        pick, size = next_pick[level], node.size + level
        if pick == node.perfect or size > size_limit(space, node.count) or size + node.perfect - pick <= job.min_size:
            level -= 1
            continue
        status = room_for(space, 0, _subset_at(node, level + 1)) if has_room(space, 1, size) else OUTPUT_FULL
        if status != READY:
            job.subset_level = level
            return status
        subset = view(space.ints, _subset_at(node, level))
        insert_label(view(space.ints, _subset_at(node, level - 1)), size - 1, int(space.perfect[pick]), subset)
        report(space, subset, size, node.count)
        next_pick[level] = next_pick[level + 1] = pick + 1
        level += 1
    job.subset_level = 0
    return READY


@step
def _visit(space: Space, context: None, parent: Record, child: Record, position: int) -> int:
    job = space.job
    if not job.subset_level:
        status = branch(space, parent, child, position, IGNORES_EXCLUDED)
        if status != READY or job.muted:
            return status
        report(space, view(space.ints, child.head), child.size, child.count)
        if not child.perfect:
            return READY
        if _surely_too_many(space, child):
            return TOO_MANY
        job.subset_level, space.keys[1] = 1, 0
    return _report_subsets(space, child)


@kernel
def search_frequent(space: Space) -> int:
    return walk(views(space), _visit, None, IGNORES_EXCLUDED)
