"""The depth-first walk over sequences. It reports them in the order in which SQL sorts lists of lists."""

from typing import Annotated

import numba

from sqlmine.kernels.sequences.bitmaps import followers_of, narrow, set_size, survey_child
from sqlmine.kernels.sequences.layout import (
    BRANCH,
    DELIVER,
    FINISHED,
    JOB,
    MAY_FOLLOW,
    MAY_PRECEDE,
    NARROW,
    NEEDS_ROOM,
    OUTPUT_FULL,
    PACK,
    PAUSED,
    READY,
    SCAN,
    SLACK,
    SURVEY,
    Columns,
    Histories,
    Limits,
    Output,
    Path,
    Stacks,
    Tallies,
    room_for,
    size_limit,
)
from sqlmine.kernels.sequences.packing import is_worth_packing, pack
from sqlmine.kernels.sequences.scanning import deliver, has_prospects, scan
from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.labels import copy_labels
from sqlmine.kernels.support.machine import WORD_LANES, View, load, popcount, store, view, views, words_of

_NEAR_MIN_SIZE = 4  # further from `min_size` than this, nodes are scanned: bitmaps do not say how many items are left


@step
def _enter_group(job: Record, limits: Limits, group: int) -> None:
    job.group, job.min_count, job.tie_size = group, limits.min_counts[group], limits.tie_sizes[group]


@step
def _extend(job: Record, parent: Record, child: Record, marks: int, joins: int, count: int) -> bool:
    """Describe the parent's sequence with one more item. Say whether the options allow it, or any that starts so."""
    child.count, child.size, child.steps = count, parent.size + 1, parent.steps + 1 - joins
    child.last_size = parent.last_size + 1 if joins else 1
    child.last_marks = parent.last_marks & marks if joins else marks
    if child.last_size > job.max_last_size:
        child.last_marks &= ~MAY_FOLLOW
    child.lacking = parent.lacking & ~marks
    child.antecedent_count = parent.antecedent_count if joins else parent.count
    if not joins and not parent.last_marks & MAY_PRECEDE:
        return False
    fits = child.size + popcount(child.lacking) <= size_limit(job, count)
    return fits and child.last_marks & (MAY_PRECEDE | MAY_FOLLOW) != 0


@step
def _is_wanted(job: Record, node: Record) -> bool:
    if job.part > 0 and node.size == 1:  # the first part reports a root
        return False
    is_long_enough = node.size >= job.min_size and node.steps >= job.min_steps
    return is_long_enough and node.last_marks & MAY_FOLLOW != 0 and node.lacking == 0


@step
def _report(job: Record, path: Path, output: Output, node: Record) -> None:
    copy_labels(path.items, node.size, view(output.items, job.values))
    for at in range(0, node.steps, WORD_LANES):
        store(output.step_offsets, job.steps + at, load(path.step_starts, at) + words_of(job.values))
    output.groups[job.rows], output.counts[job.rows] = job.group, node.count
    output.antecedent_counts[job.rows] = node.antecedent_count
    job.rows, job.steps, job.values = job.rows + 1, job.steps + node.steps, job.values + node.size
    output.row_offsets[job.rows], output.step_offsets[job.steps] = job.steps, job.values


@step
def _visit_child(job: Record, roots: Record, limits: Limits, stacks: Stacks, path: Path, output: Output) -> int:
    """Report the current node's next child, and go down to it if it may have children."""
    parent, child = stacks.frames[job.depth], stacks.frames[job.depth + 1]
    if job.rows == job.row_room or job.values + parent.size + SLACK > job.value_room:
        return OUTPUT_FULL
    place = parent.cursor
    parent.cursor, job.fuel, job.nodes = place + 1, job.fuel - 20 - parent.size, job.nodes + 1
    if parent.size == 0:
        item, joins, count = roots[place].item, 0, roots[place].count
        _enter_group(job, limits, roots[place].group)
    else:
        extension = stacks.extensions[place]
        item, joins, count = extension.item, extension.joins, extension.count
    if not _extend(job, parent, child, limits.marks[item], joins, count):
        return READY
    path.items[parent.size], path.step_starts[parent.steps] = path.labels[item], parent.size
    if _is_wanted(job, child):
        _report(job, path, output, child)
    is_leaf = parent.has_bitmaps and set_size(job, view(stacks.words, followers_of(job, parent, place))) == 0
    if child.size < size_limit(job, count) and not is_leaf:
        child.stage, child.has_bitmaps = NARROW if parent.has_bitmaps else SCAN, parent.has_bitmaps
        child.place, child.first = place, parent.extensions_top
        child.words_top, child.cells_top = parent.words_top, parent.cells_top
        job.depth += 1
    return READY


