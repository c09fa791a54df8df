"""Association rules from a family of itemsets that has all its members' subsets.

A rule is three itemset numbers: both sides together, the antecedent and the consequent. Items move from antecedent to
consequent from the last position down, so that the positions still to try stay where they are.
"""

from typing import NamedTuple

from sqlmine.kernels.data.family import Family, find, itemset_hash
from sqlmine.kernels.support.compiling import Ints, kernel, step
from sqlmine.kernels.support.machine import View, popcount, view, views

MAY_PRECEDE, MAY_FOLLOW = 1, 2  # bits of an item's `sides`
STACK_LENGTH = 64  # no itemset is this long: the family would have 2 ** 64 members


class Filters(NamedTuple):
    """The thresholds are a hair below the user's, which Python then applies exactly."""

    min_confidence: float
    min_lift: float
    max_consequent_size: int
    prune_redundant: bool
    sides: Ints  # by item
    baskets: Ints  # by group


@step
def _without(family: Family, itemset: int, position: int) -> int:
    return int(family.links[family.offsets[itemset] + position])


@step
def _has_better_rule(
    family: Family, whole: int, antecedent: int, moved: int, size: int, most: int, stack: View
) -> bool:
    """Is a rule with 1 to `most` fewer antecedent items at least as confident? `moved` marks the consequent."""
    count, antecedent_count = int(family.counts[whole]), int(family.counts[antecedent])
    wholes, antecedents, positions = stack, view(stack, STACK_LENGTH), view(stack, 2 * STACK_LENGTH)
    depth, wholes[0], antecedents[0], positions[0] = 0, whole, antecedent, size
    while depth >= 0:
        positions[depth] = position = positions[depth] - 1
        if position < 0 or depth == most:
            depth -= 1
        elif not moved >> position & 1:
            smaller_whole = _without(family, int(wholes[depth]), position)
            smaller = _without(family, int(antecedents[depth]), position - popcount(moved & ((1 << position) - 1)))
            if family.counts[smaller_whole] * antecedent_count >= count * family.counts[smaller]:
                return True
            depth += 1
            wholes[depth], antecedents[depth], positions[depth] = smaller_whole, smaller, position
    return False


@step
def _is_redundant(family: Family, whole: int, antecedent: int, moved: int, size: int, stack: View) -> bool:
    droppable = size - popcount(moved) - 1
    for most in (min(1, droppable), droppable):  # dropping one item settles most rules
        if _has_better_rule(family, whole, antecedent, moved, size, most, stack):
            return True
    return False


@step
def _rules_of(family: Family, filters: Filters, whole: int, stack: View, out: View, room: int) -> int:
    """Write the rules of one itemset and say how many, or -1 if there are more than `room`."""
    start, group, count = family.offsets[whole], int(family.groups[whole]), float(family.counts[whole])
    items, size, must_move = view(family.items, start), family.offsets[whole + 1] - start, 0
    for at in range(size):
        must_move |= (not filters.sides[items[at]] & MAY_PRECEDE) << at
    antecedents, positions, consequent = stack, view(stack, STACK_LENGTH), view(stack, 2 * STACK_LENGTH)
    depth, moved, rules, antecedents[0], positions[0] = 0, 0, 0, whole, size
    while depth >= 0:
        moved &= -1 << positions[depth - 1] if depth else 0
        positions[depth] = position = positions[depth] - 1
        if position < 0 or depth == min(filters.max_consequent_size, size - 1) or (must_move & ~moved) >> position > 1:
            depth -= 1
            continue
        antecedent = _without(family, int(antecedents[depth]), position)
        confidence = count / family.counts[antecedent]
        if confidence < filters.min_confidence or not filters.sides[items[position]] & MAY_FOLLOW:
            continue  # a larger consequent is no more confident
        depth, moved = depth + 1, moved | 1 << position
        antecedents[depth], positions[depth], consequent[STACK_LENGTH - depth] = antecedent, position, items[position]
        following = view(consequent, STACK_LENGTH - depth)
        found = find(family, itemset_hash(group, following, depth), group, following, depth, depth)
        if must_move & ~moved or confidence * filters.baskets[group] < filters.min_lift * family.counts[found]:
            continue
        if filters.prune_redundant and _is_redundant(
            family, whole, antecedent, moved, size, view(stack, 3 * STACK_LENGTH)
        ):
            continue
        if rules == room:
            return -1
        out[3 * rules], out[3 * rules + 1], out[3 * rules + 2] = whole, antecedent, found
        rules += 1
    return rules


@kernel
def find_rules(family: Family, filters: Filters, wholes: Ints, stack: Ints, out: Ints) -> tuple[int, int]:
    """Write the rules of these itemsets until `out` is full. Return how many itemsets are done, and how many rules."""
    rules, room = 0, len(out) // 3
    for done in range(len(wholes)):
        found = _rules_of(
            views(family), views(filters), int(wholes[done]), view(stack, 0), view(out, 3 * rules), room - rules
        )
        if found < 0:
            return done, rules
        rules += found
    return len(wholes), rules
