"""Search the antecedents of one consequent, and report only those that are confident enough.

The search runs over the baskets that have the consequent. Beside it, each node keeps a cover of the *misses*: the
baskets that have its head and lack the consequent. As in Dense-Miner (Bayardo, Agrawal and Gunopulos, 1999), no
antecedent below a node has fewer misses than its head plus its whole tail, which bounds their confidence.
"""

from typing import NamedTuple

from sqlmine.kernels.search.covers import WITH_ITEM, count_both, intersect
from sqlmine.kernels.search.layout import READY, Workspace
from sqlmine.kernels.search.nodes import code_of, count_of
from sqlmine.kernels.search.reporting import report
from sqlmine.kernels.search.walk import IGNORES_EXCLUDED, branch, walk
from sqlmine.kernels.support.compiling import Longs, Record, kernel, step
from sqlmine.kernels.support.machine import View, view, views


class Misses(NamedTuple):
    """Bitmaps of `width` words over the baskets that lack the consequent, laid out as in `search/covers.py`."""

    covers: Longs  # by code
    shifts: Longs
    path: Longs  # this thread's, by depth: node 0 has all those baskets. One more is scratch
    width: int
    most_per_hit: float  # a rule is confident enough with this many misses for each basket that it holds in


@step
def _is_confident(misses: Misses, cover: View, count: int) -> bool:
    return count_both(cover, cover, misses.shifts, misses.width) <= count * misses.most_per_hit


@step
def _may_have_rules_below(words: View, ints: View, misses: Misses, node: Record, cover: View) -> bool:
    fewest = view(cover, misses.width)
    for at in range(node.tail, node.end):
        item = view(misses.covers, code_of(ints, node, words[at]) * misses.width)
        intersect(cover if at == node.tail else fewest, item, WITH_ITEM, misses.width, fewest)
    return _is_confident(misses, fewest, count_of(words[node.end - 1]))


@step
def _visit(work: Workspace, misses: Misses, parent: Record, child: Record, place: int) -> int:
    """The root has bitmaps, so a perfect item, which may remove misses, can go back into the tail."""
    words, ints, depth = work.stacks.words, work.stacks.ints, work.position.depth
    status = branch(work, parent, child, place, IGNORES_EXCLUDED)
    if status != READY:
        return status
    child.end, child.cursor, child.perfect = child.end + child.perfect, child.cursor + child.perfect, 0
    inherited, cover = view(misses.path, depth * misses.width), view(misses.path, (depth + 1) * misses.width)
    item = view(misses.covers, code_of(ints, parent, words[place]) * misses.width) if depth else inherited
    intersect(inherited, item, WITH_ITEM, misses.width, cover)
    work.position.nanoseconds_left -= misses.width * (1 + child.end - child.tail) // 8
    if _is_confident(misses, cover, child.count):
        report(work.output, work.goal, view(ints, child.head), child.size, child.count)
    elif depth and child.end > child.tail and not _may_have_rules_below(words, ints, misses, child, cover):
        child.cursor = child.tail - 1
    return READY


@kernel
def search_antecedents(work: Workspace, misses: Misses) -> int:
    return walk(views(work), _visit, views(misses), IGNORES_EXCLUDED)
