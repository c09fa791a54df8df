"""Rows in any order, and how they become baskets."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.data.baskets import recode_distinct, scatter, tally
from sqlmine.limits import MAX_BASKET_LENGTH
from sqlmine.mining.data.baskets import BYTES_PER_BASKET, BYTES_PER_ROW, Baskets, grouped
from sqlmine.mining.data.columns import Coding, Disagreement, one_value_each
from sqlmine.mining.data.interner import Interner, hashes_of
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    batch_of,
    pair,
    starts_of,
    table_of,
    take,
    to_arrow,
    to_numpy,
    unpair,
    whole,
)


class Rows:
    """Rows as `Encoder` gives them, gathered in memory, with an id in place of each basket key."""

    def __init__(self, expected_baskets: int = 1024) -> None:
        self._keys = Interner(expected_baskets)
        self._batches: list[dict[str, Array]] = []
        self._rows = self._carried_bytes = 0

    @property
    def peak_bytes(self) -> int:
        baskets = BYTES_PER_BASKET * self._keys.count + self._keys.nbytes
        return BYTES_PER_ROW * self._rows + 4 * self._carried_bytes + baskets

    def add(self, rows: pa.Table | pa.RecordBatch) -> None:
        batch = {name: to_numpy(rows[name]) for name in rows.column_names[1:]}
        self._carried_bytes += sum(values.nbytes for name, values in batch.items() if name not in ("item", "group"))
        self._batches.append({"basket": self._keys.ids(_widened(whole(rows["basket"])))} | batch)
        self._rows += len(rows)

    def pop(self) -> pa.Table | None:
        """Take a batch back out, as it was given."""
        if not self._batches:
            return None
        batch = self._batches.pop()
        return table_of(**batch | {"basket": take(self._keys.keys(), batch["basket"])})

    def to_baskets(self, coding: Coding) -> Baskets:
        """Sort the rows into baskets. This empties the store as it goes, to keep the peak low."""
        groups, key_ids = self._number_by_group(coding)
        described = {"row": dict[str, Array](), "basket": {}, "item": {}}
        for name, describes in coding.describes.items():
            described[describes][name] = self._carried(name, coding, groups[-1], key_ids)
        self._keys = Interner()
        baskets = self._with_repeats(coding, groups, described["row"]) if described["row"] else None
        baskets = self._distinct(coding, groups) if baskets is None else baskets
        if (longest := np.diff(baskets.offsets).max(initial=0)) > MAX_BASKET_LENGTH:
            raise LimitError(
                f"A basket has {longest:,} items, and the limit is {MAX_BASKET_LENGTH:,}: "
                "check that the basket argument tells baskets apart."
            )
        return replace(
            baskets,
            weights=described["basket"].pop("weight", baskets.weights).astype(np.int32, copy=False),
            by_row=baskets.by_row | {name: values[baskets.items] for name, values in described["item"].items()},
            by_basket=described["basket"],
        )

    def _column(self, name: str) -> Array:
        return np.concatenate([batch[name] for batch in self._batches] or [np.empty(0, np.int32)])

    def _carried(self, name: str, coding: Coding, n_baskets: int, key_ids: Array | None) -> Array:
        """Return a carried column's values: one for each row, basket or item, whichever it describes."""
        values, describes = coding.numbers(name, self._column(name)), coding.describes[name]
        if describes == "item":
            items = coding.numbers("item", self._column("item"))
            values, odd = one_value_each(items[items >= 0], values[items >= 0], coding.n_items)
            if odd is not None:
                raise Disagreement(name, describes, odd)
        elif describes == "basket":
            values, odd = one_value_each(self._column("basket"), values, n_baskets)
            if odd is not None:
                raise Disagreement(name, describes, self._keys.keys()[odd if key_ids is None else key_ids[odd]].as_py())
        return values

    def _sorted_by_basket(self, column: str, n_baskets: int) -> tuple[Array, Array]:
        """A counting sort, which uses up the batches. Returns each basket's offset, and the column's values."""
        lengths = np.zeros(n_baskets, np.int64)
        for batch in self._batches:
            tally(batch["basket"], lengths)
        offsets = starts_of(lengths)
        values, cursors = allocate(offsets[-1], np.int32), lengths
        cursors[:] = offsets[:-1]
        while self._batches:
            batch = self._batches.pop()
            scatter(batch["basket"], batch[column], cursors, values)
        return offsets, values

    def _distinct(self, coding: Coding, groups: Array) -> Baskets:
        offsets, items = self._sorted_by_basket("item", groups[-1])
        recode_distinct(offsets, items, coding.codes["item"], np.full(coding.n_items + 1, -1, np.int32))
        return Baskets(offsets, items[: offsets[-1]], np.ones(groups[-1], np.int32), groups, coding.n_items)

    def _with_repeats(self, coding: Coding, groups: Array, by_row: dict[str, Array]) -> Baskets:
        items = coding.numbers("item", self._column("item"))
        rows = np.flatnonzero(items >= 0).astype(np.int32)
        self._batches = [{"basket": self._column("basket")[rows], "row": rows}]
        offsets, rows = self._sorted_by_basket("row", groups[-1])
        by_row = {name: values[rows] for name, values in by_row.items()}
        return Baskets(offsets, items[rows], np.ones(groups[-1], np.int32), groups, coding.n_items, by_row)

    def _number_by_group(self, coding: Coding) -> tuple[Array, Array | None]:
        """Renumber the baskets so that each group's are neighbours. A key met in two groups is a basket in each.

        Returns where each group starts and, if the numbers changed, the id of each basket's key."""
        if coding.n_groups == 1:
            return np.array([0, self._keys.count]), None
        pairs = Interner(self._keys.count)
        for batch in self._batches:
            batch["basket"] = pairs.ids(to_arrow(pair(coding.numbers("group", batch.pop("group")), batch["basket"])))
        group_of, key_ids = unpair(to_numpy(pairs.keys()))
        numbers, order = allocate(pairs.count, np.int32), np.argsort(group_of, kind="stable")
        numbers[order] = np.arange(pairs.count, dtype=np.int32)
        for batch in self._batches:
            batch["basket"] = numbers[batch["basket"]]
        return starts_of(np.bincount(group_of, minlength=coding.n_groups)), key_ids[order]


