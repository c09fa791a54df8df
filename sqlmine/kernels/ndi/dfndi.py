"""dfNDI: frequent itemsets whose deduction bounds differ, found in reverse pre-order so that all subsets come first.

The trie holds the itemsets that may still have non-derivable supersets. Items keep one order throughout, and the trie
names them by *rank*, 0 for the last in that order; a node's children lie side by side, in ascending rank. Threads take
the root's children in turn, and one waits only when it needs a branch that another has not finished.
"""

from typing import Annotated, NamedTuple

import numpy as np

from sqlmine.kernels.ndi.deduction import LOWER, SHALLOW_LOWER, SHALLOW_UPPER, UPPER, Plan, deduce
from sqlmine.kernels.search.covers import count_entries, count_with, inherit_covers
from sqlmine.kernels.search.layout import (
    FINISHED,
    GROUPS,
    LISTS,
    NEEDS_PLAN,
    NO_DATA,
    OUTPUT_FULL,
    PRUNED,
    READY,
    SLACK,
    SLOT,
    TRIE_FULL,
    WAITING,
    Space,
)
from sqlmine.kernels.search.nodes import code_of, insert_label, label_of, room_for, sort_into
from sqlmine.kernels.search.projection import count_gathered, gather, plan_projection, store_projection
from sqlmine.kernels.search.reporting import finish_row, has_room
from sqlmine.kernels.search.walk import IGNORES_EXCLUDED, open_root, start_child, walk
from sqlmine.kernels.support.compiling import Ints, Longs, Record, kernel, records, step
from sqlmine.kernels.support.machine import (
    INT_LANES,
    WORD_LANES,
    View,
    atomic_load,
    fetch_add,
    ints_of,
    popcount,
    store,
    view,
    views,
)

# `low_ranks` has bit r set if there is a child of rank r, which finds the 64 most used ranks without a search.
TRIE_NODE = np.dtype(
    [("low_ranks", "i8"), ("count", "i4"), ("rank", "i4"), ("first", "i4"), ("children", "i4")], align=True
)
EXTRA_COLUMNS = 3  # lower bound, upper bound, branch
_SPINS = 20_000


class Trie(NamedTuple):
    """Node g is the empty itemset of group g. Python enters those and the single items."""

    nodes: Annotated[Record, records(TRIE_NODE)]
    used: Longs  # one shared counter
    finished: Longs  # by vocabulary position: whether that branch of the root is complete
    extras: Ints  # this thread's further output columns, interleaved
    negates: bool  # keep the smaller of the plain and the negated cover
    support_first: bool  # count before computing bounds, wherever the cover is not negated


@step
def _child(trie: Trie, parent: int, rank: int) -> int:
    """Return the trie node for the parent's itemset plus the item, or -1."""
    node = trie.nodes[np.uint64(parent)]
    if rank < 64:
        return node.first + popcount(node.low_ranks & ((1 << rank) - 1)) if node.low_ranks >> rank & 1 else -1
    low, high = node.first + popcount(node.low_ranks), node.first + min(node.children, rank + 1)
    if low < high and trie.nodes[np.uint64(high - 1)].rank == rank:
        return high - 1
    while low < high:
        middle = (low + high) >> 1
        found = trie.nodes[np.uint64(middle)].rank
        if found == rank:
            return middle
        low, high = (middle + 1, high) if found < rank else (low, middle)
    return -1


@step
def _rank_of(space: Space, node: Record, entry: int) -> int:
    return space.frames[1].slots - 1 - code_of(space, node, entry)


@step
def _finish_branch(space: Space, trie: Trie) -> None:
    if space.job.branch >= 0:
        fetch_add(trie.finished, space.job.branch, 1)
        space.job.branch = -1


@step
def _is_finished(trie: Trie, branch: int) -> bool:
    spins = 0
    while spins < _SPINS and not atomic_load(trie.finished, branch):
        spins += 1
    return spins < _SPINS


@step
def _list_subsets(space: Space, trie: Trie, plan: Plan, parent: Record, child: Record, rank: int) -> int:
    """List the trie nodes of the child's subsets. Return the row it would have as `negated` with its item absent."""
    old, new, rows = view(space.ints, parent.subsets), view(space.ints, child.subsets), plan.rows[parent.size]
    without_item, negated = int(rows), -1
    for row in range(rows):
        new[row] = _child(trie, int(old[row]), rank)
        if plan.depths[row] < plan.max_depth:
            negated = without_item if row == parent.negated else negated
            new[without_item] = old[row]
            without_item += 1
    return negated


