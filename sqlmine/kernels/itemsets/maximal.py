"""Maximal itemsets: Dfis's Make_fre, as a depth-first search over SIS."""

from sqlmine.kernels.search.covers import count_with, cover_of, intersect
from sqlmine.kernels.search.layout import READY, SLACK, Space
from sqlmine.kernels.search.nodes import absorb_perfect, insert_label, label_of, room_for
from sqlmine.kernels.search.reporting import report
from sqlmine.kernels.search.walk import COUNTS_EXCLUDED, branch, recount_excluded, walk
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.machine import INT_LANES, load, store, view, views


@step
def _longest_frequent_suffix(space: Space, node: Record) -> tuple[int, int, int]:
    """Add tail items to the head, commonest first, while it stays frequent.

    Returns the first entry added, and the count and cover of the result."""
    words, start, count, cover = space.words, node.end, node.count, node.cover
    while start > node.tail:
        extended = words[start - 1] >> 32 if start == node.end else count_with(space, node, cover, words[start - 1])
        if extended < space.job.min_count:
            break
        start, count = start - 1, extended
        intersect(view(words, cover), cover_of(space, node, words[start]), 0, node.width, view(words, node.words_top))
        cover = node.words_top
    return start, count, cover


@step
def _has_frequent_extension(space: Space, node: Record, cover: int, end: int) -> bool:
    while end > node.first:
        end -= 1
        if count_with(space, node, cover, space.words[end]) >= space.job.min_count:
            return True
    return False


@step
def _report_with_suffix(space: Space, node: Record, start: int, count: int) -> None:
    head, labels, size, at = view(space.ints, node.head), view(space.ints, node.ints_top), node.size, 0
    while at < size:
        store(labels, at, load(head, at))
        at += INT_LANES
    for at in range(start, node.end):
        insert_label(labels, size + at - start, label_of(space, node, space.words[at]), labels)
    report(space, labels, size + node.end - start, count)


@step
def _visit(space: Space, context: None, parent: Record, child: Record, position: int) -> int:
    status = branch(space, parent, child, position, COUNTS_EXCLUDED)
    if status == READY:
        status = room_for(space, child.words_top + child.width + SLACK, child.ints_top + space.job.longest + SLACK)
    if status != READY:
        return status
    absorb_perfect(space, child)
    if child.width > 0:
        # The children in the suffix could only find its subsets, so the suffix stands for them all.
        start, count, cover = _longest_frequent_suffix(space, child)
        is_maximal = not _has_frequent_extension(space, child, cover, max(start - 1, child.tail))
        child.cursor = start - 1
    else:
        start, count, is_maximal = child.end, child.count, child.first == child.end
    if is_maximal:
        _report_with_suffix(space, child, start, count)
    if child.cursor >= child.tail:
        recount_excluded(space, child)
    return READY


@kernel
def search_maximal(space: Space) -> int:
    return walk(views(space), _visit, None, COUNTS_EXCLUDED)
