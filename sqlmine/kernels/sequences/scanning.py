"""Find a node's extensions by reading what follows each of its occurrences: the occurrence delivery of LCM.

This suits sparse histories and is the only way with a gap, where an item that cannot follow a sequence may well follow
a longer one. One pass counts the extensions, and a second hands each frequent one its occurrences.
"""

from typing import Any

from sqlmine.kernels.sequences.layout import MAY_PRECEDE, Histories, Stacks, Tallies, room_for, size_limit
from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import View, prefetch
from sqlmine.kernels.support.sorting import shell_sort

NOWHERE = 0  # words[0] takes the occurrences that nobody wants, which saves a branch
_PREFETCHED = 8  # occurrences ahead


@step
def has_prospects(job: Record, histories: Histories, node: Record, occurrences: View, length: int, wanted: int) -> bool:
    """Do enough customers go on to enough items for `min_size`, and to items with the `wanted` marks?"""
    hopeful, previous = 0, -1
    for at in range(length):
        customer, position = high_half(occurrences[at]), low_half(occurrences[at])
        if customer != previous and histories.offsets[customer + 1] - position > job.min_size - node.size:
            hopeful += not job.looks_ahead or histories.marks_ahead[position] & wanted == wanted
        previous = customer
    return size_limit(job, hopeful) > node.size


@step
def for_each_follower(
    job: Record, histories: Histories, node: Record, occurrences: View, length: int, act: Any, state: Any
) -> tuple[int, int]:
    """Call `act` for each position that extends an occurrence. Return the sum of its results, and the number of calls.

    The stretches within the gap from a customer's occurrences overlap, so each starts where the last one ended."""
    items, bounds, n_items, may_advance = histories.items, histories.bounds, job.n_items, node.last_marks & MAY_PRECEDE
    total = calls = reached = 0
    for at in range(length):
        coming = low_half(occurrences[min(at + _PREFETCHED, length - 1)])
        prefetch(bounds, coming)
        prefetch(items, coming + 1)
        customer, position = high_half(occurrences[at]), low_half(occurrences[at])
        step_end, reach = high_half(bounds[position]), low_half(bounds[position])
        for follower in range(position + 1, step_end):
            total += act(state, n_items + items[follower], customer, follower, total)
        start = max(step_end, reached)
        reached = max(reach, start) if may_advance else start
        for follower in range(start, reached):
            total += act(state, int(items[follower]), customer, follower, total)
        calls += step_end - position + reached - start
    return total, calls


@step
def tally(tallies: Tallies, code: int, customer: int, position: int, met: int) -> int:
    """Count an occurrence. Its code is written after the `met` others, to stay there if it is new: then return 1."""
    counts, tallies.codes[met] = tallies.counts[code], code
    tallies.counts[code] = counts + packed(int(tallies.last_customers[code] != customer), 1)
    tallies.last_customers[code] = customer
    return int(counts == 0)


@step
def keep_frequent(tallies: Tallies, met: int, min_count: int) -> int:
    """Cut `tallies.codes` down to the frequent ones, ascending, and count them. The others' counts are cleared."""
    frequent = 0
    for at in range(met):
        code = tallies.codes[at]
        is_frequent = high_half(tallies.counts[code]) >= min_count
        tallies.counts[code] *= is_frequent
        tallies.last_customers[code] = -1
        tallies.codes[frequent] = code
        frequent += is_frequent
    shell_sort(tallies.codes, frequent)
    return frequent


@step
def _hand_over(targets: tuple[View, View], code: int, customer: int, position: int, total: int) -> int:
    cursors, words = targets
    cursor = cursors[code]
    words[cursor] = packed(customer, position)
    cursors[code] = cursor + (cursor != NOWHERE)
    return 0


@step
def scan(
    job: Record,
    histories: Histories,
    extensions: Record,
    tallies: Tallies,
    node: Record,
    occurrences: View,
    length: int,
) -> int:
    """List the node's extensions, with a place for the occurrences of each. Return the number of positions read."""
    met, read = for_each_follower(job, histories, node, occurrences, length, tally, tallies)
    frequent, top = keep_frequent(tallies, met, job.min_count), node.words_top
    for at in range(frequent):
        code, extension = tallies.codes[at], extensions[node.first + at]
        extension.joins = code >= job.n_items
        extension.item, extension.count = code - job.n_items * extension.joins, high_half(tallies.counts[code])
        extension.first, extension.end = top, top + low_half(tallies.counts[code])
        top, tallies.counts[code] = extension.end, 0
    node.extensions_top = node.end = node.first + frequent
    job.fuel -= 50 + 2 * read
    return read


@step
def deliver(
    job: Record, histories: Histories, stacks: Stacks, cursors: View, node: Record, occurrences: View, length: int
) -> bool:
    """Write the occurrences of the children that are to be visited. Fail if there is no room."""
    top = stacks.extensions[node.stop - 1].end
    if not room_for(job, 0, top, 0):
        return False
    for place in range(node.cursor, node.stop):
        extension = stacks.extensions[place]
        cursors[extension.item + job.n_items * extension.joins] = extension.first
    _, read = for_each_follower(job, histories, node, occurrences, length, _hand_over, (cursors, stacks.words))
    for place in range(node.cursor, node.stop):
        extension = stacks.extensions[place]
        cursors[extension.item + job.n_items * extension.joins] = NOWHERE
    node.words_top, job.fuel = top, job.fuel - 2 * read
    return True
