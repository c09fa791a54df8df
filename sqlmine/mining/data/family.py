"""A growing set of distinct itemsets with their counts, hashed, and linked to their immediate subsets."""

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.family import ABSENT as ABSENT
from sqlmine.kernels.data.family import (
    Members,
    copy_itemsets,
    enter_itemsets,
    find_itemsets,
    link_subsets,
    measure_itemsets,
    rehash,
)
from sqlmine.mining.data.itemsets import itemset_table
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    chunks,
    from_lists,
    owners,
    starts_of,
    table_length,
    table_of,
    to_lists,
    to_numpy,
)
from sqlmine.mining.runtime.control import Control

_CHUNK = 1 << 16


class Family:
    """Itemsets are numbered in the order of their first entry. `members` has room to spare after them."""

    def __init__(self, itemsets: pa.Table, control: Control) -> None:
        """Start with a table of itemsets and their counts."""
        self._control, self._size = control, 0
        empty = np.empty(0, np.int32)
        self.members = Members(np.zeros(1, np.int64), empty, empty, empty, empty, np.zeros(1, np.int64), 0)
        numbers = self.add(itemsets)
        self.counts[numbers] = to_numpy(itemsets["count"])

    def __len__(self) -> int:
        return self._size

    @property
    def counts(self) -> Array:
        return self.members.counts[: self._size]

    @property
    def offsets(self) -> Array:
        return self.members.offsets[: self._size + 1]

    @property
    def links(self) -> Array:
        """Beside each item, once linked: the number of its itemset without it, or ABSENT."""
        return self.members.links[: self.offsets[-1]]

    @property
    def nbytes(self) -> int:
        return 8 * int(self.offsets[-1]) + 16 * self._size + self.members.table.nbytes

    def add(self, itemsets: pa.Table) -> Array:
        """Enter those of these itemsets that are new, with count 0. Return the number of each."""
        batches = itemsets.select(["group", "itemset"]).to_batches(_CHUNK)
        lists = [from_lists(batch["itemset"]) for batch in batches]
        self._make_room(self._size + len(itemsets), self.offsets[-1] + sum(len(items) for _, items in lists))
        numbers, hashes, first = allocate(len(itemsets), np.int32), np.empty(min(len(itemsets), _CHUNK), np.int64), 0
        for batch, (offsets, items) in zip(batches, lists, strict=True):
            self._control.check()
            own, first = numbers[first : first + len(batch)], first + len(batch)
            self._size = enter_itemsets(self.members, self._size, offsets, items, to_numpy(batch["group"]), hashes, own)
        return numbers

    def _make_room(self, size: int, values: int) -> None:
        def with_room(array: Array, used: int, needed: int) -> Array:
            return array if needed <= len(array) else self._control.grown(array[:used], max(needed, used * 3 // 2))

        old, used = self.members, int(self.offsets[-1])
        self.members = old._replace(
            offsets=with_room(old.offsets, self._size + 1, size + 1),
            items=with_room(old.items, used, values),
            links=with_room(old.links, used, values),
            groups=with_room(old.groups, self._size, size),
            counts=with_room(old.counts, self._size, size),
        )
        if table_length(size) > len(old.table):
            table = self._control.allocate(table_length(size), np.int64)
            table[:] = 0
            self.members = self.members._replace(table=table, mask=len(table) - 1)
            rehash(self.members, self._size)

    def link(self, end: int | None = None) -> None:
        """Link the itemsets before `end`, or all of them."""
        ranges = chunks(self._size if end is None else end, _CHUNK // 2)
        self._control.each(lambda bounds: link_subsets(self.members, *bounds), ranges)

    def numbers_of(self, itemsets: pa.Array, groups: Array | None = None) -> Array:
        """Return each itemset's number, or ABSENT."""
        found, groups = (
            np.empty(len(itemsets), np.int32),
            np.zeros(len(itemsets), np.int32) if groups is None else groups,
        )
        find_itemsets(self.members, *from_lists(itemsets), groups, found)
        return found

    def itemsets(self, numbers: Array) -> tuple[pa.Array, Array]:
        """Return the itemsets with these numbers, and their counts."""
        offsets, counts = np.empty(len(numbers) + 1, np.int64), np.empty(len(numbers), np.int32)
        measure_itemsets(self.members, numbers, offsets, counts)
        items = allocate(offsets[-1], np.int32)
        copy_itemsets(self.members, numbers, items)
        return to_lists(offsets, items), counts

    def table(self, first: int = 0) -> pa.Table:
        """The itemsets from `first` on."""
        lists = to_lists(self.offsets[first:], self.members.items)
        return itemset_table(self.members.groups[first : self._size], lists, self.counts[first:])


def immediate_subsets(table: pa.Table, positions: Array | None = None) -> pa.Table:
    """For each value of the `itemset` column, or those at `positions`, give the group and the itemset without it."""
    offsets, items = from_lists(table["itemset"])
    positions = np.arange(len(items)) if positions is None else positions
    sources = owners(offsets)[positions]
    new_offsets = starts_of(np.diff(offsets)[sources] - 1)
    subset = owners(new_offsets)
    picks = np.arange(new_offsets[-1]) + (offsets[sources] - new_offsets[:-1])[subset]
    picks += picks >= positions[subset]
    return table_of(group=to_numpy(table["group"])[sources], itemset=to_lists(new_offsets, items[picks]))
