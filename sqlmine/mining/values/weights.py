"""A first bound: no itemset is worth more than the positive values in all the baskets that hold one of its items."""

from dataclasses import dataclass

import numpy as np

from sqlmine.kernels.values.roots import EXCLUDED, FREE, REQUIRED, SUM, WEIGHT, Sales, weigh_items
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, flags, owners, pair, sum_by_key, sums_between, unpair
from sqlmine.mining.values.request import Request


def _read_only(array: Array) -> Array:
    """Numba takes a writable array for a read-only one, but not inside a tuple."""
    return np.lib.stride_tricks.as_strided(array, writeable=False)


def roles_of(request: Request) -> Array:
    return REQUIRED * flags(request.containing, len(request.is_excluded)) + EXCLUDED * request.is_excluded


def sales_of(baskets: Baskets, request: Request) -> Sales:
    is_selected = np.ones(len(baskets), np.int32)
    for item in request.containing:
        is_selected &= sums_between(baskets.items == item, baskets.offsets) > 0
    values = request.unit.counted(baskets.by_row["value"])
    arrays = baskets.offsets, baskets.items, values, baskets.groups, is_selected, roles_of(request)
    return Sales(*map(_read_only, arrays))


@dataclass(frozen=True)
class Weights:
    """Each item of each group's selected baskets, with its bound and its count there."""

    groups: Array
    items: Array
    bounds: Array
    counts: Array

    @staticmethod
    def of(sales: Sales) -> "Weights":
        n_groups, n_items = len(sales.groups) - 1, len(sales.roles)
        weights, starts = (
            allocate(min(len(sales.items), n_groups * n_items) + 1, WEIGHT),
            np.zeros(n_groups + 1, np.int64),
        )
        weigh_items(sales, np.zeros(n_items, SUM), weights, starts)
        return Weights(owners(starts), *(weights[field][: starts[-1]] for field in ("item", "bound", "count")))

    def __add__(self, other: "Weights") -> "Weights":
        keys = np.concatenate([pair(part.groups, part.items) for part in (self, other)])
        keys, bounds, counts = sum_by_key(
            keys, np.append(self.bounds, other.bounds), np.append(self.counts, other.counts)
        )
        return Weights(*unpair(keys), bounds, counts)

    def __getitem__(self, chosen: Array) -> "Weights":
        return Weights(self.groups[chosen], self.items[chosen], self.bounds[chosen], self.counts[chosen])

    def promising(self, request: Request) -> "Weights":
        """Those that may join the required items in a wanted itemset."""
        is_kept = (self.bounds >= request.floors[self.groups]) & (self.counts >= request.min_counts[self.groups])
        has_room = len(request.containing) < request.max_size
        return self[np.flatnonzero(is_kept & (roles_of(request)[self.items] == FREE) & has_room)]

    def ceilings(self, n_groups: int) -> Array:
        """By group: a value that no itemset passes."""
        ceilings = np.zeros(n_groups, np.int64)
        np.maximum.at(ceilings, self.groups, self.bounds)
        return ceilings


def _weigh_partition(baskets: Baskets, request: Request) -> Weights:
    return Weights.of(sales_of(baskets, request))


def weigh(partitions: Partitions, request: Request) -> Weights:
    parts = partitions.map("weighing items", _weigh_partition, request)
    return sum(parts, start=next(parts))
