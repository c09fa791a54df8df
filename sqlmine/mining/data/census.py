"""The first look at the baskets that a search can use: how many each group has, and how many hold each item."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sqlmine.errors import LimitError
from sqlmine.kernels.data.baskets import count_items
from sqlmine.limits import MAX_BASKETS
from sqlmine.mining.data.baskets import Baskets, peak_bytes_of
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, grown, to_arrow, to_numpy, unpair


@dataclass(frozen=True)
class Selection:
    """The baskets that hold all of `containing`."""

    containing: tuple[int, ...] = ()

    def of(self, baskets: Baskets) -> Baskets:
        return baskets.having(self.containing)


@dataclass(frozen=True)
class Census:
    selection: Selection
    baskets: Array  # by group: N
    selected: Array  # by group: the baskets in the selection
    groups: Array  # these three list each item of each group, with its count in the selection
    items: Array
    counts: Array

    def is_frequent(self, min_counts: Array) -> Array:
        return self.counts >= min_counts[self.groups]

    def frequent_rows(self, min_counts: Array) -> Array:
        """By group: how many rows of the selection have a frequent item."""
        return np.bincount(self.groups, self.counts * self.is_frequent(min_counts), len(self.baskets))

    def peak_bytes(self, min_counts: Array) -> Array:
        """By group: the most that those rows take, with their index."""
        rows = self.frequent_rows(min_counts)
        return peak_bytes_of(rows, np.minimum(self.selected, rows))

    def commonest(self) -> Array:
        """By group: the highest count of an item."""
        counts = np.zeros_like(self.baskets)
        np.maximum.at(counts, self.groups, self.counts)
        return counts


Counts = tuple[Array, ...]  # a census's first two arrays, each group and item as one key, and its count


def count_part(baskets: Baskets, selection: Selection = Selection()) -> Counts:
    selected = selection.of(baskets)
    room = min(len(baskets.items), baskets.n_groups * baskets.n_items) + 1
    keys, counts, scratch = allocate(room, np.int64), allocate(room, np.int32), np.zeros(baskets.n_items, np.int32)
    found = count_items(baskets.offsets, baskets.items, selected.weights, baskets.groups, scratch, keys, counts)
    totals = baskets.weight_by_group()
    return (
        totals,
        totals if selected is baskets else selected.weight_by_group(),
        keys[:found],
        counts[:found].astype(np.int64),
    )


def added_up(parts: Iterator[Counts]) -> Counts:
    (baskets, selected, keys, counts), seen = next(parts), None
    for more_baskets, more_selected, more_keys, more_counts in parts:
        if seen is None:
            seen = Interner(len(keys))
            seen.ids(to_arrow(keys))
        known, ids = seen.count, seen.ids(to_arrow(more_keys))
        counts = grown(counts, 2 * seen.count) if seen.count > len(counts) else counts
        counts[known : seen.count] = 0
        counts[ids] += more_counts
        baskets, selected, keys = baskets + more_baskets, selected + more_selected, to_numpy(seen.keys())
    return baskets, selected, keys, counts[: len(keys)]


def take_census(partitions: Partitions, selection: Selection = Selection()) -> Census:
    known = partitions.counts if selection == Selection() else None
    baskets, selected, keys, counts = known or added_up(partitions.map("counting items", count_part, selection))
    if baskets.max(initial=0) > MAX_BASKETS:
        raise LimitError(f"There are {baskets.max():,} baskets, and the limit is {MAX_BASKETS:,}: split them with per.")
    groups, items = unpair(keys)
    return Census(selection, baskets, selected, groups, items, counts)
