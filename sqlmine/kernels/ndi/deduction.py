"""Deduction bounds on an itemset's count from the counts of its proper subsets (Calders and Goethals).

For each part Y of an itemset I, the number of baskets that hold I minus Y and nothing of Y is a *cell*. It is
at least 0, and by inclusion-exclusion it is count(I), with the sign of (-1) ** |Y|, plus a sum over subsets. So an even
Y bounds count(I) from below and an odd one from above; |Y| is the rule's depth.

A *table* has a row for each Y up to the depth limit, and a lane for each of 16 itemsets of one size. The *plan* numbers
the rows: each Y is a bit mask over the itemset's positions, and the masks ascend.
"""

from typing import NamedTuple

from sqlmine.kernels.support.compiling import Ints, step
from sqlmine.kernels.support.machine import INT_LANES, View, ints_of, load, maximum, minimum, store

# The rows that `deduce` writes to `bounds`. A count strictly inside the last two leaves supersets non-derivable.
LOWER, UPPER, SHALLOW_LOWER, SHALLOW_UPPER = range(0, 4 * INT_LANES, INT_LANES)


class Plan(NamedTuple):
    max_depth: int
    longest: int  # the plan covers itemsets up to this size
    rows: Ints  # by itemset size: the number of rows
    depths: Ints  # by row: |Y|
    lowest: Ints  # by row: the lowest position in Y
    rest: Ints  # by row: the row of Y without that position
    step_starts: Ints  # by itemset size: where its steps begin
    steps: Ints  # pairs of rows: the Moebius transform subtracts the second from the first


@step
def deduce(plan: Plan, size: int, baskets: int, table: View, bounds: View) -> None:
    """Turn a table of count(I minus Y), with 0 in row 0, into the cells for count(I) = 0, and write the bounds."""
    at, end = int(plan.step_starts[size]), plan.step_starts[size + 1]
    while at < end:
        target, source = plan.steps[at] * INT_LANES, plan.steps[at + 1] * INT_LANES
        store(table, target, load(table, target) - load(table, source))
        at += 2
    zero = lower = shallow_lower = ints_of(0)
    upper = shallow_upper = ints_of(baskets)
    if plan.max_depth < 2:  # the bound N is no rule of depth below 1 or 2, so meeting it proves nothing
        shallow_upper = ints_of(baskets + 1)
    for row in range(plan.rows[size]):
        cell, depth = load(table, row * INT_LANES), plan.depths[row]
        if depth & 1:
            upper = minimum(upper, cell)
            shallow_upper = minimum(shallow_upper, cell) if depth < plan.max_depth else shallow_upper
        else:
            lower = maximum(lower, zero - cell)
            shallow_lower = maximum(shallow_lower, zero - cell) if depth < plan.max_depth else shallow_lower
    store(bounds, LOWER, lower)
    store(bounds, UPPER, upper)
    store(bounds, SHALLOW_LOWER, shallow_lower)
    store(bounds, SHALLOW_UPPER, shallow_upper)
