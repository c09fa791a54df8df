"""The exact scores of candidates. Each round tries more of their subsets, and drops those that fall short."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from itertools import combinations
from math import comb

import numpy as np

from sqlmine.kernels.findings.scores import expect_from_parts, expect_from_splits, score_counts
from sqlmine.mining.findings.profiles import Profiler
from sqlmine.mining.runtime.arrays import Array


@dataclass(frozen=True)
class Scored:
    """Itemsets of one size, and what is known of them so far. Each field has a value for each."""

    codes: Array  # a matrix, each row in the order of its items
    counts: Array
    target_counts: Array
    customers: Array
    needed: Array  # the least surprise that is of interest
    scores: Array  # the lowest so far, before repeats
    expected: Array  # for that score; where several tie, the highest
    consequents: Array  # for associations: the position of the most confident rule's consequent
    antecedent_counts: Array

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "Scored":
        return Scored(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def joined(parts: list["Scored"]) -> "Scored":
        return Scored(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Scored)))

    @property
    def size(self) -> int:
        return self.codes.shape[1]

    @property
    def surprise(self) -> Array:
        return self.scores * (self.customers / np.maximum(self.target_counts, 1))

    def lowered(self, expected: Array, trials: Array) -> "Scored":
        """Take in more scores, given by matrices with a row for each itemset, and keep those that are still wanted."""
        counts, scores = np.repeat(self.target_counts, expected.shape[1]), np.empty(expected.shape)
        score_counts(counts, expected.ravel(), trials.ravel(), scores.ravel())
        scores, expected = np.column_stack([self.scores, scores]), np.column_stack([self.expected, expected])
        lowest = scores.min(axis=1)
        result = replace(self, scores=lowest, expected=np.where(scores == lowest[:, None], expected, 0).max(axis=1))
        return result[result.surprise >= result.needed]


Round = tuple[Callable[[Scored], Scored], int]  # with the number of subsets that it profiles for each itemset


@cache
def _subsets(size: int, chosen: int) -> Array:
    """The positions of each subset. Read from the end, these are the complements of those of the other size."""
    return np.array(list(combinations(range(size), chosen)), np.int8).reshape(comb(size, chosen), chosen)


def _try_splits(profiler: Profiler, smaller: int, found: Scored) -> Scored:
    splits = comb(found.size, smaller) // (2 if 2 * smaller == found.size else 1)
    left, lefts = profiler.of_subsets(found.codes, _subsets(found.size, smaller)[:splits])
    right, rights = profiler.of_subsets(found.codes, _subsets(found.size, found.size - smaller)[::-1][:splits])
    expected, everyone = np.empty(lefts.shape), profiler.groups.entries.tallies
    expect_from_splits(
        left.starts,
        left.entries,
        lefts.ravel(),
        right.starts,
        right.entries,
        rights.ravel(),
        everyone,
        expected.ravel(),
    )
    left_counts, right_counts = left.counts[lefts], right.counts[rights]
    trials = np.minimum(left_counts, right_counts)
    if smaller == 1:
        if found.size == 2:  # its one split sets both items apart
            left_counts, right_counts = np.hstack([left_counts, right_counts]), np.hstack([right_counts, left_counts])
        found = _with_best_rule(found, left_counts, right_counts)
        found = replace(found, needed=np.where(_repeats_a_subset(profiler, found, right_counts), np.inf, found.needed))
    return found.lowered(expected, trials)


def _with_best_rule(found: Scored, item_counts: Array, rest_counts: Array) -> Scored:
    """The most confident rule has the rarest antecedent. Ties go to the higher lift, then the smaller antecedent."""
    consequents = found.size - 1 - np.argmin((rest_counts << 32 | item_counts)[:, ::-1], axis=1)
    return replace(found, consequents=consequents, antecedent_counts=rest_counts.min(axis=1))


def _repeats_a_subset(profiler: Profiler, found: Scored, without_one: Array) -> Array:
    """If any proper subset is as common as one of its own, so is one that lacks one item as one that lacks two."""
    profiles, numbers = profiler.of_subsets(found.codes, _subsets(found.size, found.size - 2)[::-1])
    without_two = profiles.counts[numbers]
    return np.any(without_one[:, _subsets(found.size, 2)] == without_two[:, :, None], axis=(1, 2))


def association_rounds(profiler: Profiler, size: int) -> Iterator[Round]:
    for smaller in range(1, size // 2 + 1):
        yield partial(_try_splits, profiler, smaller), comb(size, max(smaller, 2)) + comb(size, smaller)


def _try_parts(profiler: Profiler, part_size: int, found: Scored) -> Scored:
    whole, wholes = profiler.of_subsets(found.codes, _subsets(found.size, found.size))
    part, parts = profiler.of_subsets(found.codes, _subsets(found.size, part_size))
    expected, wholes = np.empty(parts.shape), np.repeat(wholes, parts.shape[1])
    expect_from_parts(whole.starts, whole.entries, wholes, part.starts, part.entries, parts.ravel(), expected.ravel())
    return found.lowered(expected.max(axis=1, keepdims=True), found.counts)


def contrast_rounds(profiler: Profiler, size: int) -> Iterator[Round]:
    for part_size in reversed(range(size)):
        yield partial(_try_parts, profiler, part_size), 1 + comb(size, part_size)
