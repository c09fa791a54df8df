"""Closed itemsets: a node's head with its perfect items, unless an excluded item is in all of its baskets too."""

from sqlmine.kernels.search.layout import READY, Space
from sqlmine.kernels.search.nodes import absorb_perfect
from sqlmine.kernels.search.reporting import report
from sqlmine.kernels.search.walk import TESTS_EXCLUDED, branch, recount_excluded, walk
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.machine import view, views

_TAIL_WORTH_A_RECOUNT = 3


@step
def _visit(space: Space, context: None, parent: Record, child: Record, position: int) -> int:
    status = branch(space, parent, child, position, TESTS_EXCLUDED)
    if status == READY:
        absorb_perfect(space, child)
        report(space, view(space.ints, child.head), child.size, child.count)
        if child.end - child.tail >= _TAIL_WORTH_A_RECOUNT:
            recount_excluded(space, child)
    return status


@kernel
def search_closed(space: Space) -> int:
    return walk(views(space), _visit, None, TESTS_EXCLUDED)
