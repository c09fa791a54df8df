"""Closed itemsets: a node's head with its perfect items, unless an excluded item is in all of its baskets too."""

from sqlmine.kernels.compiling import Record, kernel, step
from sqlmine.kernels.layout import READY, Space
from sqlmine.kernels.machine import view, views
from sqlmine.kernels.nodes import absorb_perfect
from sqlmine.kernels.reporting import report
from sqlmine.kernels.search import TESTS_EXCLUDED, branch, recount_excluded, walk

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
