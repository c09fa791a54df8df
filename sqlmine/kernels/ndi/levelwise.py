"""Grow a family of itemsets a size at a time, and deduce what its counts say about the next size.

Itemsets are numbered by size, then in ascending order, so the extensions of one itemset by a greater item, its
*children*, are neighbours. `links` is as in `data/family.py`. An itemset's *rule* is the bit mask of positions Y of an
empty cell (see `deduction.py`), or 0. That cell is empty for every superset too, which fixes its count in 2 ** |Y|
steps.
"""

from typing import NamedTuple

from sqlmine.kernels.ndi.deduction import LOWER, SHALLOW_LOWER, SHALLOW_UPPER, UPPER, Plan, deduce
from sqlmine.kernels.support.compiling import Ints, Longs, kernel, step
from sqlmine.kernels.support.machine import INT_LANES, View, highest_bit, ints_of, popcount, store, view, views


class Lattice(NamedTuple):
    offsets: Longs
    links: Ints
    last_items: Ints
    counts: Ints
    rules: Longs
    children: Ints  # the children of s are children[s] to children[s + 1]


class Deduced(NamedTuple):
    """By candidate."""

    lower: Ints
    upper: Ints
    shallow_lower: Ints
    shallow_upper: Ints
    counts: Ints  # given where known, else -1; those that the bounds fix are filled in
    rules: Longs


@step
def _child_with(lattice: Lattice, low: int, high: int, item: int) -> int:
    """Return the first of these siblings whose last item is not below `item`. It is usually the next one."""
    if low < high and lattice.last_items[low] >= item:
        return low
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if lattice.last_items[middle] < item else (low, middle)
    return low


@kernel
def extend_itemsets(given: Lattice, size: int, first: int, end: int, cursors: Longs, out: Ints) -> tuple[int, int]:
    """List the extensions of these itemsets whose subsets are all in the family, each as its `size + 1` links.

    Stops when `out` may be too short. Returns the next itemset, and the number of candidates."""
    lattice, found = views(given), 0
    for itemset in range(first, end):
        subsets = view(lattice.links, lattice.offsets[itemset])
        siblings_end = lattice.children[subsets[size - 1] + 1]
        if (found + siblings_end - itemset) * (size + 1) > len(out):
            return itemset, found
        for at in range(size - 1 if itemset + 1 < siblings_end else 0):
            cursors[at] = lattice.children[subsets[at]]
        for sibling in range(itemset + 1, siblings_end):
            item, links, at = int(lattice.last_items[sibling]), view(out, found * (size + 1)), 0
            while at < size - 1:
                high = int(lattice.children[subsets[at] + 1])
                links[at] = cursors[at] = _child_with(lattice, cursors[at], high, item)
                if cursors[at] == high or lattice.last_items[cursors[at]] != item:
                    break
                cursors[at] += 1
                at += 1
            links[size - 1], links[size] = sibling, itemset
            found += at == size - 1
    return end, found


@step
def _inherited_rule(lattice: Lattice, links: View, size: int) -> int:
    """The shortest rule of an immediate subset, in the candidate's positions."""
    best = 0
    for at in range(size):
        rule = lattice.rules[links[at]]
        if rule and (not best or popcount(rule) < popcount(best)):
            best = (rule >> at << at + 1) | (rule & ((1 << at) - 1))
    return best


@step
def _count_by_rule(lattice: Lattice, links: View, rule: int, subsets: View) -> int:
    """Inclusion-exclusion over the non-empty parts of Y. Positions leave from the top, so lower ones stay put."""
    count = listed = 0
    while rule:
        position = highest_bit(rule)
        rule ^= 1 << position
        for at in range(listed):
            subsets[listed + 1 + at] = lattice.links[lattice.offsets[subsets[at]] + position]
        subsets[listed], listed = links[position], 2 * listed + 1
    for at in range(listed):
        count += lattice.counts[subsets[at]] if popcount(at + 1) & 1 else -lattice.counts[subsets[at]]
    return count


@step
def _fill_lane(lattice: Lattice, plan: Plan, links: View, size: int, subsets: View, lane: View) -> None:
    for row in range(1, plan.rows[size]):
        rest, position = plan.rest[row], plan.lowest[row]
        subsets[row] = lattice.links[lattice.offsets[subsets[rest]] + position] if rest else links[position]
        lane[row * INT_LANES] = lattice.counts[subsets[row]]


@step
def _tight_rule(plan: Plan, size: int, lane: View, count: int) -> int:
    """The shortest Y whose cell is empty at this count."""
    best = 0
    for row in range(1, plan.rows[size]):
        is_empty = lane[row * INT_LANES] == (count if plan.depths[row] & 1 else -count)
        best = row if is_empty and (not best or plan.depths[row] < plan.depths[best]) else best
    rule = 0
    while best:
        rule, best = rule | 1 << plan.lowest[best], int(plan.rest[best])
    return rule


@kernel
def apply_rules(given: Lattice, size: int, links: Ints, subsets: Ints, counts: Ints, rules: Longs) -> None:
    """Give each candidate that inherits a rule its count and a rule; the others get rule 0."""
    lattice = views(given)
    for candidate in range(len(counts)):
        own = view(links, candidate * size)
        rules[candidate] = _inherited_rule(lattice, own, size)
        counts[candidate] = count = _count_by_rule(lattice, own, rules[candidate], view(subsets, 0))
        for at in range(size if rules[candidate] & (rules[candidate] - 1) else 0):
            rules[candidate] = 1 << at if lattice.counts[own[at]] == count else rules[candidate]


@kernel
def deduce_bounds(
    given: Lattice, given_plan: Plan, size: int, baskets: int, links: Ints, scratch: Ints, out: Deduced
) -> None:
    """`scratch` holds a table, the four rows of bounds, and an itemset number for each row of the table."""
    lattice, plan, candidates = views(given), views(given_plan), len(out.lower)
    table, bounds = view(scratch, 0), view(scratch, plan.rows[size] * INT_LANES)
    for first in range(0, candidates, INT_LANES):
        store(table, 0, ints_of(0))
        for at in range(first, min(first + INT_LANES, candidates)):
            _fill_lane(
                lattice, plan, view(links, at * size), size, view(bounds, 4 * INT_LANES), view(table, at - first)
            )
        deduce(plan, size, baskets, table, bounds)
        for at in range(first, min(first + INT_LANES, candidates)):
            lane, cells = view(bounds, at - first), view(table, at - first)
            out.lower[at], out.upper[at] = lane[LOWER], lane[UPPER]
            out.shallow_lower[at], out.shallow_upper[at] = lane[SHALLOW_LOWER], lane[SHALLOW_UPPER]
            count = out.counts[at] = lane[LOWER] if lane[LOWER] == lane[UPPER] else out.counts[at]
            out.rules[at] = (
                _tight_rule(plan, size, cells, int(count)) if count == lane[LOWER] or count == lane[UPPER] else 0
            )
