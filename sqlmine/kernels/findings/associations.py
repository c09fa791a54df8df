"""The search for associations: itemsets that are commoner than each of their splits explains."""

from sqlmine.kernels.findings.covers import count_both, cover_of, head_cover, profile_both
from sqlmine.kernels.findings.index import Index
from sqlmine.kernels.findings.layout import Scratch
from sqlmine.kernels.findings.profiles import Entries, baskets_in
from sqlmine.kernels.findings.projection import is_common_enough
from sqlmine.kernels.findings.scores import divergence, may_reach
from sqlmine.kernels.findings.walk import Search, repeats_family, report, walk
from sqlmine.kernels.support.bits import packed
from sqlmine.kernels.support.compiling import kernel, step
from sqlmine.kernels.support.machine import View, view, views


@step
def _is_generator(search: Search, slot: int, tally: int) -> bool:
    """Whether each slot narrows the itemset's baskets. If one does not, larger itemsets repeat smaller findings."""
    job, covers = search.job, search.projection.covers
    for without in range(1, job.depth + 1):
        if count_both(job, head_cover(job, covers, without), cover_of(job, covers, slot)) == baskets_in(tally):
            return False
    return tally != search.path.frames[job.depth].tally


@step
def _score_split(search: Search, count: int, rest: Entries, length: int, slot: int) -> float:
    """Score the split into the slot's item and the rest, whose profile is given. -1 is any score below the floor."""
    rates, expected, baskets, at = view(search.projection.rates, slot * search.job.strata), 0.0, 0, 0
    while at < length:
        in_stratum = baskets_in(rest.tallies[at])
        expected, baskets, at = expected + in_stratum * rates[rest.strata[at]], baskets + in_stratum, at + 1
    trials = min(baskets, search.items.counts[search.projection.codes[slot]])
    return divergence(count, expected, trials) if may_reach(count, expected, trials, search.job.floor) else -1.0


@step
def _report_leaves(search: Search, offered: View, length: int, _: None) -> None:
    """Try each slot against the splits that set one slot apart. The other splits need baskets without the anchor."""
    job, rows, covers = search.job, search.rows, search.projection.covers
    head = head_cover(job, covers, 0)
    head_length = profile_both(job, head, head, rows, search.head)
    for at in range(length):
        slot = int(offered[at])
        cover = cover_of(job, covers, slot)
        count = count_both(job, head, cover)
        tally = packed(count, count)
        if not is_common_enough(job, search.items, search.projection.codes[slot], tally):
            continue
        search.goal.may_grow[job.anchor] = 1
        score, without = _score_split(search, count, search.head, head_length, slot), job.depth
        while score >= job.floor and without:
            rest_length = profile_both(job, head_cover(job, covers, without), cover, rows, search.part)
            apart = search.path.frames[without].slot
            score = min(score, _score_split(search, count, search.part, rest_length, apart))
            without -= 1
        if score >= job.floor and not repeats_family(search, slot):
            report(search, slot, tally, score)


@kernel
def search_associations(search: Search, index: Index, scratch: Scratch) -> int:
    return walk(views(search), views(index), views(scratch), _is_generator, _report_leaves, None)
