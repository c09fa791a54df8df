"""The first look at the baskets that a search can use: how many each group has, and how many hold each item."""

from dataclasses import dataclass

import numpy as np

from sqlmine.errors import LimitError
from sqlmine.kernels.data.baskets import count_items
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, grown, to_arrow, to_numpy, unpair
from sqlmine.options import MAX_BASKETS


@dataclass(frozen=True)
class Selection:
    """The baskets that hold all of `containing` and, if given, one of `anchors`."""

    containing: tuple[int, ...] = ()
    anchors: tuple[int, ...] | None = None

    def of(self, baskets: Baskets) -> Baskets:
        baskets = baskets.having(self.containing, len(set(self.containing)))
        return baskets if self.anchors is None else baskets.having(self.anchors, 1)


@dataclass(frozen=True)
class Census:
    selection: Selection
    baskets: Array  # by group: N
    selected: Array  # by group: the baskets in the selection
    groups: Array  # these three list each item of each group, with its count in the selection
    items: Array
    counts: Array


def _count(baskets: Baskets, selection: Selection) -> tuple[Array, Array, Array, Array]:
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


def take_census(partitions: Partitions, selection: Selection) -> Census:
    outcomes = partitions.map("counting items", _count, selection)
    baskets, selected, keys, counts = next(outcomes)
    if len(partitions) > 1:
        seen = Interner(len(keys))
        seen.ids(to_arrow(keys))
        for more_baskets, more_selected, more_keys, more_counts in outcomes:
            known, ids = seen.count, seen.ids(to_arrow(more_keys))
            counts = grown(counts, 2 * seen.count) if seen.count > len(counts) else counts
            counts[known : seen.count] = 0
            counts[ids] += more_counts
            baskets, selected = baskets + more_baskets, selected + more_selected
        keys, counts = to_numpy(seen.keys()), counts[: seen.count]
    if baskets.max(initial=0) > MAX_BASKETS:
        raise LimitError(f"There are {baskets.max():,} baskets, and the limit is {MAX_BASKETS:,}: split them with per.")
    groups, items = unpair(keys)
    facts = partitions.control.facts
    if "baskets" not in facts:
        facts.update(baskets=int(baskets.sum()), items=int(np.count_nonzero(np.bincount(items))))
    return Census(selection, baskets, selected, groups, items, counts)
