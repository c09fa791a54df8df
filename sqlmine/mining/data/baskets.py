"""Baskets in memory, and how rows in any order become them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.data.baskets import recode_distinct, scatter, tally, weigh_by_items
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    flags,
    from_lists,
    owners,
    pair,
    starts_of,
    sums_between,
    table_of,
    take,
    to_arrow,
    to_lists,
    to_numpy,
    unpair,
    whole,
)
from sqlmine.options import MAX_BASKET_LENGTH

# The peak, from rows through baskets to SIS with its tidlists.
BYTES_PER_ROW, BYTES_PER_BASKET = 16, 56


@dataclass(frozen=True)
class Baskets:
    """Basket b is `items[offsets[b] : offsets[b + 1]]`, without repeats and in no order, and stands for `weights[b]`.

    Group g is the baskets from `groups[g]` to `groups[g + 1]`. Items are codes below `n_items`."""

    offsets: Array
    items: Array
    weights: Array
    groups: Array
    n_items: int

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def n_groups(self) -> int:
        return len(self.groups) - 1

    @property
    def peak_bytes(self) -> int:
        return BYTES_PER_ROW * len(self.items) + BYTES_PER_BASKET * len(self)

    def weight_by_group(self) -> Array:
        return sums_between(self.weights, self.groups)

    def having(self, items: tuple[int, ...], needed: int) -> "Baskets":
        """Give weight 0 to the baskets that hold fewer than `needed` of these items."""
        if not needed:
            return self
        weights = self.weights.copy()
        weigh_by_items(self.offsets, self.items, weights, flags(items, self.n_items), needed)
        return replace(self, weights=weights)

    def to_table(self) -> pa.Table:
        return table_of(group=owners(self.groups), items=to_lists(self.offsets, self.items), weight=self.weights)

    @staticmethod
    def from_table(table: pa.Table, n_groups: int, n_items: int) -> "Baskets":
        groups = to_numpy(table["group"])
        if np.any(groups[1:] < groups[:-1]):
            table = take(table, np.argsort(groups, kind="stable"))
        starts = starts_of(np.bincount(groups, minlength=n_groups))
        return Baskets(*from_lists(table["items"]), to_numpy(table["weight"]), starts, n_items)


@dataclass(frozen=True)
class Coding:
    """Maps the ids given in order of appearance to codes that sort, and are equal, as the values do in SQL.

    The code of id i is at i + 1, so that NULL, id -1, has one too. An item code of -1 is no item."""

    item_codes: Array
    group_codes: Array
    n_items: int
    n_groups: int


class Rows:
    """Rows of basket key, item id and, if there are groups, group id, gathered in memory."""

    def __init__(self, expected_baskets: int = 1024) -> None:
        self._keys = Interner(expected_baskets)
        self._batches: list[tuple[Array, Array, Any]] = []
        self._rows = 0

    @property
    def peak_bytes(self) -> int:
        return BYTES_PER_ROW * self._rows + BYTES_PER_BASKET * self._keys.count + self._keys.nbytes

    def add(self, rows: pa.Table) -> None:
        groups = to_numpy(rows["group"]) if "group" in rows.column_names else None
        self._batches.append((self._keys.ids(whole(rows["basket"])), to_numpy(rows["item"]), groups))
        self._rows += len(rows)

    def pop(self) -> pa.Table | None:
        """Take a batch back out, as it was given."""
        if not self._batches:
            return None
        baskets, items, groups = self._batches.pop()
        rows = table_of(basket=take(self._keys.keys(), baskets), item=items)
        return rows if groups is None else rows.append_column("group", to_arrow(groups))

    def to_baskets(self, coding: Coding) -> Baskets:
        """Sort the rows into baskets. This empties the store as it goes, to keep the peak low."""
        groups, self._keys = self._number_by_group(coding), Interner()
        lengths = np.zeros(groups[-1], np.int64)
        for baskets, _, _ in self._batches:
            tally(baskets, lengths)
        offsets, items = starts_of(lengths), allocate(self._rows, np.int32)
        lengths[:] = offsets[:-1]
        while self._batches:
            scatter(*self._batches.pop()[:2], lengths, items)
        longest = recode_distinct(offsets, items, coding.item_codes, np.full(coding.n_items + 1, -1, np.int32))
        if longest > MAX_BASKET_LENGTH:
            raise LimitError(
                f"A basket has {longest:,} items, and the limit is {MAX_BASKET_LENGTH:,}: "
                "check that the basket argument tells baskets apart."
            )
        return Baskets(offsets, items[: offsets[-1]], np.ones(len(lengths), np.int32), groups, coding.n_items)

    def _number_by_group(self, coding: Coding) -> Array:
        """Renumber the baskets so that each group's are neighbours. A key met in two groups is a basket in each."""
        if coding.n_groups == 1:
            return np.array([0, self._keys.count])
        pairs = Interner(self._keys.count)
        for at, (baskets, items, groups) in enumerate(self._batches):
            self._batches[at] = pairs.ids(to_arrow(pair(coding.group_codes[groups + 1], baskets))), items, None
        group_of, _ = unpair(to_numpy(pairs.keys()))
        numbers = allocate(pairs.count, np.int32)
        numbers[np.argsort(group_of, kind="stable")] = np.arange(pairs.count, dtype=np.int32)
        self._batches = [(numbers[baskets], items, None) for baskets, items, _ in self._batches]
        return starts_of(np.bincount(group_of, minlength=coding.n_groups))
