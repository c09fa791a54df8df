"""For results that are made from more itemsets than fit: judge them a batch at a time, counting what else it takes."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.counting import count_in_own_group
from sqlmine.mining.runtime.arrays import Array, chunks, flags
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Place, Producer, Sink
from sqlmine.mining.search.sis import join_on

Sift = Callable[[pa.Table, Control, Sink], None]  # from a batch of itemsets to rows of the result

_BYTES_PER_BATCH_BYTE = 64  # an itemset's subsets take about as many times its room as it has items, and are copied
_MOST_BATCH_BYTES = 4 << 20
_ITEMSETS_WORTH_A_JOIN = 10_000


class Counter:
    """Counts itemsets of frequent items in all the baskets. Threads may share it."""

    def __init__(self, partitions: Partitions, census: Census, min_counts: Array) -> None:
        self._partitions, self._lock, self._is_joined = partitions, threading.Lock(), False
        self._is_frequent = flags(census.items[census.is_frequent(min_counts)], partitions.n_items) == 1

    def __call__(self, itemsets: pa.Table, control: Control) -> Array:
        if len(itemsets) > _ITEMSETS_WORTH_A_JOIN and self._partitions.n_groups == 1:
            self._join()
        outer = self._partitions.control
        return count_in_own_group(replace(self._partitions, control=outer if outer.executor else control), itemsets)

    def _join(self) -> None:
        """Without the infrequent items, dense baskets merge into far fewer."""
        with self._lock:
            baskets = self._partitions.resident
            if baskets is not None and not self._is_joined:
                joined = join_on(baskets, self._is_frequent)
                self._partitions, self._is_joined = replace(self._partitions, resident=joined), True


def put_after(sink: Sink, first: Place, place: Place, rows: pa.Table) -> None:
    sink((*first, *place), rows)


def sifted(produce: Producer, sift: Sift, control: Control) -> Producer:
    """Give each batch to `sift`, on the thread that found it, and pass on what that makes of it, in order."""
    batch_bytes = min(control.memory_limit // 4 // control.threads // _BYTES_PER_BATCH_BYTE, _MOST_BATCH_BYTES)

    def sift_batch(sink: Sink, place: Place, batch: pa.Table) -> None:
        alone = control.for_task(control.threads)
        for first, end in chunks(len(batch), max(len(batch) * batch_bytes // (batch.nbytes + 1), 256)):
            sift(batch[first:end], alone, partial(put_after, sink, (*place, first)))

    return lambda sink: produce(partial(sift_batch, sink))
