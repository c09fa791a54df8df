"""Count candidates in one partition, for a search that goes level by level.

The *frontier* is the frequent sequences of one size, in ascending order, as rows of codes. A row's first code is the
number of its root, and the others are extensions' codes. Rows with a common beginning share its occurrences, which are
delivered as in the depth-first search: frames[d] is the current row's beginning of d + 1 codes.
"""

from typing import Annotated, NamedTuple

import numba

from sqlmine.kernels.sequences.layout import JOB, MAY_PRECEDE, Histories, Stacks, Tallies, room_for
from sqlmine.kernels.sequences.scanning import deliver, for_each_follower, keep_frequent, tally
from sqlmine.kernels.support.bits import high_half, low_half
from sqlmine.kernels.support.compiling import Ints, Longs, Record, kernel, step
from sqlmine.kernels.support.machine import View, view, views

_NO_COUNT = 2**31  # that any code has


class Frontier(NamedTuple):
    size: int
    codes: Ints  # `size` for each row
    candidate_codes: Ints
    first_candidates: Longs  # by row: where its candidate extensions start in `candidate_codes`
    count_offsets: Longs  # by row: where their counts start, and so how many there are


@step
def _shared_codes(frontier: Frontier, row: int) -> int:
    """Count the codes with which a row begins like the one before. No two rows are equal."""
    shared, start = 0, row * frontier.size
    while frontier.codes[start + shared] == frontier.codes[start - frontier.size + shared]:
        shared += 1
    return shared


@step
def _list_children(
    job: Record, frontier: Frontier, row: int, rows: int, stacks: Stacks, counts: View, node: Record
) -> None:
    """Make an extension of each code that follows the node's beginning, in this row or a later one."""
    node.cursor = node.stop = node.first
    top, shared = node.words_top, node.size
    while shared >= node.size:
        if shared == node.size:
            code, extension = frontier.codes[row * frontier.size + node.size], stacks.extensions[node.stop]
            extension.joins, extension.item = divmod(code, job.n_items)
            extension.first, extension.end = top, top + low_half(counts[code])
            top, node.stop = extension.end, node.stop + 1
        row += 1
        shared = _shared_codes(frontier, row) if row < rows else 0


@step
def _write_counts(frontier: Frontier, row: int, tallied: View, counts: View) -> None:
    codes, first = view(frontier.candidate_codes, frontier.first_candidates[row]), frontier.count_offsets[row]
    for at in range(frontier.count_offsets[row + 1] - first):
        counts[first + at] = high_half(tallied[codes[at]])


@step
def _enter(histories: Histories, stacks: Stacks, depth: int, root: int) -> tuple[View, int]:
    """Begin the frame of a root, or of the next child of the frame before it. Return its occurrences."""
    node = stacks.frames[depth]
    node.size, node.last_marks = depth + 1, MAY_PRECEDE
    if depth == 0:
        node.first, node.words_top, own = 0, 1, histories.roots[root]
        return view(histories.occurrences, own.first), own.end - own.first
    parent = stacks.frames[depth - 1]
    extension = stacks.extensions[parent.cursor]
    node.first, node.words_top, parent.cursor = parent.stop, parent.words_top, parent.cursor + 1
    return view(stacks.words, extension.first), extension.end - extension.first


@kernel
def count_candidates(
    job: Annotated[Record, numba.from_dtype(JOB)],
    histories: Histories,
    stacks: Stacks,
    tallies: Tallies,
    frontier: Frontier,
    first_row: int,
    counts: Ints,
) -> int:
    """Count the candidates of the rows from `first_row` on, until fuel or room runs out. Return the row reached."""
    read, stacked, scratch, given = views(histories), views(stacks), views(tallies), views(frontier)
    rows, size = len(frontier.first_candidates), frontier.size
    for row in range(first_row, rows):
        if job.fuel <= 0:
            return row
        for depth in range(_shared_codes(given, row) if row > first_row else 0, size):
            node, (occurrences, length) = stacks.frames[depth], _enter(read, stacked, depth, given.codes[row * size])
            if not room_for(job, node.first + 2 * job.n_items, 0, 0):
                return row
            met, positions = for_each_follower(job, read, node, occurrences, length, tally, scratch)
            if node.size == size:
                _write_counts(given, row, scratch.counts, view(counts, 0))
                job.fuel -= 2 * positions + given.count_offsets[row + 1] - given.count_offsets[row]
            else:
                _list_children(job, given, row, rows, stacked, scratch.counts, node)
            keep_frequent(scratch, met, _NO_COUNT)
            if node.size < size and not deliver(job, read, stacked, scratch.cursors, node, occurrences, length):
                return row
    return rows
