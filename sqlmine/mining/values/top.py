"""Find the best rows without a threshold.

A search raises its floor as its best rows improve, and that is usually enough. But below the answer the number of
itemsets can explode, and a search that starts there may wander for ever. So one that passes a budget is given up, and
floors then come down from above, in steps that shrink when an attempt costs too much and grow when it does not.
Each failure also turns the search round, since the best rows may be of popular items or of a few huge baskets.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.mining.runtime.arrays import Array, take, to_numpy
from sqlmine.mining.values.request import NEVER, OverBudget, Request

_FIRST_EFFORT = 400
_FIRST_STEP, _LONGEST_STEP, _SHORTEST_STEP = 1 / 2, 1 / 16, 0.999  # a floor, as a share of the one before


def _tried(attempt: Callable[[Request], pa.Table], request: Request, floors: Array, effort: int) -> pa.Table | None:
    try:
        return attempt(replace(request, floors=floors, effort=effort))
    except OverBudget:
        return None


def best_rows(attempt: Callable[[Request], pa.Table], request: Request, ceilings: Callable[[], Array]) -> pa.Table:
    """`attempt` gives each group's best rows among those that reach its floor. The groups come in any order."""
    effort, step = _FIRST_EFFORT, _FIRST_STEP
    if (rows := _tried(attempt, request, request.floors, effort)) is not None:
        return rows
    request = replace(request, is_longest_first=True)
    too_high, is_open, found = ceilings(), np.ones(len(request.floors), bool), []
    while is_open.any():
        floors = np.where(is_open, np.maximum((too_high * step).astype(np.int64), request.floors), NEVER)
        if (rows := _tried(attempt, request, floors, effort)) is None:
            effort, step = 2 * effort, min(step**0.5, _SHORTEST_STEP)
            request = replace(request, is_longest_first=not request.is_longest_first)
            continue
        groups = to_numpy(rows["group"])
        is_open &= (np.bincount(groups, minlength=len(floors)) < (request.top or 0)) & (floors > request.floors)
        found.append(take(rows, ~is_open[groups]))
        too_high, step = floors, max(step**1.25, _LONGEST_STEP)
    return pa.concat_tables(found)
