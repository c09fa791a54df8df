"""How far a count lies above what its parts lead one to expect."""

import math

from sqlmine.kernels.findings.profiles import Entries, baskets_in, targets_in
from sqlmine.kernels.support.compiling import Doubles, IntsIn, LongsIn, kernel, step
from sqlmine.kernels.support.machine import view, views

LEAST_POSITIVE = 1e-300  # the score of an excess too slight for floating point
_ROUNDING = 1e-12  # a count that passes the expected one by this share of it is equal to it
_UNIT = float(2**31)


@step
def divergence(count: int, expected: float, trials: int) -> float:
    """Chance gives this count or more with a probability of at most exp(-divergence), by Hoeffding's bound."""
    if count <= expected * (1 + _ROUNDING):
        return 0.0
    score = count * math.log(count / expected)
    if count < trials:
        score += (trials - count) * math.log1p((expected - count) / (trials - expected))
    return max(score, LEAST_POSITIVE)


@step
def may_reach(count: int, expected: float, trials: int, floor: float) -> bool:
    """Whether the divergence may reach the floor. Chi-squared bounds it, and takes no logarithm."""
    excess = max(count - expected, 0.0)
    return excess * excess * trials >= floor * expected * max(trials - expected, 0.0)


@step
def _in_fixed_point(term: float) -> tuple[int, int]:
    """Split a term into multiples of 2 ** -31 and of 2 ** -62. Their sums do not depend on the order of the strata."""
    coarse = int(term * _UNIT)
    return coarse, int((term * _UNIT - coarse) * _UNIT)


@step
def _from_fixed_point(coarse: int, fine: int) -> float:
    return (coarse + fine / _UNIT) / _UNIT


@step
def expected_targets(whole: Entries, first: int, end: int, part: Entries, place: int) -> float:
    """The targets that an itemset would have at a subset's rates. The subset's profile starts at `place`."""
    coarse = fine = 0
    for at in range(first, end):
        while part.strata[place] < whole.strata[at]:
            place += 1
        tally = part.tallies[place]
        more, finer = _in_fixed_point(baskets_in(whole.tallies[at]) * targets_in(tally) / baskets_in(tally))
        coarse, fine = coarse + more, fine + finer
    return _from_fixed_point(coarse, fine)


@kernel
def expect_from_parts(
    starts: LongsIn,
    given: Entries,
    wholes: IntsIn,
    part_starts: LongsIn,
    given_parts: Entries,
    parts: IntsIn,
    out: Doubles,
) -> None:
    """For each pair of an itemset's profile and a subset's, write `expected_targets`."""
    entries, part_entries = views(given), views(given_parts)
    for pair in range(len(out)):
        first, end = starts[wholes[pair]], starts[wholes[pair] + 1]
        out[pair] = expected_targets(entries, first, end, part_entries, part_starts[parts[pair]])


@kernel
def expect_from_splits(
    left_starts: LongsIn,
    given_left: Entries,
    lefts: IntsIn,
    right_starts: LongsIn,
    given_right: Entries,
    rights: IntsIn,
    stratum_tallies: LongsIn,
    out: Doubles,
) -> None:
    """For each pair of profiles, write how many baskets they would share if independent within each stratum."""
    left, right, everyone = views(given_left), views(given_right), view(stratum_tallies, 0)
    for pair in range(len(out)):
        place, last = right_starts[rights[pair]], right_starts[rights[pair] + 1] - 1
        coarse = fine = 0
        for at in range(left_starts[lefts[pair]], left_starts[lefts[pair] + 1]):
            stratum = left.strata[at]
            while place < last and right.strata[place] < stratum:
                place += 1
            if right.strata[place] == stratum:
                both = baskets_in(left.tallies[at]) * baskets_in(right.tallies[place])
                more, finer = _in_fixed_point(both / baskets_in(everyone[stratum]))
                coarse, fine = coarse + more, fine + finer
        out[pair] = _from_fixed_point(coarse, fine)


@kernel
def score_counts(counts: LongsIn, expected: Doubles, trials: LongsIn, out: Doubles) -> None:
    for at in range(len(out)):
        out[at] = divergence(counts[at], expected[at], trials[at])
