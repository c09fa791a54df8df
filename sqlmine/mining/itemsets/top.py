"""Find a threshold for `top`, which comes without one.

A search raises its threshold as its best rows improve, but from a start of 1 it can wander among the subsets of one
long basket before it meets anything better. So the start comes down in steps, until each group has enough rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.runtime.arrays import Array, take, to_numpy
from sqlmine.mining.search.request import NEVER, Request


def has_enough(table: pa.Table, n_groups: int, top: int) -> Array:
    return np.bincount(to_numpy(table["group"]), minlength=n_groups) >= top


def lowering_thresholds(
    attempt: Callable[[Request], pa.Table], census: Census, request: Request, factor: float
) -> pa.Table:
    """Return rows that include each group's best."""
    tables: list[pa.Table] = []
    min_counts = np.zeros_like(request.min_counts)
    np.maximum.at(min_counts, census.groups, census.counts)
    while not tables or np.any(min_counts < NEVER):
        # Results explode at the lowest counts, so none of those is skipped.
        lower = np.maximum((min_counts * factor).astype(np.int64), np.minimum(min_counts - 1, 4))
        min_counts = np.where(min_counts == NEVER, NEVER, np.maximum(lower, request.min_counts))
        table = attempt(replace(request, min_counts=min_counts))
        is_done = has_enough(table, len(min_counts), request.top or 0) | (min_counts <= request.min_counts)
        tables.append(take(table, is_done[to_numpy(table["group"])]))
        min_counts = np.where(is_done, NEVER, min_counts)
    return pa.concat_tables(tables)


def with_floor(census: Census, request: Request) -> Request:
    """The best k frequent itemsets count no less than the k-th commonest item, if single items are allowed."""
    is_plain = (
        request.kind == "frequent" and request.min_size <= 1 and not request.containing and request.anchors is None
    )
    if not (request.top and is_plain):
        return request
    is_allowed = ~np.isin(census.items, request.excluding)
    groups, counts = census.groups[is_allowed], census.counts[is_allowed]
    order, items = np.lexsort((-counts, groups)), np.bincount(groups, minlength=len(census.baskets))
    floors, has_floor = request.min_counts.copy(), items >= request.top
    floors[has_floor] = counts[order[(np.cumsum(items) - items)[has_floor] + request.top - 1]]
    return replace(request, min_counts=np.maximum(floors, request.min_counts))