@step
def _begin_branching(job: Record, node: Record) -> None:
    """Choose the children to visit: all, or for a root the task's share of them."""
    node.stage, node.cursor, node.stop = BRANCH, node.first, node.end
    if node.size == 1:
        node.cursor = node.first + (node.end - node.first) * job.part // job.parts
        node.stop = node.first + (node.end - node.first) * (job.part + 1) // job.parts


@step
def _abandon(node: Record) -> None:
    node.stage, node.cursor, node.stop = BRANCH, 0, 0


@step
def _occurrences_of(histories: Histories, stacks: Stacks, node: Record) -> tuple[View, int]:
    if node.size == 1:
        root = histories.roots[node.place]
        return view(histories.occurrences, root.first), root.end - root.first
    extension = stacks.extensions[node.place]
    return view(stacks.words, extension.first), extension.end - extension.first


@step
def _choose_method(job: Record, extensions: Record, node: Record, read: int) -> None:
    """After a scan, decide how the node's children get their extensions, if they need any."""
    _begin_branching(job, node)
    if node.cursor < node.stop and node.size + 1 < size_limit(job, node.count):
        may_pack = not job.has_gap and job.min_size - node.size <= _NEAR_MIN_SIZE
        node.stage = PACK if may_pack and is_worth_packing(job, extensions, node, read) else DELIVER


@step
def _begin_survey(job: Record, extensions: Record, marks: View, node: Record) -> None:
    """Go on to survey the node's children, unless they lack an item that every wanted sequence below it needs."""
    node.stage, node.has_bitmaps, node.cursor = SURVEY, True, node.first
    if job.looks_ahead:
        missing = node.lacking | MAY_FOLLOW
        for place in range(node.first, node.end):
            missing &= ~marks[extensions[place].item]
        if missing:
            _abandon(node)


@step
def _read_histories(
    job: Record, histories: Histories, marks: View, stacks: Stacks, tallies: Tallies, columns: Columns, node: Record
) -> int:
    """Take a node through the stage SCAN, DELIVER or PACK."""
    occurrences, length = _occurrences_of(histories, stacks, node)
    if node.stage == DELIVER:
        if not deliver(job, histories, stacks, tallies.cursors, node, occurrences, length):
            return NEEDS_ROOM
        node.stage = BRANCH
    elif node.stage == PACK:
        if not pack(job, histories, stacks, columns, node, occurrences, length):
            return NEEDS_ROOM
        _begin_survey(job, stacks.extensions, marks, node)
    elif not room_for(job, node.first + 2 * job.n_items, 0, 0):
        return NEEDS_ROOM
    elif (job.looks_ahead or job.min_size > node.size + 1) and not has_prospects(
        job, histories, node, occurrences, length, node.lacking | MAY_FOLLOW
    ):
        _abandon(node)
    else:
        read = scan(job, histories, stacks.extensions, tallies, node, occurrences, length)
        _choose_method(job, stacks.extensions, node, read)
    return READY


@kernel
def search_sequences(
    job: Annotated[Record, numba.from_dtype(JOB)],
    histories: Histories,
    limits: Limits,
    stacks: Stacks,
    path: Path,
    tallies: Tallies,
    columns: Columns,
    output: Output,
) -> int:
    """Search until the task is FINISHED, or Python has to act. Calling again carries on from there."""
    read, limited, stacked, numbered = views(histories), views(limits), views(stacks), views(columns)
    status = READY
    _enter_group(job, limited, job.group)
    while status == READY and job.fuel > 0:
        node = stacks.frames[job.depth]
        if node.stage == SURVEY:
            survey_child(job, stacked, stacks.frames[job.depth - 1], node)
            node.cursor += 1
            if node.cursor == node.end:
                _begin_branching(job, node)
        elif node.stage == NARROW:
            if not narrow(job, stacked, numbered.items, stacks.frames[job.depth - 1], node):
                return NEEDS_ROOM
            _begin_survey(job, stacks.extensions, limited.marks, node)
        elif node.stage != BRANCH:
            status = _read_histories(job, read, limited.marks, stacked, views(tallies), numbered, node)
        elif node.cursor < node.stop:
            status = _visit_child(job, histories.roots, limited, stacked, views(path), views(output))
        elif job.depth > 0:
            job.depth -= 1
        else:
            return FINISHED
    return PAUSED if status == READY else status
