"""Answer requests for one kind of itemset: in memory if SIS fits, and out of core if it does not."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.itemsets import best_first, relabelled
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.shards import group_shards
from sqlmine.mining.itemsets.kind import Gather, Kind, gathering_all
from sqlmine.mining.itemsets.top import Search, best_itemsets
from sqlmine.mining.runtime.control import return_free_memory
from sqlmine.mining.runtime.results import Sink, check_rows
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.search.request import NEVER, Request
from sqlmine.mining.search.sis import SMALL_BYTES, Sis, build_sis


class Miner:
    """Keeps SIS for any number of requests that differ from the first only in sizes, `top` and higher thresholds."""

    def __init__(self, kind: Kind, partitions: Partitions, census: Census, request: Request) -> None:
        self.kind, self.partitions, self.census, self.control = kind, partitions, census, partitions.control
        self.is_large = bool(census.peak_bytes(request.min_counts).sum() > SMALL_BYTES)
        self._sis: Sis | None = None
        if not (self.is_large and self.control.executor):
            room = self.control.input_bytes if self.is_large else 2**62
            with suppress(OutOfMemory):
                self._sis = build_sis(partitions, census, kind.vocabulary(census, request, partitions.n_items), room)

    @property
    def sorts(self) -> bool:
        """Whether the rows have to be sorted, for their order to depend on the data alone."""
        return self.is_large or self._sis is None

    def rows(self, request: Request) -> pa.Table:
        """All that the request asks for, in an order that depends on the data alone."""
        labels = request.labels if not self.is_large else None
        table = self.gathered(
            replace(request, labels=labels), gathering_all(self.kind, self.control, request.max_results)
        )
        check_rows(len(table), request.max_results)
        if self._sis is None:
            labels = None
        if self.sorts or request.top:
            self.control.progress = "sorting the rows", None
            table = best_first(table)
        return table if labels is not None else relabelled(table, request.labels)

    def gathered(self, request: Request, gather: Gather) -> pa.Table:
        """With `top`, the best rows; without, what `gather` keeps."""
        if self._sis is not None:
            try:
                return self._ranked(self._in_memory, request, gather, self.kind.is_final_in_kernel)
            except OutOfMemory:
                self._sis = None  # go on outside the handler: the traceback holds the memory that ran out
        return_free_memory()
        self.control.facts["out of core"] = 1
        by_group, rest = self._small_groups(replace(request, labels=None), gather)
        if not self.census.is_frequent(rest.min_counts).any() or request.is_contradictory:
            return by_group
        out_of_core = partial(self.kind.out_of_core, self.partitions, self.census)
        table = self._ranked(out_of_core, rest, gather, False)
        return_free_memory()
        return pa.concat_tables([by_group, table])

    def _in_memory(self, request: Request, gather: Gather) -> pa.Table:
        assert self._sis is not None
        return self.kind.in_memory(self._sis, self.partitions, self.census, request, gather)

    def _ranked(self, search: Search, request: Request, gather: Gather, ranks_itself: bool) -> pa.Table:
        if request.top:
            return best_itemsets(search, self.census, request, self.control, ranks_itself)
        return search(request, gather)

    def _small_groups(self, request: Request, gather: Gather) -> tuple[pa.Table, Request]:
        """Mine the groups that each fit in a task, some at a time. Returns their rows, and a request for the others."""
        sizes, control = self.census.peak_bytes(request.min_counts), self.control
        is_small = (sizes > 0) & (sizes <= control.for_task(control.threads).input_bytes // 2)
        if np.count_nonzero(sizes) < 2 or not is_small.any():
            return gather(lambda sink: None), request
        shards = group_shards(
            self.partitions, is_small * np.bincount(self.census.groups, self.census.counts, len(sizes))
        )
        small = replace(request, min_counts=np.where(is_small, request.min_counts, NEVER))

        def produce(sink: Sink) -> None:
            for number, table in enumerate(shards.map("mining groups", _mine_groups, self.kind, small)):
                sink((number,), table)

        return gather(produce), replace(request, min_counts=np.where(is_small, NEVER, request.min_counts))


def unordered_rows(kind: Kind, partitions: Partitions, request: Request) -> pa.Table:
    """Mine a shard."""
    census = take_census(partitions, Selection(request.containing))
    gather = gathering_all(kind, partitions.control, request.max_results)
    return Miner(kind, partitions, census, request).gathered(request, gather)


def _mine_groups(shard: Partitions, number: int, kind: Kind, request: Request) -> pa.Table:
    return unordered_rows(kind, shard, request).combine_chunks()


def mine(kind: Kind, partitions: Partitions, census: Census, request: Request) -> pa.Table:
    request = kind.narrowed(census, request)
    return Miner(kind, partitions, census, request).rows(request)
