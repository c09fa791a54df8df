"""Hand a result to DuckDB in batches, each freed once it has been fetched.

A scalar function is called once per vector of 2,048 input rows, so SQL makes that many *slots* for each call it needs,
and the batches are assigned to some of them.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sqlmine.engine.dictionary import Decoder
from sqlmine.engine.shapes import SHAPES
from sqlmine.errors import InputError
from sqlmine.mining.runtime.arrays import ITEMSET, Array, from_lists, starts_of, to_arrow, to_numpy
from sqlmine.mining.runtime.control import return_free_memory

_VECTOR = 2048
_VECTORS_PER_THREAD = 60  # DuckDB deals out a sorted scan in runs of this many vectors
_BATCH_ROWS, _BATCH_VALUES = 1 << 16, 1 << 22
_LARGE_WORK = 200_000_000  # about a gigabyte
_SMALL_ROWS = 1 << 13  # pieces below this are copied together, since each batch has a fixed cost


@dataclass(frozen=True)
class Result:
    rows: pa.Table
    by_group: dict[str, Array] = field(default_factory=dict)  # further columns, which depend on the group alone
    is_decoded: bool = False  # the lists hold the items themselves, not their codes


def _values_in(piece: pa.RecordBatch) -> int:
    offsets = (to_numpy(column.offsets) for column in piece.columns if column.type == ITEMSET)
    return sum(int(ends[-1] - ends[0]) for ends in offsets)


def _cut(piece: pa.RecordBatch) -> list[tuple[pa.RecordBatch, int]]:
    values = _values_in(piece)
    if values <= _BATCH_VALUES or len(piece) == 1:
        return [(piece, values)]
    return _cut(piece.slice(0, len(piece) // 2)) + _cut(piece.slice(len(piece) // 2))


class Batches:
    def __init__(self, result: Result, shape: str, threads: int, items: Decoder, groups: Decoder) -> None:
        self._items, self._groups = None if result.is_decoded else items, groups
        self._names, self._by_group = (
            SHAPES[shape],
            {name: values.astype(np.int32) for name, values in result.by_group.items()},
        )
        no_rows = [pa.nulls(0, kind) for kind in result.rows.schema.types]
        self._empty = self._struct(pa.RecordBatch.from_arrays(no_rows, schema=result.rows.schema))
        batches: list[list[pa.RecordBatch]] = []
        work: list[int] = []
        rows = _BATCH_ROWS
        for piece, values in (
            part for whole in result.rows.to_batches(_BATCH_ROWS) if len(whole) for part in _cut(whole)
        ):
            if rows >= _BATCH_ROWS // 2 or len(piece) >= _SMALL_ROWS or work[-1] >= _BATCH_VALUES:
                batches.append([])
                work.append(rows := 0)
            batches[-1].append(piece)
            rows += len(piece) if len(piece) < _SMALL_ROWS else _BATCH_ROWS
            work[-1] += values * (1 if result.is_decoded else 4) + 2 * len(self._names) * len(piece)
        # Making slots for several threads takes some milliseconds, which only a large result wins back.
        sharers = min(threads, 8, sum(work) // 2_500_000)
        vectors = np.arange(len(batches))
        if sharers > 1:
            runs = -(-len(batches) // (sharers * _VECTORS_PER_THREAD)) * sharers
            run_of = np.minimum(starts_of(np.array(work))[:-1] * runs // sum(work), runs - 1)
            for at, (before, run) in enumerate(pairwise(run_of), 1):
                vectors[at] = max(vectors[at - 1] + 1, run * _VECTORS_PER_THREAD * (run > before))
        self._waiting = dict(zip((vectors * _VECTOR).tolist(), batches, strict=True))
        self._is_large = sum(work) > _LARGE_WORK
        self._slots = frozenset(self._waiting)
        self.slots = max(self._slots, default=0) + 1

    def fetch(self, slots: Array) -> pa.Array:
        """Return a list of rows for each slot."""
        lengths, pieces = np.zeros(len(slots), np.int64), []
        for at in np.flatnonzero(slots % _VECTOR == 0).tolist():
            if (slot := int(slots[at])) in self._slots:
                if slot not in self._waiting:
                    raise InputError("A result was read twice, as in a recursive query: store it in a table first.")
                pieces += (batch := self._waiting.pop(slot))
                lengths[at] = sum(map(len, batch))
        rows = self._struct(pieces[0] if len(pieces) == 1 else pa.concat_batches(pieces)) if pieces else self._empty
        if pieces and not self._waiting and self._is_large:
            return_free_memory()
        return pa.LargeListArray.from_arrays(to_arrow(starts_of(lengths)), rows)

    def _struct(self, rows: pa.RecordBatch) -> pa.Array:
        return pa.StructArray.from_arrays([self._column(name, rows) for name in self._names], self._names)

    def _column(self, name: str, rows: pa.RecordBatch) -> pa.Array:
        if name in self._by_group:
            values = self._by_group[name]
            spread = np.full(len(rows), values[0]) if len(values) == 1 else values[to_numpy(rows["group"])]
            return to_arrow(spread)
        if name == "group":
            return self._groups.decode(to_numpy(rows[name]))
        if rows[name].type == ITEMSET and self._items:
            offsets, codes = from_lists(rows[name])
            return pa.LargeListArray.from_arrays(to_arrow(offsets), self._items.decode(codes))
        return rows[name]
