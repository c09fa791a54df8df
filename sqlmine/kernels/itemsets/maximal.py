"""Maximal itemsets: Dfis's Make_fre, as a depth-first search over SIS."""

from sqlmine.kernels.search.covers import WITH_ITEM, count_with, cover_of, intersect
from sqlmine.kernels.search.layout import READY, SLACK, Stacks, Workspace
from sqlmine.kernels.search.nodes import (
    absorb_perfect,
    code_of,
    count_of,
    group_labels,
    room_for,
)
from sqlmine.kernels.search.reporting import report
from sqlmine.kernels.search.walk import COUNTS_EXCLUDED, branch, recount_excluded, walk
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.labels import copy_labels, insert_label
from sqlmine.kernels.support.machine import View, view, views


@step
def _longest_frequent_suffix(words: View, node: Record, min_count: int) -> tuple[int, int, int]:
    """Add tail items to the head, commonest first, while it stays frequent.

    Returns the first entry added, and the count and cover of the result."""
    start, count, cover = node.end, node.count, node.cover
    while start > node.tail:
        entry = words[start - 1]
        extended = count_of(entry) if start == node.end else count_with(words, node, cover, entry)
        if extended < min_count:
            break
        intersect(view(words, cover), cover_of(words, node, entry), WITH_ITEM, node.width, view(words, node.words_top))
        start, count, cover = start - 1, extended, node.words_top
    return start, count, cover


@step
def _has_frequent_extension(words: View, node: Record, cover: int, end: int, min_count: int) -> bool:
    while end > node.first:
        end -= 1
        if count_with(words, node, cover, words[end]) >= min_count:
            return True
    return False


@step
def _head_with_suffix(stacks: Stacks, labels: View, node: Record, start: int) -> View:
    """Write the head plus the entries from `start` above the stack of ints."""
    itemset = view(stacks.ints, node.ints_top)
    copy_labels(view(stacks.ints, node.head), node.size, itemset)
    for at in range(start, node.end):
        label = int(labels[code_of(stacks.ints, node, stacks.words[at])])
        insert_label(itemset, node.size + at - start, label, itemset)
    return itemset


@step
def _visit(work: Workspace, context: None, parent: Record, child: Record, place: int) -> int:
    goal, stacks = work.goal, work.stacks
    status = branch(work, parent, child, place, COUNTS_EXCLUDED)
    if status == READY:
        status = room_for(stacks, child.words_top + child.width + SLACK, child.ints_top + goal.longest + SLACK)
    if status != READY:
        return status
    absorb_perfect(stacks.ints, work.perfect, child)
    if child.width > 0:
        # The children in the suffix could only find its subsets, so the suffix stands for them all.
        start, count, cover = _longest_frequent_suffix(stacks.words, child, goal.min_count)
        is_maximal = not _has_frequent_extension(stacks.words, child, cover, max(start - 1, child.tail), goal.min_count)
        child.cursor = start - 1
    else:
        start, count, is_maximal = child.end, child.count, child.first == child.end
    if is_maximal:
        itemset = _head_with_suffix(stacks, group_labels(work), child, start)
        report(work.output, goal, itemset, child.size + child.end - start, count)
    if child.cursor >= child.tail:
        recount_excluded(stacks.words, work.scratch.entries, child, goal.min_count)
    return READY


@kernel
def search_maximal(work: Workspace) -> int:
    return walk(views(work), _visit, None, COUNTS_EXCLUDED)
