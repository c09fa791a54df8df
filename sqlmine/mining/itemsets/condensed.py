"""Closed and maximal itemsets: the frequent ones that no superset *subsumes*, by having the same count or at all."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.itemsets.closed import search_closed
from sqlmine.kernels.itemsets.maximal import search_maximal
from sqlmine.kernels.itemsets.suffixes import strike_suffixes
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.family import ABSENT, Family
from sqlmine.mining.data.itemsets import passing
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.by_item import ByItem
from sqlmine.mining.itemsets.dfisp import Dfisp
from sqlmine.mining.itemsets.frequent import FREQUENT
from sqlmine.mining.itemsets.kind import Gather, Kind, gathering_all, producing
from sqlmine.mining.runtime.arrays import Array, flags, from_lists, owners, take, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Place, Producer
from sqlmine.mining.runtime.signals import OutOfMemory, TooManyResults
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.sis import Sis

_FEW_ITEMS = 6  # up to this max_size, the frequent itemsets one item longer are the cheaper witnesses
_MANY_ROWS = 1 << 21
_FEW_BASKETS = 8  # under this count, the rarer items rule out most itemsets, and are worth their cost


class Condensed(Kind):
    tracks_excluded = True
    needs_equal_count: bool

    def in_memory(self, sis: Sis, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        """The baskets of a common item are most of a large table. Without their rarer items, little is left of them."""
        group, vocabulary = sis.vocabulary.groups[0], sis.vocabulary
        is_plain = partitions.n_groups == 1 and not (request.top or request.limits_size or group["excluded"])
        is_long = len(sis.items) >= _MANY_ROWS and group["min_count"] >= _FEW_BASKETS and not group["is_dense"]
        if not (is_plain and is_long) or request.labels is not None:
            return super().in_memory(sis, partitions, census, request, gather)
        control, ranks = partitions.control, np.zeros(partitions.n_items, np.int32)
        ranks[vocabulary.items] = np.arange(len(vocabulary.items))
        search = partial(self.search, sis, replace(request, ignores_rarer=True, max_results=None), control)
        return gather(producing(self._unsubsumed(gathering_all(self, control)(search), ranks, None, control)))

    def out_of_core(self, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        table = self.by_basket(partitions, census, request)
        if table is None:
            return gather(producing(self._by_item(partitions, census, request)))
        is_excluded = flags(request.excluding, partitions.n_items)
        return gather(producing(passing(table, request.min_size, request.max_size, is_excluded)))

    def by_basket(self, partitions: Partitions, census: Census, request: Request) -> pa.Table | None:
        """Pick them from the frequent itemsets, if those fit. Supersets count that the options leave out."""
        frequent = FREQUENT.by_basket(partitions, census, replace(request, max_size=request.max_size + 1, excluding=()))
        if frequent is None:
            return None
        family = Family(frequent, partitions.control)
        family.link()
        is_subsumed = family.links != ABSENT
        if self.needs_equal_count:
            is_subsumed &= family.counts[family.links] == family.counts[owners(family.offsets)]
        return take(frequent, flags(family.links[is_subsumed], len(frequent)) == 0)

    def _by_item(self, partitions: Partitions, census: Census, request: Request) -> pa.Table:
        """A shard's itemset may be subsumed by a *witness* from an earlier shard, which has it as a suffix."""
        control, shards = partitions.control, ByItem(partitions, census, request, keeps_excluded=True)
        found, witnesses = gathering_all(self, control)(partial(shards.search, self, request)), None
        if request.max_size <= _FEW_ITEMS:
            witnesses = partial(shards.search, FREQUENT, replace(request, max_size=request.max_size + 1))
        elif request.limits_size:
            witnesses = partial(shards.search, self, replace(request, max_size=Request.max_size))
        return self._unsubsumed(found, shards.ranks, witnesses, control)

    def _unsubsumed(self, found: pa.Table, ranks: Array, witnesses: Producer | None, control: Control) -> pa.Table:
        """Drop the itemsets that are a suffix, by `ranks`, of a witness: by default, of one of themselves."""
        is_struck = np.zeros(len(found), np.int32)
        strike = partial(self._strike, Family(found, control), ranks, is_struck)
        if witnesses:
            witnesses(strike)
        else:
            control.each(partial(strike, ()), found.to_batches(1 << 16))
        del strike  # and with it the index
        return take(found, is_struck == 0)

    def _strike(self, candidates: Family, ranks: Array, is_struck: Array, place: Place, witnesses: pa.Table) -> None:
        offsets, items = from_lists(witnesses["itemset"])
        groups, counts = to_numpy(witnesses["group"]), to_numpy(witnesses["count"])
        scratch = np.empty(np.diff(offsets).max(initial=1), np.int32)
        lists = offsets, items, groups, counts
        strike_suffixes(candidates.members, *lists, ranks, self.needs_equal_count, scratch, is_struck)


class Closed(Condensed):
    kernel = staticmethod(search_closed)
    needs_equal_count = True


class Maximal(Condensed):
    kernel = staticmethod(search_maximal)
    needs_equal_count = False

    def by_basket(self, partitions: Partitions, census: Census, request: Request) -> pa.Table | None:
        """Where the frequent itemsets are too many, the partitions propose their maximal ones, as in the paper."""
        if (table := super().by_basket(partitions, census, request)) is not None:
            return table
        unconstrained = Request(request.min_counts, containing=request.containing)
        try:
            dfisp = Dfisp.if_suited(partitions, census, unconstrained)
            return dfisp.maximal(self, unconstrained) if dfisp else None
        except (TooManyResults, OutOfMemory):
            return None


CLOSED, MAXIMAL = Closed(), Maximal()
