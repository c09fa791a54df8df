"""Receive a source's rows in one scan: in memory while they fit, otherwise spooled to disk by a hash of the basket."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import ceil
from typing import Any

import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.support.machine import BYTE_LANES
from sqlmine.mining.data.baskets import BYTES_PER_BASKET, BYTES_PER_ROW, Baskets
from sqlmine.mining.data.batcher import Batcher
from sqlmine.mining.data.census import Counts, added_up, count_part
from sqlmine.mining.data.columns import Coding, Encoder
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.rows import Rows, as_one_batch, split_by_basket
from sqlmine.mining.runtime.arrays import whole
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.runtime.sites import site_of
from sqlmine.mining.runtime.spool import Piece, Spool, loaded
from sqlmine.options import Carried

_BUCKETS = 128  # the size of a stream is unknown until its end, so partitions are put together from buckets then
_SPOOL_ROWS = 1 << 21  # rows split into buckets at once
_PARTITION_ROWS = 1 << 22  # larger partitions only miss the cache more


def partitions_for(rows: int, control: Control) -> int:
    """Enough that each thread can hold one, and that each of a cluster's threads has one."""
    room = control.input_bytes // control.threads // (BYTES_PER_ROW + BYTES_PER_BASKET // 2)
    workers = site_of(control).workers if control.executor else 1
    return max(ceil(rows / max(min(room, _PARTITION_ROWS), 1 << 14)), workers)


def _joined(pieces: Sequence[pa.ChunkedArray]) -> pa.Array:
    """A few more values follow, out of sight: kernels read past the end of a text, and would else need a copy."""
    arrays = list(map(whole, pieces))
    return pa.concat_arrays([*arrays, arrays[0][:BYTE_LANES]])[: sum(map(len, arrays))]


class Intake:
    """DuckDB's threads call `add` at once."""

    def __init__(self, control: Control, names: list[str], carried: Mapping[str, Carried], partitions: int | None):
        """`names` are the columns that will come: the basket key, the item, and any others."""
        self.encoder, self.rows = Encoder(carried), 0
        self._control, self._names, self._partitions = control, names, partitions
        self._batcher: Batcher[list[pa.ChunkedArray]] = Batcher(self._encode)
        self._coding_lock, self._storing_lock = threading.Lock(), threading.Lock()
        self._kept, self._claimed_bytes = Rows(), 0
        self._spool: Spool | None = control.spool() if (partitions or 1) > 1 or control.executor else None
        self._unspooled: list[pa.Table] = []
        self._loss: LimitError | None = None
        self._buckets: list[list[Piece]] = [[] for _ in range(partitions or _BUCKETS)]

    def add(self, columns: list[pa.ChunkedArray]) -> None:
        self._batcher.add(columns)

    def finish(self) -> None:
        self._batcher.finish()
        self._write(self._unspooled)

    def close(self) -> None:
        self._batcher = Batcher(lambda pending: None)
        self._kept, self._spool, self._unspooled, self._buckets = Rows(), None, [], []

    def spill(self) -> None:
        """Move the rows to disk, and send all later ones there."""
        with self._storing_lock:
            self._spool = self._spool or self._control.spool()
            while kept := [batch for _ in range(8) if (batch := self._kept.pop())]:
                try:
                    self._write(kept)
                except LimitError as error:
                    self._loss = error  # it may have been another call that asked for the room
                    raise
            self._kept = Rows()

    def _encode(self, pending: list[list[pa.ChunkedArray]]) -> None:
        self._control.check()
        columns = list(map(_joined, zip(*pending, strict=True)))
        pending.clear()
        with self._coding_lock:
            rows = self.encoder.encode(self._names, columns)
        full: list[pa.Table] = []
        with self._storing_lock:
            self.rows += len(rows)
            must_spill = self._spool is None and not self._keep(rows)
            if self._spool:
                self._unspooled.append(rows)
                if sum(map(len, self._unspooled)) >= min(_SPOOL_ROWS, self._control.input_bytes // 128):
                    full, self._unspooled = self._unspooled, []
        if must_spill:
            self.spill()
        self._write(full)

    def _keep(self, rows: pa.Table) -> bool:
        """Add the rows, and say whether all still fit. Reading never waits for another call's memory."""
        self._kept.add(rows)
        more, self._claimed_bytes = self._kept.peak_bytes - self._claimed_bytes, self._kept.peak_bytes
        if self._partitions == 1:
            return True
        try:
            return self._claimed_bytes <= self._control.input_bytes and self._control.account.try_claim(
                more, self._kept
            )
        except OutOfMemory:
            return False

    def _write(self, tables: list[pa.Table]) -> None:
        if tables and (spool := self._spool):
            rows = as_one_batch(tables)
            tables.clear()
            for bucket, batch in zip(self._buckets, split_by_basket(rows, len(self._buckets)), strict=False):
                bucket.extend([spool.write(batch)] if len(batch) else ())

    def partitions(self, coding: Coding) -> Partitions:
        """Sort the rows into baskets, once, now that the codes are known."""
        control = self._control
        with self._storing_lock:
            if self._loss:
                raise self._loss
            if not self._spool:
                baskets, self._kept = self._kept.to_baskets(coding), Rows()
                if self.rows > _PARTITION_ROWS:
                    return_free_memory()
                with suppress(OutOfMemory):  # the user asked for one partition
                    control.account.try_claim(baskets.items.nbytes + 12 * len(baskets), baskets)
                return Partitions.holding(baskets, control)
        return_free_memory()
        parts, counts = _sorted_shares(self._shares(), coding, control)
        self.close()
        return_free_memory()
        control.facts["partitions"], control.facts["passes"] = len(parts), 2  # the source, and the spooled rows
        return Partitions(parts, coding.n_groups, coding.n_items, control, counts=counts)

    def _shares(self) -> list[list[Any]]:
        """Describe each partition by the pieces of some buckets, and which of how many fractions of them it takes."""
        wanted, buckets = self._partitions or partitions_for(self.rows, self._control), len(self._buckets)
        step, fractions = max(buckets // wanted, 1), ceil(wanted / buckets)
        return [
            [[piece for bucket in self._buckets[at : at + step] for piece in bucket], fraction, fractions]
            for at in range(0, buckets, step)
            for fraction in range(fractions)
        ]


def _sorted_shares(shares: list[list[Any]], coding: Coding, control: Control) -> tuple[list[list[Piece]], Counts]:
    """Write a partition for each share. Its items are counted on the way, which saves the census a pass."""
    spool, parts = control.spool(), list[list[Piece]]([[] for _ in shares])

    def write(number: int) -> Counts:
        baskets = _sorted_share(shares[number], coding, control)
        parts[number].append(spool.write(baskets.to_batch()))
        return count_part(baskets)

    counts = control.tracking("sorting rows into baskets", control.map(write, range(len(shares))), len(shares))
    return parts, added_up(counts)


def _sorted_share(share: list[Any], coding: Coding, control: Control) -> Baskets:
    pieces, fraction, fractions = share
    rows = Rows(sum(piece.size for piece in pieces) // fractions // 128)
    for batch in map(loaded, pieces):
        control.check()
        rows.add(split_by_basket(batch, fractions, 48)[fraction] if fractions > 1 else batch)
    return rows.to_baskets(coding)
