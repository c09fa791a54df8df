"""Baskets in memory, and as the Arrow batches in which they are spooled or sent."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.baskets import list_positions, scatter, tally, weigh_by_items
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    flags,
    from_lists,
    lists_of,
    owners,
    starts_of,
    sums_between,
    to_arrow,
    to_numpy,
)

# The peak, from rows through baskets to SIS with its tidlists.
BYTES_PER_ROW, BYTES_PER_BASKET = 16, 56
_ROW, _BASKET = "by row: ", "by basket: "


def peak_bytes_of(rows: Any, baskets: Any) -> Any:
    """Of numbers, or of arrays of them."""
    return BYTES_PER_ROW * rows + BYTES_PER_BASKET * baskets


def grouped(keys: Array, values: Array, n_keys: int) -> tuple[Array, Array]:
    """A stable counting sort. Returns where each key's values start, and the values."""
    lengths, ordered = np.zeros(n_keys, np.int64), allocate(len(values), np.int32)
    tally(keys, lengths)
    starts = starts_of(lengths)
    scatter(keys, values, starts[:-1].copy(), ordered)
    return starts, ordered


@dataclass(frozen=True)
class Baskets:
    """Basket b is `items[offsets[b] : offsets[b + 1]]`, in no order, and stands for `weights[b]` equal baskets.

    Group g is the baskets from `groups[g]` to `groups[g + 1]`. Items are codes below `n_items`. No basket repeats an
    item, unless a carried column describes the rows: then each row that has an item is kept."""

    offsets: Array
    items: Array
    weights: Array
    groups: Array
    n_items: int
    by_row: dict[str, Array] = field(default_factory=dict)  # carried columns that run parallel to `items`
    by_basket: dict[str, Array] = field(default_factory=dict)  # and to `weights`

    @staticmethod
    def of_lists(lists: pa.Array | pa.ChunkedArray, n_items: int) -> "Baskets":
        """One group, with a basket for each list."""
        return Baskets(*from_lists(lists), np.ones(len(lists), np.int32), np.array([0, len(lists)]), n_items)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def n_groups(self) -> int:
        return len(self.groups) - 1

    @property
    def peak_bytes(self) -> int:
        return peak_bytes_of(len(self.items), len(self))

    def weight_by_group(self) -> Array:
        return sums_between(self.weights, self.groups)

    def having(self, items: tuple[int, ...]) -> "Baskets":
        """Give weight 0 to the baskets that lack one of these items."""
        if not items:
            return self
        weights = self.weights.copy()
        weigh_by_items(self.offsets, self.items, weights, flags(items, self.n_items), len(set(items)))
        return replace(self, weights=weights)

    def slice(self, first: int, end: int) -> "Baskets":
        rows = slice(self.offsets[first], self.offsets[end])
        return Baskets(
            self.offsets[first : end + 1] - self.offsets[first],
            self.items[rows],
            self.weights[first:end],
            np.clip(self.groups, first, end) - first,
            self.n_items,
            {name: values[rows] for name, values in self.by_row.items()},
            {name: values[first:end] for name, values in self.by_basket.items()},
        )

    def slices(self, count: int) -> list["Baskets"]:
        """Cut the baskets into runs with about equally many rows."""
        cuts = np.searchsorted(self.offsets, np.linspace(0, len(self.items), count + 1)[1:-1]).tolist()
        return [self.slice(first, end) for first, end in zip([0, *cuts], [*cuts, len(self)], strict=True)]

    def keeping(self, is_kept: Array) -> "Baskets":
        """The same baskets, with only the rows for which this is true."""
        offsets = starts_of(sums_between(is_kept, self.offsets))
        by_row = {name: values[is_kept] for name, values in self.by_row.items()}
        return replace(self, offsets=offsets, items=self.items[is_kept], by_row=by_row)

    def excerpt(self, numbers: Array) -> "Baskets":
        """Copy the baskets with these numbers. They keep their groups if the numbers ascend."""
        starts, ends = self.offsets[numbers], self.offsets[numbers + 1]
        offsets = starts_of(ends - starts)
        positions = allocate(offsets[-1], np.int64)
        list_positions(starts, ends, positions)
        return self.with_rows(numbers, offsets, positions)

    def with_rows(self, numbers: Array, offsets: Array, positions: Array) -> "Baskets":
        """The same, but each with just the rows that `offsets` and `positions` list for it."""
        return Baskets(
            offsets,
            self.items.take(positions),
            self.weights[numbers],
            np.searchsorted(numbers, self.groups),
            self.n_items,
            {name: values.take(positions) for name, values in self.by_row.items()},
            {name: values[numbers] for name, values in self.by_basket.items()},
        )

    def to_batch(self) -> pa.RecordBatch:
        """One row, with a list for each array. Narrow integers keep it small."""
        lengths = np.diff(self.offsets)
        own = {"group": owners(self.groups), "weight": self.weights, "length": lengths, "items": self.items}
        arrays = {name: _narrowed(values) for name, values in own.items()}
        arrays |= {_ROW + name: values for name, values in self.by_row.items()}
        arrays |= {_BASKET + name: values for name, values in self.by_basket.items()}
        lists = [lists_of(np.array([0, len(values)]), to_arrow(values)) for values in arrays.values()]
        return pa.RecordBatch.from_arrays(lists, list(arrays))

    @staticmethod
    def from_batches(
        batches: list[pa.RecordBatch], n_groups: int, n_items: int, item_of: Array | None = None
    ) -> "Baskets":
        """With `item_of`, the batches hold positions in it in place of items."""
        batches = [batch for batch in batches if len(batch["weight"].values)] or batches[:1]  # true types need values

        def joined(name: str, dtype: type | None = None, lookup: Array | None = None) -> Array:
            return _joined([to_numpy(batch[name].values) for batch in batches], dtype, lookup)

        def carried(prefix: str) -> dict[str, Array]:
            return {
                name.removeprefix(prefix): joined(name) for name in batches[0].column_names if name.startswith(prefix)
            }

        offsets, items = starts_of(joined("length", np.int64)), joined("items", np.int32, item_of)
        all_in_one = np.array([0, len(offsets) - 1])
        baskets = Baskets(
            offsets, items, joined("weight", np.int32), all_in_one, n_items, carried(_ROW), carried(_BASKET)
        )
        return baskets.in_groups(joined("group", np.int32), n_groups) if n_groups > 1 else baskets

    def in_groups(self, group_of: Array, n_groups: int) -> "Baskets":
        """Give each basket a group, and move it there."""
        is_sorted = np.all(group_of[1:] >= group_of[:-1])
        baskets = self if is_sorted else self.excerpt(np.argsort(group_of, kind="stable"))
        return replace(baskets, groups=starts_of(np.bincount(group_of, minlength=n_groups)))


def _narrowed(values: Array) -> Array:
    """None is negative."""
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _joined(parts: list[Array], dtype: type | None, lookup: Array | None) -> Array:
    joined, end = allocate(sum(map(len, parts)), dtype or parts[0].dtype), 0
    for part in parts:
        own, end = joined[end : end + len(part)], end + len(part)
        if lookup is None:
            own[:] = part
        else:
            lookup.take(part, out=own, mode="clip")
    return joined
