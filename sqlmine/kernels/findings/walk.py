"""The depth-first walk under each anchor, and the bounds that associations and contrasts share.

Each of the two supplies `has_parts_to_beat`, its own test of whether an itemset may grow into a finding, and
`report_leaves`, which tries each item of a tail as the last one of a candidate.
"""

from typing import Any, NamedTuple

import numpy as np

from sqlmine.kernels.findings.covers import (
    count_customers,
    cover_of,
    first_head_slot,
    head_cover,
    new_customers,
    tally_both,
)
from sqlmine.kernels.findings.index import Index
from sqlmine.kernels.findings.layout import Candidates, Goal, Items, Job, Path, Projection, Scratch
from sqlmine.kernels.findings.profiles import Entries, Rows, first_stratum, targets_in
from sqlmine.kernels.findings.projection import (
    are_related,
    choose_slots,
    describe_rows,
    fill_covers,
    fill_rates,
    has_room,
    is_common_enough,
    list_rows,
    tally_partners,
)
from sqlmine.kernels.search.layout import FINISHED, NEEDS_WORDS, OUTPUT_FULL, PAUSED, PRUNED, READY
from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import View, popcount, view


class Search(NamedTuple):
    job: Job
    items: Items
    goal: Goal
    projection: Projection
    rows: Rows  # the projection's
    path: Path
    head: Entries  # the profile of the head whose tail is being tried
    whole: Entries  # that of the head and one more item
    part: Entries  # that of the same, without one of the head's items
    found: Candidates


@step
def _has_information(search: Search, head: View, slot: int) -> bool:
    """Whether the target baskets of the head and the slot hold enough of the slot's information.

    Each customer weighs once, so only as many baskets count as there are customers, at best the most informative."""
    job, rows, information = search.job, search.rows, view(search.projection.information, slot * search.job.strata)
    cover, job.visit = cover_of(job, search.projection.covers, slot), job.visit + 1
    baskets = customers = 0
    in_all = in_first_visits = most = 0.0
    least = np.inf
    for word in range(job.width):
        bits = head[word] & cover[word] & rows.targets[word]
        while bits:
            stratum, in_stratum = first_stratum(rows, word, bits)
            each, more = information[stratum], popcount(in_stratum)
            newcomers = new_customers(job, rows, search.path.last_visits, word, in_stratum)
            bits, baskets, customers = bits ^ in_stratum, baskets + more, customers + newcomers
            in_all, in_first_visits = in_all + each * more, in_first_visits + each * newcomers
            least, most = min(least, each), max(most, each)
        if in_first_visits >= job.floor:
            return True
    return baskets > customers and min(in_all - least * (baskets - customers), most * customers) >= job.floor


@step
def _add_candidate(job: Job, found: Candidates, tally: int, customers: int, bound: float) -> View:
    """Start a candidate with the required items and the anchor. Return the place for its other codes."""
    codes = view(found.codes, job.found * job.size)
    for at in range(job.required):
        codes[at] = job.first_code + at
    if job.size > job.required:  # else the anchor is the last of those
        codes[job.required] = job.anchor
    found.tallies[job.found], found.customers[job.found], found.bounds[job.found] = tally, customers, bound
    job.found += 1
    return view(codes, job.required + 1)


@step
def report(search: Search, slot: int, tally: int, score: float) -> None:
    """Make the head and the slot a candidate, if a score that bounds its own is still enough after repeats."""
    job, projection, customers = search.job, search.projection, targets_in(tally)
    if job.has_customers and customers:
        head, cover = head_cover(job, projection.covers, 0), cover_of(job, projection.covers, slot)
        customers = count_customers(job, head, cover, search.rows, search.path.last_visits)
        score *= customers / targets_in(tally)
    if score >= job.floor:
        codes = _add_candidate(job, search.found, tally, customers, score)
        for depth in range(job.depth):
            codes[depth] = projection.codes[search.path.frames[depth + 1].slot]
        codes[job.depth] = projection.codes[slot]


