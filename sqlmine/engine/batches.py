"""Hand a result to DuckDB in batches, each freed once it has been fetched.

A scalar function is called once per vector of 2,048 input rows, so SQL makes that many *tickets* for each call it
needs, and the batches are assigned to some of them.
"""

import threading
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sqlmine.engine.dictionary import Decoder
from sqlmine.errors import InputError
from sqlmine.functions.declaration import GROUP, ITEMS, SEQUENCE
from sqlmine.mining.job import Result
from sqlmine.mining.runtime.arrays import (
    Array,
    flattened,
    lists_of,
    size_of,
    starts_of,
    to_arrow,
    to_numpy,
    with_values,
)
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.spool import Piece, loaded

_VECTOR = 2048
_VECTORS_PER_THREAD = 60  # DuckDB deals out a sorted scan in runs of this many vectors
_BATCH_ROWS, _BATCH_VALUES = 1 << 16, 1 << 22
_LARGE_WORK = 200_000_000  # about a gigabyte
_SMALL_ROWS = 1 << 13  # pieces below this are copied together, since each batch has a fixed cost


_DTYPES = {"INTEGER": np.int32, "BIGINT": np.int64, "DOUBLE": np.float64}


def _values_in(column: pa.Array) -> int:
    """How many items the column has, at any depth."""
    if not isinstance(column, pa.LargeListArray):
        return 0
    values = flattened(column)
    return _values_in(values) or len(values)


def _cut(piece: pa.RecordBatch) -> list[tuple[pa.RecordBatch, int]]:
    values = sum(map(_values_in, piece.columns))
    if values <= _BATCH_VALUES or len(piece) == 1:
        return [(piece, values)]
    return _cut(piece.slice(0, len(piece) // 2)) + _cut(piece.slice(len(piece) // 2))


def _in_batches(rows: pa.Table, value_work: int) -> tuple[list[list[Piece]], list[int]]:
    """Cut large pieces and gather small ones. Returns the batches, and the work that each is to fetch."""
    batches: list[list[Piece]] = []
    work: list[int] = []
    gathered = _BATCH_ROWS
    for piece, values in (part for whole in rows.to_batches(_BATCH_ROWS) if len(whole) for part in _cut(whole)):
        if gathered >= _BATCH_ROWS // 2 or len(piece) >= _SMALL_ROWS or work[-1] >= _BATCH_VALUES:
            batches.append([])
            work.append(gathered := 0)
        batches[-1].append(piece)
        gathered += len(piece) if len(piece) < _SMALL_ROWS else _BATCH_ROWS
        work[-1] += values * value_work + 2 * (piece.num_columns + 1) * len(piece)
    return batches, work


def _tickets_for(work: list[int], threads: int) -> list[int]:
    """Give each batch a vector of its own, spread so that each of DuckDB's threads gets a share of the work."""
    # Making tickets for several threads takes some milliseconds, which only a large result wins back.
    sharers, vectors = min(threads, 8, sum(work) // 2_500_000), np.arange(len(work))
    if sharers > 1:
        runs = -(-len(work) // (sharers * _VECTORS_PER_THREAD)) * sharers
        run_of = np.minimum(starts_of(np.array(work))[:-1] * runs // sum(work), runs - 1)
        for at, (before, run) in enumerate(pairwise(run_of), 1):
            vectors[at] = max(vectors[at - 1] + 1, run * _VECTORS_PER_THREAD * (run > before))
    return (vectors * _VECTOR).tolist()


class Batches:
    def __init__(self, result: Result, fields: Mapping[str, str], control: Control, items: Decoder, groups: Decoder):
        self._items, self._groups = None if result.is_decoded else items, groups
        self._fields, self._control, self._lock = fields, control, threading.Lock()
        self._by_group = {
            name: values.astype(_DTYPES[fields[name]]) for name, values in result.by_group.items() if name in fields
        }
        no_rows = [pa.nulls(0, kind) for kind in result.rows.schema.types]
        self._empty = self._struct(pa.RecordBatch.from_arrays(no_rows, schema=result.rows.schema))
        batches, work = _in_batches(result.rows, 1 if result.is_decoded else 4)
        self._waiting = dict(zip(_tickets_for(work, control.threads), batches, strict=True))
        self._is_large = sum(work) > _LARGE_WORK
        self._tickets = frozenset(self._waiting)
        self.tickets = max(self._tickets, default=0) + 1
        control.account.close(keeping=size_of(result.rows) if len(batches) > 1 else 0)

    def spill(self) -> None:
        """Move the batches that have not been fetched to disk."""
        spool = self._control.spool()
        with self._lock:
            for batch in self._waiting.values():
                batch[:] = [spool.write(loaded(piece)) for piece in batch]

    def fetch(self, tickets: Array) -> pa.Array:
        """Return a list of rows for each ticket."""
        lengths, pieces = np.zeros(len(tickets), np.int64), list[pa.RecordBatch]()
        for at in np.flatnonzero(tickets % _VECTOR == 0).tolist():
            if (ticket := int(tickets[at])) in self._tickets:
                with self._lock:
                    if ticket not in self._waiting:
                        raise InputError("A result was read twice, as in a recursive query: store it in a table first.")
                    batch = list(map(loaded, self._waiting.pop(ticket)))
                pieces += batch
                lengths[at] = sum(map(len, batch))
        rows = self._struct(pieces[0] if len(pieces) == 1 else pa.concat_batches(pieces)) if pieces else self._empty
        if pieces and not self._waiting:
            self._control.account.close()
            if self._is_large:
                return_free_memory()
        return lists_of(starts_of(lengths), rows)

    def _struct(self, rows: pa.RecordBatch) -> pa.Array:
        return pa.StructArray.from_arrays([self._column(name, rows) for name in self._fields], list(self._fields))

    def _column(self, name: str, rows: pa.RecordBatch) -> pa.Array:
        if name in self._by_group:
            values = self._by_group[name]
            spread = np.full(len(rows), values[0]) if len(values) == 1 else values[to_numpy(rows["group"])]
            return to_arrow(spread)
        if self._fields[name] == GROUP:
            return self._groups.decode(to_numpy(rows[name]))
        if self._fields[name] in (ITEMS, SEQUENCE) and self._items:
            return with_values(rows[name], self._items.decode)
        return rows[name]