@step
def _keep_candidates(space: Space, trie: Trie, plan: Plan, child: Record, source: View, length: int) -> int:
    """Make the child's tail those entries of `source` that all its immediate subsets extend to as well."""
    subsets, low_ranks, kept = view(space.ints, child.subsets), -1, 0
    for size in range(child.size if plan.max_depth else 0):
        low_ranks &= trie.nodes[subsets[plan.rows[size]]].low_ranks
    for at in range(length):
        rank = _rank_of(space, child, source[at])
        is_candidate = rank >= 64 or low_ranks >> rank & 1 == 1
        for size in range(child.size if rank >= 64 and plan.max_depth else 0):
            is_candidate = is_candidate and _child(trie, int(subsets[plan.rows[size]]), rank) >= 0
        space.words[child.tail + kept] = source[at]
        kept += is_candidate
    return kept


@step
def _fill_table(space: Space, trie: Trie, plan: Plan, node: Record, first: int, lanes: int, table: View) -> None:
    """Look up the counts of all proper subsets of the head plus each of `lanes` entries from `first`."""
    subsets, rows, ranks = view(space.ints, node.subsets), plan.rows[node.size], space.perfect
    for lane in range(lanes):
        ranks[lane] = _rank_of(space, node, space.words[first + lane])
    store(table, 0, ints_of(0))
    without_item = int(rows)
    for row in range(rows):
        for lane in range(lanes if row else 0):
            table[row * INT_LANES + lane] = trie.nodes[
                np.uint64(_child(trie, int(subsets[row]), int(ranks[lane])))
            ].count
        if plan.depths[row] < plan.max_depth:
            store(table, without_item * INT_LANES, ints_of(trie.nodes[np.uint64(subsets[row])].count))
            without_item += 1


@step
def _report(space: Space, trie: Trie, node: Record, entry: int, lower: int, upper: int) -> None:
    job = space.job
    extras, labels = view(trie.extras, EXTRA_COLUMNS * job.rows), view(space.out_items, job.values)
    extras[0], extras[1], extras[2] = lower, upper, job.branch
    insert_label(view(space.ints, node.head), node.size, label_of(space, node, entry), labels)
    finish_row(space, node.size + 1, entry >> 32)


@step
def _test_tail(space: Space, trie: Trie, plan: Plan, node: Record, is_counted: bool, table: View) -> None:
    """Report the head plus each tail item if frequent and non-derivable, and keep the items worth extending."""
    min_count, kept = space.job.min_count, node.tail
    bounds = view(table, plan.rows[node.size + 1] * INT_LANES)
    for first in range(node.tail, node.end, INT_LANES):
        lanes = min(INT_LANES, node.end - first)
        _fill_table(space, trie, plan, node, first, lanes, table)
        deduce(plan, node.size + 1, space.frames[1].count, table, bounds)
        space.job.fuel -= 30 * plan.rows[node.size + 1]
        for lane in range(lanes):
            entry, lower, upper = space.words[first + lane], int(bounds[LOWER + lane]), int(bounds[UPPER + lane])
            if lower == upper or upper < min_count:
                continue
            count = entry >> 32
            if not is_counted:  # the cover counts one cell, and the count follows from it
                gap = count_with(space, node, node.cover, entry) - table[node.negated * INT_LANES + lane]
                count = -gap if plan.depths[node.negated] & 1 else gap
            if count >= min_count:
                space.words[kept] = entry = count << 32 | entry & SLOT
                _report(space, trie, node, entry, lower, upper)
                kept += bounds[SHALLOW_LOWER + lane] < count < bounds[SHALLOW_UPPER + lane]
    node.end = kept


@step
def _enter_in_trie(space: Space, trie: Trie, node: Record) -> int:
    children = node.end - node.tail
    first, low_ranks = fetch_add(trie.used, 0, children), 0
    if first + children > len(trie.nodes):
        return TRIE_FULL
    for at in range(children):
        entry, entered = space.words[node.end - 1 - at], trie.nodes[first + at]
        entered.low_ranks, entered.children, entered.first = 0, 0, 0
        entered.count, entered.rank = entry >> 32, _rank_of(space, node, entry)
        low_ranks |= 1 << entered.rank if entered.rank < 64 else 0
    own = trie.nodes[space.ints[node.subsets]]
    own.low_ranks, own.first, own.children = low_ranks, first, children
    return READY


