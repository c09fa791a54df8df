"""Mine shards by item: each itemset is found once, with its true count, in the shard of its rarest item.

A shard lacks the items that are rarer than its own. One that is still too large is mined out of core in its turn.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import members_among
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.shards import Shards, item_shards
from sqlmine.mining.itemsets.kind import Kind
from sqlmine.mining.itemsets.miner import unordered_rows
from sqlmine.mining.runtime.arrays import Array, flags, take
from sqlmine.mining.runtime.control import return_free_memory
from sqlmine.mining.runtime.results import Sink
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.search.request import NEVER, Request


class ByItem:
    def __init__(self, partitions: Partitions, census: Census, request: Request, keeps_excluded: bool) -> None:
        is_frequent, n_items = census.is_frequent(request.min_counts), partitions.n_items
        totals = np.bincount(census.items, census.counts * is_frequent, n_items)
        is_required, is_excluded = flags(request.containing, n_items) == 1, flags(request.excluding, n_items) == 1
        optional = np.flatnonzero((totals > 0) & ~is_required & ~is_excluded)
        optional = optional[np.argsort(totals[optional], kind="stable")]
        if request.anchors is None or not set(request.anchors).isdisjoint(request.containing):
            # The itemset of just the required items needs a shard too: one of them is the last anchor.
            anchors = np.append(optional, np.flatnonzero(is_required)[:1])
        else:
            anchors = optional[flags(request.anchors, n_items)[optional] == 1]
        if not len(optional) and keeps_excluded and np.any(totals[is_excluded] > 0):
            raise OutOfMemory  # no item is left to split by
        others = np.setdiff1d(np.flatnonzero((totals > 0) & (keeps_excluded | ~is_excluded)), anchors)
        self.ranks = np.full(n_items, len(anchors), np.int32)  # by item: the order in which shards drop them
        self.ranks[anchors] = np.arange(len(anchors))
        least = int(request.min_counts[census.groups[is_frequent]].min(initial=NEVER))
        self._shards = Shards(partitions)
        if len(anchors):
            self._shards = item_shards(partitions, anchors, others, census.selection, min_count=least)

    def search(self, kind: Kind, request: Request, sink: Sink) -> None:
        """The request may differ from the first in its sizes."""
        tables = self._shards.map("mining shards", _mine_shard, kind, request, self._shards.ranges)
        for number, table in enumerate(tables):
            sink((number,), table)
        return_free_memory()  # what the last tasks left


def _mine_shard(shard: Partitions, number: int, kind: Kind, request: Request, ranges: list[Array]) -> pa.Table:
    anchors, request = tuple(ranges[number].tolist()), replace(request, max_results=None, is_streamed=False)
    if len(anchors) == 1 or not set(anchors).isdisjoint(request.containing):
        required = request.containing + anchors if len(anchors) == 1 else request.containing
        return unordered_rows(kind, shard, replace(request, containing=required, anchors=None)).combine_chunks()
    table = unordered_rows(kind, shard, replace(request, anchors=anchors))
    return take(table, members_among(table["itemset"], flags(anchors, shard.n_items)) > 0)
