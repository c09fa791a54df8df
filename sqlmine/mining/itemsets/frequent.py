"""Frequent itemsets."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.itemsets.frequent import search_frequent
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.by_item import ByItem
from sqlmine.mining.itemsets.dfisp import Dfisp
from sqlmine.mining.itemsets.kind import Gather, Kind, producing
from sqlmine.mining.runtime.signals import OutOfMemory, TooManyResults
from sqlmine.mining.search.request import Request


class Frequent(Kind):
    kernel = staticmethod(search_frequent)

    def narrowed(self, census: Census, request: Request) -> Request:
        """An itemset's subsets rank before it. So the best are short, and count no less than the best items."""
        if not (top := request.top):
            return request
        shortest = max(request.min_size, len(request.containing) + (request.anchors is not None))
        request = replace(request, max_size=min(request.max_size, shortest + top.bit_length()))
        if request.min_size > 1 or request.containing or request.anchors is not None:
            return request
        is_allowed = ~np.isin(census.items, request.excluding)
        groups, counts = census.groups[is_allowed], census.counts[is_allowed]
        order, items = np.lexsort((-counts, groups)), np.bincount(groups, minlength=len(census.baskets))
        floors, has_floor = request.min_counts.copy(), items >= top
        floors[has_floor] = counts[order[(np.cumsum(items) - items)[has_floor] + top - 1]]
        return replace(request, min_counts=np.maximum(floors, request.min_counts))

    def by_basket(self, partitions: Partitions, census: Census, request: Request) -> pa.Table | None:
        """Return None if Dfisp does not suit the threshold, or floods."""
        try:
            dfisp = Dfisp.if_suited(partitions, census, request)
            return dfisp.frequent(self, request) if dfisp else None
        except (TooManyResults, OutOfMemory):
            if request.is_trial:
                raise TooManyResults from None
            return None

    def out_of_core(self, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        if (table := self.by_basket(partitions, census, request)) is not None:
            return gather(producing(table))
        return gather(partial(ByItem(partitions, census, request, keeps_excluded=False).search, self, request))


FREQUENT = Frequent()
