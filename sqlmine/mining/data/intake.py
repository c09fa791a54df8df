"""Receive a source's rows in one scan: in memory while they fit, otherwise spooled to disk by a hash of the basket."""

import threading
from functools import partial
from math import ceil

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.baskets import scatter
from sqlmine.mining.data.baskets import BYTES_PER_BASKET, BYTES_PER_ROW, Baskets, Coding, Rows
from sqlmine.mining.data.interner import Interner, hashes_of
from sqlmine.mining.data.partitions import Loader, Partitions
from sqlmine.mining.data.relay import Relay
from sqlmine.mining.runtime.arrays import starts_of, table_of, take, to_arrow, to_numpy, whole
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.spool import Spool

_BUCKETS = 128  # the size of a stream is unknown until its end, so partitions are put together from buckets then
_SPOOL_ROWS = 1 << 20  # rows split into buckets at once
_PARTITION_ROWS = 1 << 22  # larger partitions only miss the cache more


def _bucket_of(rows: pa.Table | pa.RecordBatch, buckets: int, shift: int = 32) -> np.ndarray:
    """Spread baskets evenly, by bits of their hash that the interner does not use."""
    hashes = hashes_of(whole(rows["basket"]))
    hashes >>= shift
    hashes &= 0xFFFF
    hashes *= buckets
    hashes >>= 16
    return hashes.astype(np.int32)


def _narrowed(rows: pa.Table) -> pa.Table:
    """Keys that fit in 32 bits make the spool a third smaller."""
    if rows["basket"].type == pa.int64():
        keys = to_numpy(rows["basket"])
        if keys.min() >= -(2**31) and keys.max() < 2**31:
            return rows.set_column(0, "basket", to_arrow(keys.astype(np.int32)))
    return rows


def _widened(rows: pa.RecordBatch) -> pa.RecordBatch:
    is_narrow = rows["basket"].type == pa.int32()
    return rows.set_column(0, "basket", to_arrow(to_numpy(rows["basket"]).astype(np.int64))) if is_narrow else rows


def partitions_for(rows: int, control: Control) -> int:
    """Enough that each thread can hold one, and that each of a cluster's threads has one."""
    room = control.input_bytes // control.threads // (BYTES_PER_ROW + BYTES_PER_BASKET // 2)
    workers = sum(control.executor.nthreads().values()) if control.executor else 1
    return max(ceil(rows / max(min(room, _PARTITION_ROWS), 1 << 14)), workers, 1)


