"""Closed itemsets: a node's head with its perfect items, unless an excluded item is in all of its baskets too."""

from sqlmine.kernels.search.layout import READY, Workspace
from sqlmine.kernels.search.nodes import absorb_perfect
from sqlmine.kernels.search.reporting import report
from sqlmine.kernels.search.walk import TESTS_EXCLUDED, branch, recount_excluded, walk
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.machine import view, views

_TAIL_WORTH_A_RECOUNT = 3


@step
def _visit(work: Workspace, context: None, parent: Record, child: Record, place: int) -> int:
    status = branch(work, parent, child, place, TESTS_EXCLUDED)
    if status == READY:
        absorb_perfect(work.stacks.ints, work.perfect, child)
        report(work.output, work.goal, view(work.stacks.ints, child.head), child.size, child.count)
        if child.end - child.tail >= _TAIL_WORTH_A_RECOUNT:
            recount_excluded(work.stacks.words, work.scratch.entries, child, work.goal.min_count)
    return status


@kernel
def search_closed(work: Workspace) -> int:
    return walk(views(work), _visit, None, TESTS_EXCLUDED)
