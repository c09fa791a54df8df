"""Generators, picked from the search's proposals: all together if they fit, and else a batch at a time."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.itemsets.generators import keep_generators, propose_generators
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.family import ABSENT, Family, immediate_subsets
from sqlmine.mining.data.itemsets import empty_itemsets, itemset_table, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.frequent import FREQUENT, Frequent
from sqlmine.mining.itemsets.kind import Gather, Kind, gathering_candidates, producing
from sqlmine.mining.itemsets.sifting import Counter, sifted
from sqlmine.mining.itemsets.top import Search
from sqlmine.mining.runtime.arrays import chunks, take
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Sink
from sqlmine.mining.runtime.signals import TooManyResults
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.sis import Sis

_CHUNK = 1 << 16


class _Proposals(Frequent):
    kernel = staticmethod(propose_generators)
    sets_perfect_aside = False

    def by_basket(self, partitions: Partitions, census: Census, request: Request) -> pa.Table | None:
        """An item that is perfect in one partition need not be in another."""
        return FREQUENT.by_basket(partitions, census, request)


_PROPOSALS = _Proposals()


def _generators_among(proposals: pa.Table, census: Census, count: Counter | None, control: Control) -> pa.Table:
    """`count` is for the subsets that the search was kept from, if there can be any."""
    family = Family(pa.concat_tables([proposals, empty_itemsets(census.baskets)]), control)
    family.link()
    if count and len(lacking := np.flatnonzero(family.links == ABSENT)):
        known = len(family)
        family.add(immediate_subsets(proposals, lacking))
        family.counts[known:] = count(family.table(known), control)
        family.link(len(proposals))
    return pa.concat_tables(control.map(partial(_generators_in, family), chunks(len(proposals), _CHUNK) or [(0, 0)]))


def _generators_in(family: Family, bounds: tuple[int, int]) -> pa.Table:
    numbers = np.arange(*bounds, dtype=np.int32)
    numbers = numbers[: keep_generators(family.members, numbers)]
    return itemset_table(family.members.groups[numbers], *family.itemsets(numbers))


class Generators(Kind):
    sets_perfect_aside = False
    is_final_in_kernel = False

    def in_memory(self, sis: Sis, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        return self._picked(partial(_PROPOSALS.in_memory, sis, partitions, census), partitions, census, request, gather)

    def out_of_core(self, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        return self._picked(partial(_PROPOSALS.out_of_core, partitions, census), partitions, census, request, gather)

    def _picked(
        self, propose: Search, partitions: Partitions, census: Census, request: Request, gather: Gather
    ) -> pa.Table:
        control, count = partitions.control, Counter(partitions, census, request.min_counts)
        request = replace(request, max_results=None)
        with_subsets = request if request.min_size > 3 else replace(request, min_size=1)
        try:
            proposals = propose(with_subsets, gathering_candidates(self, control))
        except TooManyResults:
            if request.is_trial:
                raise
        else:
            is_whole = with_subsets.min_size == 1 and not request.containing
            found = _generators_among(proposals, census, None if is_whole else count, control)
            is_long_enough = sizes_of(found["itemset"]) >= request.min_size
            return gather(producing(found if is_long_enough.all() else take(found, is_long_enough)))

        def sift(batch: pa.Table, alone: Control, sink: Sink) -> None:
            sink((0,), _generators_among(batch, census, count, alone))

        return propose(request, lambda produce: gather(sifted(produce, sift, control)))


GENERATORS = Generators()
