"""Answer a request for itemsets: in memory if SIS fits, and by partitions if it does not."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.mining.arrays import Array, take, to_numpy
from sqlmine.mining.census import Census
from sqlmine.mining.control import Allowance, OutOfMemory
from sqlmine.mining.dfis import dfis
from sqlmine.mining.dfisp import dfisp, nonderivable_by_levels
from sqlmine.mining.dfndi import dfndi
from sqlmine.mining.itemsets import best_first, relabelled
from sqlmine.mining.partitions import Partitions
from sqlmine.mining.request import NEVER, Request


def mine(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    table = _in_memory(partitions, census, _with_floor_for_top(census, request))
    if table is None:
        partitions.control.facts["out of core"] = 1
        table = relabelled(best_first(_out_of_core(partitions, census, replace(request, labels=None))), request.labels)
    if request.top:
        table = best_first(table, request.top)
    Allowance(request.max_rows, 2**62).spend(len(table), 0)
    return table


def _in_memory(partitions: Partitions, census: Census, request: Request) -> pa.Table | None:
    try:
        return (dfndi if request.kind == "nonderivable" else dfis)(partitions, census, request)
    except OutOfMemory:
        if partitions.is_resident:
            raise
        return None


def _with_floor_for_top(census: Census, request: Request) -> Request:
    """The best k frequent itemsets count no less than the k-th commonest item, if single items are allowed."""
    is_plain = (
        request.kind == "frequent" and request.min_size <= 1 and not request.containing and request.anchors is None
    )
    if not (request.top and is_plain):
        return request
    is_allowed = ~np.isin(census.items, request.excluding)
    groups, counts = census.groups[is_allowed], census.counts[is_allowed]
    order, items = np.lexsort((-counts, groups)), np.bincount(groups, minlength=len(census.baskets))
    floors, has_enough = request.min_counts.copy(), items >= request.top
    floors[has_enough] = counts[order[(np.cumsum(items) - items)[has_enough] + request.top - 1]]
    return replace(request, min_counts=np.maximum(floors, request.min_counts))


def _out_of_core(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    if request.kind == "nonderivable":
        return nonderivable_by_levels(partitions, census, request)
    if not request.top:
        return dfisp(partitions, census, request)
    # Partitions cannot raise one threshold together, so lower it until each group has enough rows.
    tables, floors = [], np.maximum(census.selected, request.min_counts)
    while np.any(floors < NEVER):
        table = dfisp(partitions, census, replace(request, min_counts=floors, top=None, max_rows=None))
        is_done = settled(table, floors <= request.min_counts, request.top)
        tables.append(take(table, is_done[to_numpy(table["group"])]))
        floors = np.where(is_done | (floors == NEVER), NEVER, np.maximum(floors * 2 // 3, request.min_counts))
    return pa.concat_tables(tables)


def settled(table: pa.Table, is_exhausted: Array, top: int) -> Array:
    """Tell for each group whether it has `top` rows, or all that it can have."""
    return is_exhausted | (np.bincount(to_numpy(table["group"]), minlength=len(is_exhausted)) >= top)
