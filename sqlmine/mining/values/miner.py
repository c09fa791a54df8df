"""Answer a request: in memory if the baskets fit, and otherwise in shards that do."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.itemsets import relabelled, same_size_lists
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.shards import Shards, group_shards, item_shards
from sqlmine.mining.runtime.arrays import Array, flags, sums_between, take
from sqlmine.mining.runtime.control import return_free_memory
from sqlmine.mining.runtime.results import Sink, check_rows
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.search.sis import SMALL_BYTES
from sqlmine.mining.values.request import NEVER, Request
from sqlmine.mining.values.rows import gathered, most_valuable_first, rows_of
from sqlmine.mining.values.searcher import InMemory
from sqlmine.mining.values.top import best_rows
from sqlmine.mining.values.weights import sales_of, weigh

_BYTES_PER_LINE, _BYTES_PER_BASKET = 48, 56  # the baskets, their values in units, and the roots


def _peak_bytes(census: Census, request: Request) -> Array:
    """By group."""
    lines = np.bincount(census.groups, census.counts * (1 - request.is_excluded[census.items]), len(census.baskets))
    return _BYTES_PER_LINE * lines + _BYTES_PER_BASKET * census.selected * (lines > 0)


def _useful_lines(baskets: Baskets, request: Request) -> pa.RecordBatch:
    selected = np.flatnonzero(Selection(request.containing).of(baskets).weights)
    return baskets.keeping(request.is_excluded[baskets.items] == 0).excerpt(selected).to_batch()


def _in_memory(partitions: Partitions, request: Request) -> InMemory:
    if (baskets := partitions.resident) is None:
        batches = list(partitions.map("joining baskets", _useful_lines, request))
        baskets = Baskets.from_batches(batches, partitions.n_groups, partitions.n_items)
        batches.clear()
    return InMemory(baskets, request, partitions.control)


def _head_totals(baskets: Baskets, request: Request) -> Array:
    """By group: the value and the count of the required items alone."""
    sales = sales_of(baskets, request)
    values = sums_between(sales.values * flags(request.containing, baskets.n_items)[sales.items], sales.offsets)
    return np.array([sums_between(each * sales.is_selected, sales.groups) for each in (values, 1)])


class InShards:
    """Groups that fit in a task are mined whole. In the others, an itemset is found in the shard of its rarest item."""

    def __init__(self, partitions: Partitions, census: Census, request: Request) -> None:
        self._partitions, control = partitions, partitions.control
        control.facts["out of core"] = 1
        sizes = _peak_bytes(census, request) * (request.floors < NEVER)
        self._is_small = (sizes <= control.for_task(control.threads).input_bytes // 2) & (np.count_nonzero(sizes) > 1)
        self._by_group = self._by_item = Shards(partitions)
        if np.any(sizes * self._is_small):
            self._by_group = group_shards(partitions, sizes * self._is_small // _BYTES_PER_LINE, _BYTES_PER_LINE)
        if np.any(sizes * ~self._is_small):
            self._shard_by_item(self._only(~self._is_small, request))

    @staticmethod
    def _only(groups: Array, request: Request) -> Request:
        return replace(request, floors=np.where(groups, request.floors, NEVER))

    def _shard_by_item(self, request: Request) -> None:
        weights, n_items = weigh(self._partitions, request).promising(request), self._partitions.n_items
        totals = np.bincount(weights.items, weights.bounds, n_items)
        items = np.flatnonzero(totals)
        anchors = items if request.anchors is None else np.intersect1d(items, request.anchors)
        if len(anchors):
            others = np.append(np.setdiff1d(items, anchors), np.array(request.containing, np.int64))
            anchors = anchors[np.argsort(totals[anchors], kind="stable")]
            # A shard's baskets have lost their rarer items, so they may have one line each.
            selection, line_bytes = Selection(request.containing), _BYTES_PER_LINE + _BYTES_PER_BASKET
            self._by_item = item_shards(self._partitions, anchors, others, selection, row_bytes=line_bytes)

    def _head_alone(self, request: Request) -> pa.Table:
        values, counts = np.sum(list(self._partitions.map("adding up values", _head_totals, request)), axis=0)
        itemsets = same_size_lists(np.tile(request.containing, (len(values), 1)))
        rows = rows_of(np.arange(len(values), dtype=np.int32), itemsets, values, counts.astype(np.int32))
        return take(rows, (values >= request.floors) & (counts >= request.min_counts))

    def search(self, request: Request, sink: Sink) -> None:
        small, large = self._only(self._is_small, request), self._only(~self._is_small, request)
        if request.anchors is None and len(request.containing) >= request.min_size:
            sink((0,), self._head_alone(large))
        for number, rows in enumerate(self._by_group.map("mining shards", _mine_groups, small)):
            sink((1, number), rows)
        for number, rows in enumerate(self._by_item.map("mining shards", _mine_items, large, self._by_item.ranges)):
            sink((2, number), rows)


def _mine_groups(shard: Partitions, number: int, request: Request) -> pa.Table:
    census = take_census(shard, Selection(request.containing))
    rows, _ = _answer(shard, census, request)
    return rows.combine_chunks()


def _mine_items(shard: Partitions, number: int, request: Request, ranges: list[Array]) -> pa.Table:
    """A lone anchor becomes a required item, so that a shard that is still too large can be split by the others."""
    anchors = ranges[number]
    if len(anchors) > 1:
        return _mine_groups(shard, number, replace(request, anchors=anchors))
    containing = tuple(sorted((*request.containing, int(anchors[0]))))
    return _mine_groups(shard, number, replace(request, containing=containing, anchors=None))


def _searched(source: InMemory | InShards, partitions: Partitions, request: Request) -> pa.Table:
    def attempt(request: Request) -> pa.Table:
        return gathered(partial(source.search, request), request, partitions.control)

    if not request.top or request.effort:  # a shard's request is already one attempt
        return attempt(request)
    return best_rows(attempt, request, lambda: weigh(partitions, request).ceilings(partitions.n_groups))


def _answer(partitions: Partitions, census: Census, request: Request) -> tuple[pa.Table, bool]:
    """Return the rows, and whether their order depends on the data alone."""
    control, size = partitions.control, _peak_bytes(census, request).sum()
    is_small = bool(size <= SMALL_BYTES)
    if is_small or (size <= control.input_bytes and not control.executor):
        with suppress(OutOfMemory):
            return _searched(_in_memory(partitions, request), partitions, request), is_small
        return_free_memory()
    coded = replace(request, labels=None)
    return relabelled(_searched(InShards(partitions, census, coded), partitions, coded), request.labels), False


def mine(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    """Small data is mined in memory under any limit, so its rows keep the order of the search. Others are sorted."""
    rows, is_in_order = _answer(partitions, census, request)
    check_rows(len(rows), request.max_results)
    if is_in_order and not request.top:
        return rows
    partitions.control.progress = "sorting the rows", None
    return most_valuable_first(rows)