@step
def _project(space: Space, parent: Record, child: Record, slot: int) -> int:
    """Count the child's tail in the parent's rows, and leave it in slot order."""
    tail = count_gathered(space, parent, child, slot)
    for at in range(tail):
        space.keys[at] = (space.keys[at] & SLOT) << 32 | space.keys[at] >> 32
    sort_into(space.keys, tail, view(space.words, child.tail))
    for at in range(child.tail, child.tail + tail):
        space.words[at] = (space.words[at] & SLOT) << 32 | space.words[at] >> 32
    return tail


@step
def _take_cover(space: Space, trie: Trie, parent: Record, child: Record, entry: int, if_negated: int) -> None:
    """Give the child the parent's baskets with its item, or those without it if they are fewer."""
    child.covered, flip = parent.covered, 0
    if trie.negates and parent.width > WORD_LANES:
        child.covered = count_with(space, parent, parent.cover, entry)
        if if_negated >= 0 and 2 * child.covered > parent.covered:
            child.covered, child.negated, flip = parent.covered - child.covered, if_negated, -1
    inherit_covers(space, parent, child, entry, flip)


@step
def _extend(space: Space, trie: Trie, plan: Plan, parent: Record, child: Record, position: int) -> int:
    """Find the child's tail. Every status that has the visit repeated comes before the first row is reported."""
    entry, from_lists = space.words[position], parent.width == LISTS
    table_length = (plan.rows[child.size + 1] + 4) * INT_LANES
    child.subsets, child.negated, child.covered = child.ints_top, parent.negated, child.count
    table_at = child.subsets + plan.rows[child.size]
    child.ints_top = table_at + table_length
    status = room_for(space, 0, child.ints_top + SLACK)
    if status == READY and from_lists:
        status = gather(space, parent, entry & SLOT)
    if status != READY:
        return status
    if_negated = _list_subsets(space, trie, plan, parent, child, _rank_of(space, parent, entry))
    source, length = view(space.words, position + 1), parent.end - position - 1
    if from_lists:
        source, length = view(space.words, child.tail), _project(space, parent, child, entry & SLOT)
    child.end = child.tail + _keep_candidates(space, trie, plan, child, source, length)
    if child.end == child.tail:
        return PRUNED
    if not has_room(space, child.end - child.tail, child.size + 1):
        space.job.wanted = (child.end - child.tail) * (child.size + 1)
        return OUTPUT_FULL
    is_counted = from_lists
    if from_lists:
        status = plan_projection(space, child)
        if status != READY:
            return status
    else:
        _take_cover(space, trie, parent, child, entry, if_negated)
        is_counted = trie.support_first and child.negated == 0
        if is_counted:
            child.end = child.tail + count_entries(space, child, child.tail, child.end, view(space.words, child.tail))
    _test_tail(space, trie, plan, child, is_counted, view(space.ints, table_at))
    if from_lists:
        child.width = child.width if child.end - child.tail > 1 else NO_DATA
        store_projection(space, child)
    child.cursor = child.end - 1
    return _enter_in_trie(space, trie, child)


@step
def _visit(space: Space, context: tuple[Trie, Plan], parent: Record, child: Record, position: int) -> int:
    job, (trie, plan) = space.job, context
    if job.depth <= 1:
        _finish_branch(space, trie)
    if parent.width == GROUPS:
        status = open_root(space, child, position)
        if status == READY:
            child.subsets, child.negated, child.covered = child.ints_top, 0, child.count
            space.ints[child.subsets] = job.group
            child.ints_top += 1
        return status
    branch = job.first_code + code_of(space, parent, space.words[position])
    if job.depth == 2 and not _is_finished(trie, branch):
        return WAITING
    if parent.size + 2 > plan.longest:
        return NEEDS_PLAN
    job.branch = branch if job.depth == 1 else job.branch
    status = start_child(space, parent, child, position) if position + 1 < parent.end else PRUNED
    if status == READY:
        status = _extend(space, trie, plan, parent, child, position)
    if status > READY and job.depth == 1:
        job.branch = -1  # the visit will be repeated, and must not find its own branch open
    return status


@kernel
def search_nonderivable(space: Space, trie: Trie, plan: Plan) -> int:
    viewed_space, viewed_trie = views(space), views(trie)
    status = walk(viewed_space, _visit, (viewed_trie, views(plan)), IGNORES_EXCLUDED)
    if status == FINISHED:
        _finish_branch(viewed_space, viewed_trie)
    return status
