"""Find a threshold for `top`, which comes without one.

A search raises its threshold as its best rows improve, but from a start of 1 it can wander among the subsets of one
long basket before it meets anything better. So the start comes down in steps, until each group has enough rows.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import sqrt

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import best_first, no_itemsets
from sqlmine.mining.itemsets.kind import Gather
from sqlmine.mining.runtime.arrays import Array, take, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance, Place, Producer, Sink, collect_best
from sqlmine.mining.runtime.signals import TooManyResults
from sqlmine.mining.search.request import NEVER, Request

Search = Callable[[Request, Gather], pa.Table]
# From each group's threshold to its best rows. If told that it may, it gives up on a flood by raising TooManyResults.
Attempt = Callable[[Array, bool], pa.Table]

_FLOOD_ROWS = 1 << 19
_CLOSE = 0.995  # thresholds with this ratio are not worth telling apart


def has_enough(table: pa.Table, n_groups: int, top: int) -> Array:
    return np.bincount(to_numpy(table["group"]), minlength=n_groups) >= top


def lowering_thresholds(attempt: Attempt, ceilings: Array, floors: Array, top: int, factor: float) -> pa.Table:
    """Return each group's best rows. Its threshold starts below its ceiling, and falls by `factor` to its floor.

    A step that floods is taken back, and from then on steps go half of the way to where it flooded."""
    tables: list[pa.Table] = []
    counts, flooded = ceilings, 0.0  # the last thresholds that gave too few rows, and the share of them that flooded
    while not tables or np.any(counts < NEVER):
        share = sqrt(flooded) if flooded else factor
        # Results explode at the lowest counts, so none of those is skipped.
        lower = np.maximum(np.minimum((counts * share).astype(np.int64), counts - 1), np.minimum(counts - 1, 4))
        lower = np.where(counts == NEVER, NEVER, np.maximum(lower, floors))
        is_last_resort = share > _CLOSE or np.all(lower >= counts - 1)
        try:
            table = attempt(lower, not is_last_resort)
        except TooManyResults:
            if is_last_resort:
                raise
            flooded = share
            continue
        is_done = has_enough(table, len(lower), top) | (lower <= floors)
        tables.append(take(table, is_done[to_numpy(table["group"])]))
        counts, flooded = np.where(is_done, NEVER, lower), flooded / share
    return pa.concat_tables(tables)


def best_itemsets(search: Search, census: Census, request: Request, control: Control, ranks_itself: bool) -> pa.Table:
    """With `ranks_itself`, the search knows `top`, raises its own threshold, and so cannot flood."""
    top = request.top or 0

    def keep_best(most_rows: int | None, produce: Producer) -> pa.Table:
        allowance = Allowance(most_rows, 2**62)

        def put(sink: Sink, place: Place, batch: pa.Table) -> None:
            allowance.spend(len(batch), 0)
            sink(place, batch)

        choose = partial(best_first, top=top)
        return collect_best(lambda sink: produce(partial(put, sink)), control, no_itemsets(), choose)

    def attempt(min_counts: Array, may_give_up: bool) -> pa.Table:
        is_trial = may_give_up and not ranks_itself
        step = replace(
            request, min_counts=min_counts, top=top * ranks_itself or None, max_results=None, is_trial=is_trial
        )
        most_rows = _FLOOD_ROWS + 8 * top * int(np.sum(min_counts < NEVER)) if is_trial else None
        with control.in_stage("lowering the threshold for top"):
            return search(step, partial(keep_best, most_rows))

    return lowering_thresholds(attempt, census.commonest(), request.min_counts, top, 1 / 3 if ranks_itself else 1 / 2)