class Intake:
    """DuckDB's threads call `add` at once."""

    def __init__(self, control: Control, partitions: int | None) -> None:
        self.items, self.groups = Interner(), Interner()
        self._control, self._partitions = control, partitions
        self._buckets = partitions or _BUCKETS
        self._relay: Relay[tuple[pa.ChunkedArray, ...]] = Relay(self._encode)
        self._encoded: list[pa.Table] = []
        self._coding_lock, self._storing_lock = threading.Lock(), threading.Lock()
        self._rows = Rows()
        self._spools: list[Spool] = []
        self.rows = 0
        if (partitions or 1) > 1 or control.executor:
            self._spools.append(Spool(control.temp_directory))

    def add(self, *columns: pa.ChunkedArray) -> None:
        """Take a vector of basket keys, items and perhaps groups. No basket key is NULL."""
        self._relay.add(columns)

    def finish(self) -> None:
        self._relay.finish()
        self._spool(self._encoded)

    def close(self) -> None:
        for spool in self._spools:
            spool.close()
        self.items, self.groups, self._rows = Interner(), Interner(), Rows()
        self._relay = Relay(lambda pending: None)
        self._encoded.clear()

    def _encode(self, pending: list[tuple[pa.ChunkedArray, ...]]) -> None:
        self._control.check()
        columns = ([chunk for part in column for chunk in part.chunks] for column in zip(*pending, strict=True))
        baskets, *values = map(pa.concat_arrays, columns)
        pending.clear()
        with self._coding_lock:
            interners = {"item": self.items, "group": self.groups}
            ids = {name: interners[name].ids(column) for name, column in zip(interners, values, strict=False)}
        rows, full = table_of(basket=baskets, **ids), []
        with self._storing_lock:
            self.rows += len(rows)
            if self._spools:
                self._encoded.append(rows)
                if sum(map(len, self._encoded)) >= min(_SPOOL_ROWS, self._control.input_bytes // 200):
                    full, self._encoded = self._encoded, []
            else:
                self._keep(rows)
        self._spool(full)

    def _keep(self, rows: pa.Table) -> None:
        self._rows.add(rows)
        if self._partitions is None and self._rows.peak_bytes > self._control.input_bytes:
            self._spools.append(Spool(self._control.temp_directory))
            while kept := [batch for _ in range(8) if (batch := self._rows.pop())]:
                self._spool(kept)
            self._rows = Rows()

    def _spool(self, tables: list[pa.Table]) -> None:
        self._control.check()
        if not tables:
            return
        if tables[0]["basket"].type != pa.int64():
            tables = [table.set_column(0, "basket", table["basket"].cast(pa.large_binary())) for table in tables]
        rows = pa.concat_tables(tables).combine_chunks()
        tables.clear()
        buckets, order = _bucket_of(rows, self._buckets), np.empty(len(rows), np.int32)
        starts = starts_of(np.bincount(buckets, minlength=self._buckets))
        scatter(buckets, np.arange(len(rows), dtype=np.int32), starts[:-1].copy(), order)
        (batch,) = take(_narrowed(rows), order).to_batches()
        self._spools[0].write(batch.schema, ((at, batch[starts[at] : starts[at + 1]]) for at in range(self._buckets)))

    def partitions(self, coding: Coding) -> Partitions:
        """Sort the rows into baskets, once, now that the codes are known."""
        control = self._control
        if not self._spools:
            control.facts["partitions"] = 1
            return Partitions.holding(self._rows.to_baskets(coding), control)
        shares, stored = self._shares(), Spool(control.temp_directory)
        self._spools.append(stored)
        return_free_memory()

        def store(number: int) -> None:
            table = self._read_share(*shares[number], coding).to_table()
            stored.write(table.schema, ((number, batch) for batch in table.to_batches()))

        for done, _ in enumerate(control.map(store, range(len(shares))), 1):
            control.progress = "sorting rows into baskets", done / len(shares)
        self._spools.pop(0).close()
        return_free_memory()
        control.facts["partitions"] = len(shares)
        control.facts["passes"] += 2  # the source, and the spooled rows
        loaders: list[Loader] = [partial(_read_baskets, stored, number, coding) for number in range(len(shares))]
        return Partitions(loaders, coding.n_groups, coding.n_items, control)

    def _shares(self) -> list[tuple[range, int, int]]:
        """Describe each partition as some buckets, or as one of several parts of a bucket."""
        wanted = self._partitions or partitions_for(self.rows, self._control)
        if wanted <= self._buckets:
            step = self._buckets // wanted
            return [(range(at, min(at + step, self._buckets)), 0, 1) for at in range(0, self._buckets, step)]
        parts = ceil(wanted / self._buckets)
        return [(range(at, at + 1), part, parts) for at in range(self._buckets) for part in range(parts)]

    def _read_share(self, buckets: range, part: int, parts: int, coding: Coding) -> Baskets:
        spool = self._spools[0]
        rows, waiting = Rows(sum(spool.rows[bucket] for bucket in buckets) // parts // 8), []
        for bucket in buckets:
            for batch in map(_widened, spool.read(bucket)):
                waiting.append(take(batch, _bucket_of(batch, parts, 48) == part) if parts > 1 else batch)
                if len(waiting) == 32:
                    self._control.check()
                    rows.add(pa.Table.from_batches(waiting))
                    waiting = []
        if waiting:
            rows.add(pa.Table.from_batches(waiting))
        return rows.to_baskets(coding)


def _read_baskets(spool: Spool, number: int, coding: Coding) -> Baskets:
    batches = list(spool.read(number))
    if not batches:
        return Rows().to_baskets(coding)
    return Baskets.from_table(pa.Table.from_batches(batches), coding.n_groups, coding.n_items)
