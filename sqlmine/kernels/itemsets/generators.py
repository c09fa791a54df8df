"""Generators: the itemsets that count less than each of their immediate subsets.

The search proposes a node's head and never adds a perfect item, which would leave the count as it is. A later item can
still make an earlier one redundant, so the proposals are then held against their subsets.
"""

from sqlmine.kernels.data.family import ABSENT, Members
from sqlmine.kernels.search.layout import READY, Workspace
from sqlmine.kernels.search.reporting import report
from sqlmine.kernels.search.walk import IGNORES_EXCLUDED, branch, walk
from sqlmine.kernels.support.compiling import Ints, Record, kernel, step
from sqlmine.kernels.support.machine import view, views


@step
def _visit(work: Workspace, context: None, parent: Record, child: Record, place: int) -> int:
    status = branch(work, parent, child, place, IGNORES_EXCLUDED)
    if status == READY:
        child.perfect = 0
        report(work.output, work.goal, view(work.stacks.ints, child.head), child.size, child.count)
    return status


@kernel
def propose_generators(work: Workspace) -> int:
    return walk(views(work), _visit, None, IGNORES_EXCLUDED)


@kernel
def keep_generators(given: Members, numbers: Ints) -> int:
    """Move the generators among these itemsets of a linked family to the front, and say how many they are.

    A subset that the family lacks was not proposed, and so is no generator."""
    family, kept = views(given), 0
    for itemset in numbers:
        at, end = family.offsets[itemset], family.offsets[itemset + 1]
        while at < end and family.links[at] != ABSENT and family.counts[family.links[at]] > family.counts[itemset]:
            at += 1
        numbers[kept] = itemset
        kept += at == end
    return kept