@step
def _open_anchor(search: Search, index: Index, scratch: Scratch) -> int:
    """Make the node at depth 0, unless the anchor is hopeless or completes a candidate by itself."""
    job, items, projection, rows = search.job, search.items, search.projection, search.rows
    bound = items.total_information[job.anchor] if job.size > 1 else np.inf
    if bound < job.floor:
        return PRUNED
    lengths = list_rows(job, index.covers, index.contents, projection.origins)
    if job.rows < job.min_count:
        return PRUNED
    search.path.frames[0].tally = tally = describe_rows(job, index.rows, projection.origins, rows)
    if job.size <= job.required + 1:
        customers = count_customers(job, rows.targets, rows.targets, rows, search.path.last_visits)
        _add_candidate(job, search.found, tally, customers, bound)
        search.goal.may_grow[job.anchor] = 1
        return PRUNED
    listed = tally_partners(job, index.contents, projection.origins, rows.targets, lengths, scratch)
    choose_slots(job, items, scratch, listed, projection.codes)
    if job.required + 1 + job.slots < job.size:
        return PRUNED
    if not has_room(job):
        return NEEDS_WORDS
    fill_covers(job, index.contents, projection, scratch.bits_of)
    fill_rates(job, items, index.rows.strata, rows, projection, scratch.stratum_of)
    for slot in range(job.slots):
        search.path.tails[slot] = slot
    job.depth = 0
    return READY


@step
def missing_items(job: Job) -> int:
    """How many items the head lacks to be of the candidates' size."""
    return job.size - job.required - 1 - job.depth


@step
def _descend(job: Job, path: Path, covers: View, targets: View) -> None:
    """Move to the next child: add its slot to the head's cover, and to each cover that leaves one slot out."""
    depth, parent, child = job.depth, path.frames[job.depth], path.frames[job.depth + 1]
    child.slot = path.tails[(depth + 1) * job.slots + parent.cursor]
    cover, head = cover_of(job, covers, child.slot), head_cover(job, covers, 0)
    for without in range(depth + 2):
        source, added = (head_cover(job, covers, without), cover) if without <= depth else (head, head)
        target, word = cover_of(job, covers, first_head_slot(job, depth + 1) + without), 0
        while word < job.width:
            target[word], word = source[word] & added[word], word + 1
    child.tally = tally_both(job, head, cover, targets)
    parent.cursor += 1
    job.depth += 1


@step
def _choose_tail(search: Search, offered: View, length: int, has_parts_to_beat: Any) -> None:
    """Keep those of the offered slots with which the head may grow into a finding."""
    job, projection, frame = search.job, search.projection, search.path.frames[search.job.depth]
    head, tail = head_cover(job, projection.covers, 0), view(search.path.tails, (job.depth + 1) * job.slots)
    frame.tail, frame.cursor = 0, missing_items(job) - 1  # a child needs so many slots before its own
    for at in range(length):
        slot = int(offered[at])
        tally = tally_both(job, head, cover_of(job, projection.covers, slot), search.rows.targets)
        if (
            is_common_enough(job, search.items, projection.codes[slot], tally)
            and not repeats_family(search, slot)
            and has_parts_to_beat(search, slot, tally)
            and _has_information(search, head, slot)
        ):
            tail[frame.tail] = slot
            frame.tail += 1


@step
def repeats_family(search: Search, slot: int) -> bool:
    """Whether the slot is related to the head's newest. Those related to the older ones are in no tail."""
    depth, codes = search.job.depth, search.projection.codes
    return depth > 0 and are_related(search.items, codes[slot], codes[search.path.frames[depth].slot])


@step
def walk(search: Search, index: Index, scratch: Scratch, has_parts_to_beat: Any, report_leaves: Any, extra: Any) -> int:
    """Search until the task is FINISHED, or Python has to act. Calling again carries on from there."""
    job, goal, path = search.job, search.goal, search.path
    while job.fuel > 0:
        if job.found >= job.enough:
            return OUTPUT_FULL
        if job.depth < 0:
            if job.next_anchor == job.end_anchor:
                return FINISHED
            job.anchor = goal.anchors[job.next_anchor]
        group = search.items.groups[job.anchor]
        job.first_code, job.min_count, job.floor = goal.first_codes[group], goal.min_counts[group], goal.floors[group]
        if job.depth < 0:
            status = _open_anchor(search, index, scratch)
            if status == NEEDS_WORDS:
                return status
            job.next_anchor += 1
            if status == PRUNED:
                continue
            length = job.slots
        elif path.frames[job.depth].cursor < path.frames[job.depth].tail:
            length = path.frames[job.depth].cursor
            _descend(job, path, search.projection.covers, search.rows.targets)
        else:
            job.depth -= 1
            continue
        offered = view(path.tails, job.depth * job.slots)
        if missing_items(job) > 1:
            _choose_tail(search, offered, length, has_parts_to_beat)
        else:
            report_leaves(search, offered, length, extra)
            job.depth -= 1
        job.nodes += length
        job.fuel -= 50 + length * (10 + job.width)
    return PAUSED
