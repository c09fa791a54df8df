"""The search for contrasts: itemsets with more target baskets than each of their subsets explains."""

import math
from typing import NamedTuple

from sqlmine.kernels.findings.covers import cover_of, head_cover, profile_both, tally_both
from sqlmine.kernels.findings.index import Index
from sqlmine.kernels.findings.layout import Scratch
from sqlmine.kernels.findings.profiles import Entries, baskets_in, targets_in
from sqlmine.kernels.findings.projection import is_common_enough
from sqlmine.kernels.findings.scores import divergence, expected_targets, may_reach
from sqlmine.kernels.findings.walk import (
    Search,
    missing_items,
    repeats_family,
    report,
    walk,
)
from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Doubles, Longs, kernel, step
from sqlmine.kernels.support.machine import View, view, views
from sqlmine.kernels.support.sorting import sort_into

_RATE_STEPS = 2**30


class LeastExpected(NamedTuple):
    """The fewest targets that the head's rates can expect of some of its baskets, whichever those are."""

    of_targets: Doubles  # by number of target baskets
    of_others: Doubles  # by number of other baskets
    keys: Longs  # scratch: a rate over a position in the head's profile
    sorted_keys: Longs


@step
def _others_in(tally: int) -> int:
    return baskets_in(tally) - targets_in(tally)


@step
def _sheds_enough(search: Search, slot: int, tally: int) -> bool:
    """Whether each item can shed enough baskets that are no targets, and that all the other items would keep.

    An item that sheds u of them, in an itemset with t targets, lifts the score over the rest by t ln(1 + u / t) at
    most. The items still to come have to share the baskets that are left."""
    job, covers, others = search.job, search.projection.covers, _others_in(tally)
    shed = min(others // (missing_items(job) - 1), _others_in(search.path.frames[job.depth].tally) - others)
    for without in range(1, job.depth + 1):
        part = head_cover(job, covers, without)
        shed = min(shed, _others_in(tally_both(job, part, cover_of(job, covers, slot), search.rows.targets)) - others)
    return targets_in(tally) * math.log1p(shed / max(targets_in(tally), 1)) >= job.floor


@step
def _add_rates(sums: View, filled: int, baskets: int, rate: float) -> int:
    for more in range(1, baskets + 1):
        sums[filled + more] = sums[filled] + more * rate
    return filled + baskets


@step
def _fill_least_expected(head: Entries, length: int, least: LeastExpected) -> None:
    """Sum the head's rates over its baskets, from the lowest rate up."""
    for at in range(length):
        rate_steps = int(_RATE_STEPS * targets_in(head.tallies[at]) / baskets_in(head.tallies[at]))
        least.keys[at] = packed(rate_steps, at)
    sort_into(least.keys, length, least.sorted_keys)
    targets = others = 0
    for at in range(length):
        tally, rate = head.tallies[low_half(least.sorted_keys[at])], high_half(least.sorted_keys[at]) / _RATE_STEPS
        targets = _add_rates(view(least.of_targets, 0), targets, targets_in(tally), rate)
        others = _add_rates(view(least.of_others, 0), others, _others_in(tally), rate)


@step
def _score_leaf(search: Search, slot: int, tally: int) -> float:
    """The lowest score against the slot's item and the subsets that lack one slot, or any score below the floor."""
    job, rows, covers, whole = search.job, search.rows, search.projection.covers, search.whole
    cover, rates = cover_of(job, covers, slot), view(search.projection.rates, slot * job.strata)
    length = profile_both(job, head_cover(job, covers, 0), cover, rows, whole)
    expected = 0.0
    for at in range(length):
        expected += baskets_in(whole.tallies[at]) * rates[whole.strata[at]]
    expected = max(expected, expected_targets(whole, 0, length, search.head, 0))
    score, without = divergence(targets_in(tally), expected, baskets_in(tally)), job.depth
    while score >= job.floor and without:
        profile_both(job, head_cover(job, covers, without), cover, rows, search.part)
        expected = expected_targets(whole, 0, length, search.part, 0)
        score, without = min(score, divergence(targets_in(tally), expected, baskets_in(tally))), without - 1
    return score


@step
def _report_leaves(search: Search, offered: View, length: int, least: LeastExpected) -> None:
    job, rows, covers = search.job, search.rows, search.projection.covers
    head = head_cover(job, covers, 0)
    _fill_least_expected(search.head, profile_both(job, head, head, rows, search.head), least)
    of_targets, of_others = view(least.of_targets, 0), view(least.of_others, 0)
    for at in range(length):
        slot = int(offered[at])
        tally = tally_both(job, head, cover_of(job, covers, slot), rows.targets)
        if not is_common_enough(job, search.items, search.projection.codes[slot], tally):
            continue
        search.goal.may_grow[job.anchor] = 1
        least_expected = of_targets[targets_in(tally)] + of_others[_others_in(tally)]
        if may_reach(targets_in(tally), least_expected, baskets_in(tally), job.floor):
            score = _score_leaf(search, slot, tally)
            if score >= job.floor and not repeats_family(search, slot):
                report(search, slot, tally, score)


@kernel
def search_contrasts(search: Search, index: Index, scratch: Scratch, least: LeastExpected) -> int:
    return walk(views(search), views(index), views(scratch), _sheds_enough, _report_leaves, views(least))
