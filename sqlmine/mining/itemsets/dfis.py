"""Dfis in memory, for frequent, closed and maximal itemsets: Join the baskets into SIS, then search it."""

import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.top import lowering_thresholds
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.searcher import search
from sqlmine.mining.search.sis import build_sis, make_vocabulary


def dfis(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    """Raises OutOfMemory if SIS, or the search, does not fit."""
    sis = build_sis(partitions, census, make_vocabulary(census, request, partitions.n_items))
    if not request.top:
        return search(sis, request, partitions.control)
    return lowering_thresholds(lambda step: search(sis, step, partitions.control), census, request, 1 / 3)