def _narrowed(keys: pa.Array) -> pa.Array:
    """Keys that fit in 32 bits make the spool a third smaller."""
    if keys.type != pa.int64():
        return keys.cast(pa.large_binary())
    values = to_numpy(keys)
    fit = values.min(initial=0) >= -(2**31) and values.max(initial=0) < 2**31
    return to_arrow(values.astype(np.int32)) if fit else keys


def _widened(keys: pa.Array) -> pa.Array:
    return to_arrow(to_numpy(keys).astype(np.int64)) if keys.type == pa.int32() else keys


def split_by_basket(rows: pa.RecordBatch, buckets: int, hash_bits: int = 32) -> list[pa.RecordBatch]:
    """Spread the rows evenly, keeping each basket's together, by 16 bits of its hash from bit `hash_bits` up."""
    keys = _widened(rows["basket"])
    hashes = hashes_of(keys)
    hashes >>= hash_bits
    hashes &= 0xFFFF
    hashes *= buckets
    hashes >>= 16
    starts, order = grouped(hashes.astype(np.int32), np.arange(len(rows), dtype=np.int32), buckets)
    rows = take(rows.set_column(0, "basket", _narrowed(keys)), order)
    return [rows.slice(start, end - start) for start, end in pairwise(starts.tolist())]


def as_one_batch(tables: list[pa.Table]) -> pa.RecordBatch:
    if any(table["basket"].type != pa.int64() for table in tables):
        tables = [table.set_column(0, "basket", table["basket"].cast(pa.large_binary())) for table in tables]
    return batch_of(pa.concat_tables(tables))
