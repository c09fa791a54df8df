"""Dfisp: exact results when even the distinct baskets do not fit in memory together.

By basket, as in the paper: what is frequent overall is frequent in some partition, so the partitions propose and
another pass counts. That floods with candidates when a partition's share of the threshold is a handful. Then we split
by item instead: the baskets that hold a few rare items are a small database with the true counts of their itemsets.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.family import ABSENT
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.family import immediate_subsets, linked
from sqlmine.mining.data.itemsets import concatenated, distinct, itemset_table, members_among, same_size_lists, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.dfis import dfis
from sqlmine.mining.itemsets.suboperators import sub_belongs, sub_union
from sqlmine.mining.matching.containment import count_in_own_group
from sqlmine.mining.ndi.dfndi import shortest_rows, with_bounds
from sqlmine.mining.ndi.levelwise import Levels, levelwise_ndi
from sqlmine.mining.runtime.arrays import Array, flags, from_lists, owners, table_of, take, to_numpy
from sqlmine.mining.runtime.control import Allowance, Control, OutOfMemory, check_size
from sqlmine.mining.search.request import NEVER, Request

LEAST_LOCAL_COUNT = 20


def dfisp(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    """Mine what `dfis` could not. The rows come in no particular order."""
    active = np.flatnonzero(census.selected >= request.min_counts)
    if not len(active) or request.is_contradictory:
        return concatenated([])
    if request.min_counts[active].min() >= LEAST_LOCAL_COUNT * len(partitions):
        return _passing(_by_basket(partitions, census, request), request, partitions.n_items)
    if len(active) == 1:
        return _by_item(partitions, census, request)
    halves = [flags(half, partitions.n_groups) for half in np.array_split(active, 2)]
    requests = [replace(request, min_counts=np.where(half, request.min_counts, NEVER)) for half in halves]
    return concatenated(_mine(partitions, census, half) for half in requests)


def _mine(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    try:
        return dfis(partitions, census, request)
    except OutOfMemory:
        pass  # leave the handler first: the traceback holds the memory that ran out
    return dfisp(partitions, census, request)


def _passing(table: pa.Table, request: Request, n_items: int) -> pa.Table:
    sizes = sizes_of(table["itemset"])
    is_allowed = members_among(table["itemset"], flags(request.excluding, n_items)) == 0
    return take(table, is_allowed & (request.min_size <= sizes) & (sizes <= request.max_size))


def _propose(baskets: Baskets, request: Request, totals: Array, is_frequent: Array, control: Control) -> pa.Table:
    """Mine one partition, at its share of each group's threshold, over the items that are frequent overall."""
    partition = Partitions.holding(baskets, control)
    census = take_census(partition, Selection(request.containing))
    shares = -(-request.min_counts * census.selected // np.maximum(totals, 1))
    local = replace(request, min_counts=np.where(totals >= request.min_counts, np.maximum(shares, 1), NEVER))
    return dfis(partition, replace(census, counts=census.counts * is_frequent[census.items]), local).combine_chunks()


def _by_basket(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    control = partitions.control
    if request.kind == "frequent":
        wanted = replace(request, max_rows=None, anchors=None)
    else:  # whether an itemset is closed or maximal depends on supersets that the options leave out
        kind, max_size = (
            ("frequent", request.max_size + 1) if request.kind == "closed" else ("maximal", Request.max_size)
        )
        wanted = Request(kind, request.min_counts, max_size=max_size, containing=request.containing)
    is_frequent = flags(census.items[census.counts >= request.min_counts[census.groups]], partitions.n_items)
    candidates = concatenated([])
    for proposed in partitions.map(
        "mining partitions", _propose, wanted, census.selected, is_frequent, partitions.task_control()
    ):
        candidates = pa.concat_tables([candidates, proposed])
        check_size(4 * candidates.nbytes, control.result_bytes)
        candidates = sub_union(candidates, control) if request.kind == "maximal" else distinct(candidates, "itemset")
    if request.kind == "maximal":
        return _descend(partitions, candidates, request)
    frequent, _ = _counted(partitions, candidates, request)
    return frequent if request.kind == "frequent" else _closed_among(frequent, control)


def _counted(partitions: Partitions, candidates: pa.Table, request: Request) -> tuple[pa.Table, pa.Table]:
    """Count the candidates in one pass, and split them into the frequent and the rest."""
    partitions.control.facts["candidates"] += len(candidates)
    groups, counts = to_numpy(candidates["group"]), count_in_own_group(partitions, candidates)
    table, is_frequent = itemset_table(groups, candidates["itemset"], counts), counts >= request.min_counts[groups]
    return take(table, is_frequent), take(table, ~is_frequent)


def _descend(partitions: Partitions, candidates: pa.Table, request: Request) -> pa.Table:
    """Build SIS* from the local maximal itemsets. The paper drops one that fails overall; its subsets need trying."""
    control, maximal = partitions.control, concatenated([])
    is_optional = 1 - flags(request.containing, partitions.n_items)
    while len(candidates):
        frequent, failed = _counted(partitions, candidates, request)
        maximal = sub_union(pa.concat_tables([maximal, frequent]), control)
        check_size(40 * int(np.sum(sizes_of(failed["itemset"]) ** 2)), control.result_bytes)
        subsets = immediate_subsets(failed, np.flatnonzero(is_optional[from_lists(failed["itemset"])[1]]))
        candidates = distinct(take(subsets, sizes_of(subsets["itemset"]) > 0), "itemset")
        candidates = take(candidates, ~sub_belongs(candidates, maximal, control))
    return maximal


def _closed_among(frequent: pa.Table, control: Control) -> pa.Table:
    family = linked(frequent, control)
    has_equal_count = (family.links != ABSENT) & (family.counts[family.links] == family.counts[owners(family.offsets)])
    return take(frequent, flags(family.links[has_equal_count], len(frequent)) == 0)


def _by_item(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    """Find each itemset among the baskets of its rarest item, for as many items at a time as fit."""
    counts = np.where(census.counts >= request.min_counts[census.groups], census.counts, 0)
    counts[np.isin(census.items, request.containing + request.excluding)] = 0
    order = np.lexsort((census.items, counts))[np.count_nonzero(counts == 0) :]
    items, ends = census.items[order].tolist(), np.cumsum(counts[order])
    tables, allowance = [_required_alone(census, request)], Allowance(request.max_rows, partitions.control.result_bytes)
    first, baskets = 0, int(census.selected.sum()) // len(partitions) + 1
    while first < len(items):
        end = max(int(np.searchsorted(ends, ends[first] - counts[order[first]] + baskets, "right")), first + 1)
        later = replace(request, excluding=(*request.excluding, *items[:first]), max_rows=None)
        try:
            table = _with_one_of(partitions, later, tuple(items[first:end]))
        except OutOfMemory:
            if end == first + 1:
                raise
            baskets = int(ends[end - 1] - ends[first]) // 2
            continue
        allowance.spend(len(table), table.nbytes)
        tables.append(table)
        first, baskets = end, baskets * 5 // 4 + 1
    return concatenated(tables)


def _with_one_of(partitions: Partitions, request: Request, anchors: tuple[int, ...]) -> pa.Table:
    if len(anchors) == 1:
        request = replace(request, containing=request.containing + anchors, anchors=None)
        return _mine(partitions, take_census(partitions, Selection(request.containing)), request)
    census = take_census(partitions, Selection(request.containing, anchors))
    table = dfis(partitions, census, replace(request, anchors=anchors))
    return take(table, members_among(table["itemset"], flags(anchors, partitions.n_items)) > 0)


def _required_alone(census: Census, request: Request) -> pa.Table:
    """The itemset of just the required items, which has no rarest other item to be found under."""
    required, is_frequent = np.unique(request.containing), census.counts >= request.min_counts[census.groups]
    groups = np.flatnonzero(census.selected >= request.min_counts)
    spoils = {"frequent": False, "closed": census.counts == census.selected[census.groups], "maximal": True}[
        request.kind
    ]
    is_spoilt = np.any(is_frequent & spoils & ~np.isin(census.items, required))
    if is_spoilt or not max(request.min_size, 1) <= len(required) <= request.max_size:
        return concatenated([])
    return itemset_table(groups, same_size_lists(required[None]), census.selected[groups])


def nonderivable_by_levels(partitions: Partitions, census: Census, request: Request) -> pa.Table:
    """Level-wise NDI, a pass per size and group, starting from the frequent pairs."""
    control, is_frequent = partitions.control, census.counts >= request.min_counts[census.groups]
    groups, items, counts = census.groups[is_frequent], census.items[is_frequent], census.counts[is_frequent]
    tables = shortest_rows(census.baskets, groups, items, counts)
    pairs = _mine(partitions, census, Request("frequent", request.min_counts, min_size=2, max_size=2))
    allowance = Allowance(request.max_rows, control.result_bytes)
    for group in np.unique(to_numpy(pairs["group"])):
        baskets, own = int(census.baskets[group]), np.flatnonzero(groups == group)
        own = own[np.argsort(items[own])]
        levels = Levels(baskets, items[own], counts[own].astype(np.int32), control, request.max_rule_depth)
        own_pairs = from_lists(take(pairs["itemset"], to_numpy(pairs["group"]) == group))[1].reshape(-1, 2)

        def count(itemsets: pa.Array, group: int = group) -> Array:
            return count_in_own_group(
                partitions, table_of(group=np.full(len(itemsets), group, np.int32), itemset=itemsets)
            )

        for itemsets, found, lower, upper in levelwise_ndi(levels, own_pairs, int(request.min_counts[group]), count):
            tables.append(with_bounds(itemset_table(np.full(len(found), group), itemsets, found), lower, upper))
            allowance.spend(len(found), tables[-1].nbytes)
    return pa.concat_tables(tables)
