"""Answer a request for itemsets: in memory if SIS fits, and by partitions if it does not."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import best_first, relabelled
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.dfis import dfis
from sqlmine.mining.itemsets.dfisp import dfisp, nonderivable_by_levels
from sqlmine.mining.itemsets.top import lowering_thresholds, with_floor
from sqlmine.mining.ndi.dfndi import dfndi
from sqlmine.mining.runtime.control import OutOfMemory, check_rows
from sqlmine.mining.search.request import Request


def mine(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    table = _in_memory(partitions, census, with_floor(census, request))
    if table is None:
        partitions.control.facts["out of core"] = 1
        table = relabelled(best_first(_out_of_core(partitions, census, replace(request, labels=None))), request.labels)
    if request.top:
        table = best_first(table, request.top)
    check_rows(len(table), request.max_rows)
    return table


def _in_memory(partitions: Partitions, census: Census, request: Request) -> pa.Table | None:
    try:
        return (dfndi if request.kind == "nonderivable" else dfis)(partitions, census, request)
    except OutOfMemory:
        if partitions.is_resident:
            raise
        return None


def _out_of_core(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    if request.kind == "nonderivable":
        return nonderivable_by_levels(partitions, census, request)
    if not request.top:
        return dfisp(partitions, census, request)
    # Partitions cannot raise one threshold together, so the steps down are small.
    unranked = partial(replace, top=None, max_rows=None)
    return lowering_thresholds(lambda step: dfisp(partitions, census, unranked(step)), census, request, 2 / 3)
