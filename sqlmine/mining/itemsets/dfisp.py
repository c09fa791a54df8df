"""Dfisp: what is frequent overall is frequent in some partition. So the partitions propose, and another pass counts.

This reads each basket about twice, however long it is, but floods with candidates when a partition's share of the
threshold is a handful. `by_item.py` is the other way out of core.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.family import Family, immediate_subsets
from sqlmine.mining.data.itemsets import concatenated, distinct, itemset_table, no_itemsets, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.kind import Kind, gathering_all
from sqlmine.mining.itemsets.suboperators import sub_belongs, sub_union
from sqlmine.mining.matching.counting import count_in_own_group
from sqlmine.mining.runtime.arrays import Array, flags, from_lists, take, to_numpy
from sqlmine.mining.runtime.results import check_size
from sqlmine.mining.runtime.sites import Part, site_of
from sqlmine.mining.search.request import NEVER, Request
from sqlmine.mining.search.sis import build_sis

LEAST_LOCAL_COUNT = 20


@dataclass(frozen=True)
class Dfisp:
    """The stored partitions, bundled into as few as a task can search."""

    partitions: Partitions
    census: Census
    bundles: list[list[Part]]
    at_once: int

    @staticmethod
    def if_suited(partitions: Partitions, census: Census, request: Request) -> "Dfisp | None":
        """Fewer tasks at once have more memory each, and so a higher share of the threshold."""
        partitions, control, size = partitions.in_parts(), partitions.control, census.peak_bytes(request.min_counts)
        at_once, workers = control.threads, site_of(control).workers
        while at_once and len(partitions) > 1:
            lanes = workers if control.executor else at_once
            count = min(lanes * ceil(size.sum() / control.for_task(at_once).input_bytes / lanes), len(partitions))
            if request.min_counts[size > 0].min() >= LEAST_LOCAL_COUNT * max(count, 2):
                count = max(count, 2)
                return Dfisp(partitions, census, [list(partitions.parts[at::count]) for at in range(count)], at_once)
            at_once //= 2
        return None

    def _proposals(self, kind: Kind, request: Request, max_bytes: int) -> Iterator[tuple[pa.Table, Array]]:
        census = self.census
        is_frequent = flags(census.items[census.is_frequent(request.min_counts)], self.partitions.n_items)
        arguments = kind, replace(request, is_streamed=False), census.selected, is_frequent, max_bytes
        # A bundle is read at once, unless its infrequent items would take too much room.
        is_lean = census.counts.sum() < 1.3 * census.frequent_rows(request.min_counts).sum()
        bundles = [[list(chain(*bundle))] for bundle in self.bundles] if is_lean else self.bundles
        return self.partitions.map_whole("mining partitions", _propose, bundles, self.at_once, *arguments)

    def frequent(self, kind: Kind, request: Request) -> pa.Table:
        """Raises TooManyResults if the candidates do not fit.

        One that a bundle did not propose has less than that bundle's threshold there, which rules most such out. Those
        that every bundle proposed need no counting either."""
        control, unproposed = self.partitions.control, np.zeros_like(request.min_counts)
        candidates, (proposers, excess) = Family(no_itemsets(), control), np.zeros((2, 0), np.int32)
        for proposed, below in self._proposals(kind, request, control.candidate_bytes // 2):  # indexed, they double
            numbers, counts = candidates.add(proposed), to_numpy(proposed["count"])
            proposers, excess = (np.pad(each, (0, len(candidates) - len(each))) for each in (proposers, excess))
            candidates.counts[numbers] += counts
            proposers[numbers] += 1
            excess[numbers] += counts - below[to_numpy(proposed["group"])]
            unproposed += below
            check_size(candidates.nbytes, control.candidate_bytes)
        control.facts["candidates"] += len(candidates)
        table = candidates.table()
        groups = to_numpy(table["group"])
        is_open = (proposers < len(self.bundles)) & (excess >= (request.min_counts - unproposed)[groups])
        if is_open.any():
            candidates.counts[is_open] = count_in_own_group(self.partitions, take(table, is_open))
        return take(candidates.table(), candidates.counts >= request.min_counts[groups])

    def maximal(self, kind: Kind, request: Request) -> pa.Table:
        """Build SIS* from the local maximal itemsets. Unlike the paper, try the subsets of one that fails overall."""
        control, candidates, maximal = self.partitions.control, concatenated([]), concatenated([])
        max_bytes = control.candidate_bytes // 16  # pruning more takes longer than shards do, and too much room
        for proposed, _ in self._proposals(kind, request, max_bytes):
            candidates = sub_union(pa.concat_tables([candidates, proposed]), control)
            check_size(candidates.nbytes, 2 * max_bytes)
        is_optional = 1 - flags(request.containing, self.partitions.n_items)
        while len(candidates):
            frequent, failed = self._counted(candidates, request)
            maximal = sub_union(pa.concat_tables([maximal, frequent]), control)
            check_size(4 * int(np.sum(sizes_of(failed["itemset"]) ** 2)), control.candidate_bytes)
            subsets = immediate_subsets(failed, np.flatnonzero(is_optional[from_lists(failed["itemset"])[1]]))
            candidates = distinct(take(subsets, sizes_of(subsets["itemset"]) > 0), "itemset")
            candidates = take(candidates, ~sub_belongs(candidates, maximal, control))
        return maximal

    def _counted(self, candidates: pa.Table, request: Request) -> tuple[pa.Table, pa.Table]:
        """Count the candidates in one pass, and split them into the frequent and the rest."""
        self.partitions.control.facts["candidates"] += len(candidates)
        groups, counts = to_numpy(candidates["group"]), count_in_own_group(self.partitions, candidates)
        table, is_frequent = itemset_table(groups, candidates["itemset"], counts), counts >= request.min_counts[groups]
        return take(table, is_frequent), take(table, ~is_frequent)


def _propose(
    bundle: Partitions, number: int, kind: Kind, request: Request, totals: Array, is_frequent: Array, max_bytes: int
) -> tuple[pa.Table, Array]:
    """Mine one bundle, at its share of each group's threshold, over the items that are frequent overall.

    Also returns, by group, the highest count that an itemset can have here without being proposed."""
    census = take_census(bundle, Selection(request.containing))
    census = replace(census, counts=census.counts * is_frequent[census.items])
    shares = -(-request.min_counts * census.selected // np.maximum(totals, 1))
    min_counts = np.where(totals >= request.min_counts, np.maximum(shares, 1), NEVER)
    local = replace(request, min_counts=min_counts, max_results=None)
    sis = build_sis(bundle, census, kind.vocabulary(census, local, bundle.n_items), room=2**62)
    gather = gathering_all(kind, bundle.control, max_bytes=max_bytes)
    proposed = gather(lambda sink: kind.search(sis, local, bundle.control, sink))
    return proposed.combine_chunks(), np.maximum(shares - 1, 0)
