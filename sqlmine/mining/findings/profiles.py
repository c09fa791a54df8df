"""Itemsets' counts by stratum. They add up over partitions, and every score follows from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sqlmine.kernels.findings.index import Index, profile_itemsets
from sqlmine.kernels.findings.profiles import Entries
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.findings.strata import Strata
from sqlmine.mining.findings.vocabulary import Vocabulary
from sqlmine.mining.runtime.arrays import (
    Array,
    chunks,
    owners,
    pair,
    starts_of,
    sum_by_key,
    sums_between,
    to_arrow,
    unpair,
)
from sqlmine.mining.runtime.control import Control

_WORDS_BETWEEN_CHECKS = 1 << 24


@dataclass(frozen=True)
class Profiles:
    """Profile p is the entries from `starts[p]` to `starts[p + 1]`."""

    starts: Array
    entries: Entries

    @cached_property
    def tallies(self) -> Array:
        return sums_between(self.entries.tallies, self.starts)

    @cached_property
    def counts(self) -> Array:
        return unpair(self.tallies)[1].astype(np.int64)


Count = Callable[[Array, int], Profiles]  # from a matrix of itemsets' codes, and a limit on their entries


def count_in(index: Index, itemsets: Array, room: int, control: Control) -> Profiles:
    width, size, starts = len(index.rows.targets), itemsets.shape[1], np.zeros(len(itemsets) + 1, np.int64)
    entries = Entries(control.allocate(room, np.int32), control.allocate(room, np.int64))
    words, bits = np.empty(width, np.int32), np.empty(width, np.int64)
    for first, end in chunks(len(itemsets), _WORDS_BETWEEN_CHECKS // (width * size + 1) + 1):
        control.check()
        codes, own_starts = itemsets[first:end].ravel(), starts[first : end + 1]
        profile_itemsets(index.covers, index.rows, codes, size, words, bits, own_starts, entries)
    return Profiles(starts, Entries(entries.strata[: starts[-1]], entries.tallies[: starts[-1]]))


def added_up(parts: Iterable[Profiles], n_itemsets: int) -> Profiles:
    keys = tallies = np.empty(0, np.int64)
    for part in parts:
        keys = np.append(keys, pair(owners(part.starts), part.entries.strata))
        keys, tallies = sum_by_key(keys, np.append(tallies, part.entries.tallies))
    itemsets, strata = unpair(keys)
    return Profiles(starts_of(np.bincount(itemsets, minlength=n_itemsets)), Entries(strata, tallies))


def _distinct_rows(matrix: Array) -> tuple[Array, Array]:
    """Return the distinct rows, and for each given row its number among them."""
    numbers = matrix[:, 0]
    for column in matrix.T[1:]:
        seen = Interner(len(matrix))
        numbers = seen.ids(to_arrow(pair(numbers, column)))
    examples = np.empty(seen.count, np.int64)
    examples[numbers] = np.arange(len(matrix))
    return matrix[examples], numbers


class Profiler:
    """Looks up the profiles of the empty itemset and of single items, and has those of larger itemsets counted."""

    def __init__(self, count: Count, strata: Strata, vocabulary: Vocabulary) -> None:
        self._count, self._groups = count, vocabulary.groups
        group_starts = strata.group_starts(len(vocabulary.starts) - 1)
        self.groups = Profiles(group_starts, Entries(np.arange(len(strata), dtype=np.int32), strata.tallies))
        room = np.minimum(vocabulary.counts, np.diff(group_starts)[vocabulary.groups]).sum()
        self.items = count(np.arange(len(vocabulary), dtype=np.int32)[:, None], int(room))
        self._lengths = np.diff(self.items.starts)

    def longest(self, itemsets: Array) -> int:
        """No non-empty subset of these has a longer profile."""
        return int(self._lengths[itemsets].max(initial=1))

    def of_subsets(self, itemsets: Array, positions: Array) -> tuple[Profiles, Array]:
        """Each row of `positions` picks a subset. Return profiles, and the number of each itemset's each subset's."""
        subsets, size = itemsets[:, positions], positions.shape[1]
        if size == 0:
            return self.groups, self._groups[itemsets[:, :1]]
        if size == 1:
            return self.items, subsets[:, :, 0]
        distinct, numbers = _distinct_rows(subsets.reshape(-1, size))
        room = self._lengths[distinct].min(axis=1).sum()
        return self._count(distinct, int(room)), numbers.reshape(len(itemsets), -1)
