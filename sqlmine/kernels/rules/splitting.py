"""Split itemsets into rules, reading the counts of their sides from a family.

A rule is three itemset numbers: both sides together (the *whole*), the antecedent and the consequent. Items move from
antecedent to consequent from the last position down, so that the positions still to try stay where they are.

The family need not have every subset. One that a rule needs and the family lacks is noted as *wanted*; Python counts
those, and calls again.
"""

from typing import NamedTuple

from sqlmine.kernels.data.family import ABSENT, Members, find, hash_of, item_hash, items_of, itemset_hash, size_of
from sqlmine.kernels.support.compiling import Ints, Longs, kernel, step
from sqlmine.kernels.support.machine import View, view, views

MAY_PRECEDE, MAY_FOLLOW = 1, 2  # bits of an item's `sides`
RULES, WANTED = range(2)  # the places in `Output.lengths`


class Filters(NamedTuple):
    """The thresholds are a hair below the user's, which Python then applies exactly."""

    min_confidence: float
    min_lift: float
    max_consequent_size: int
    prune_redundant: bool
    sides: Ints  # by item
    baskets: Ints  # by group


class Paths(NamedTuple):
    """Scratch for two depth-first walks. Each array is one longer than the longest itemset."""

    antecedents: Ints  # by the number of items moved: the antecedent, and the position last tried
    moved: Ints
    consequent: Ints  # its items end at the whole's size
    smaller_wholes: Ints  # by the number of items dropped: the rule that is left, and the position last tried
    smaller_antecedents: Ints
    dropped: Ints


class Output(NamedTuple):
    lengths: Longs
    rules: Ints  # three numbers each
    wanted_offsets: Longs  # a list array
    wanted_items: Ints
    wanted_groups: Ints
    rule_room: int
    wanted_room: int  # for itemsets, and for their items


@step
def _want(out: Output, group: int, items: View, size: int, skipped: int) -> None:
    """Note the itemset without position `skipped`. If there is no room, it will be wanted again."""
    number = out.lengths[WANTED]
    end = out.wanted_offsets[number]
    if number < out.wanted_room and end + size <= out.wanted_room:
        for at in range(size):
            out.wanted_items[end] = items[at]
            end += at != skipped
        out.wanted_offsets[number + 1], out.wanted_groups[number], out.lengths[WANTED] = end, group, number + 1


@step
def _without(family: Members, itemset: int, position: int, out: Output) -> int:
    """Follow the link to an immediate subset, making it if need be. Returns ABSENT if the subset is wanted."""
    link = view(family.links, family.offsets[itemset] + position)
    if link[0] == ABSENT:
        items, size, group = items_of(family, itemset), size_of(family, itemset), int(family.groups[itemset])
        link[0] = find(family, hash_of(family, itemset) - item_hash(int(items[position])), group, items, size, position)
        if link[0] == ABSENT:
            _want(out, group, items, size, position)
    return int(link[0])


@step
def _position_of(item: int, items: View) -> int:
    at = 0
    while items[at] != item:
        at += 1
    return at


@step
def _may_be_redundant(family: Members, whole: int, antecedent: int, most: int, paths: Paths, out: Output) -> bool:
    """Is a rule with 1 to `most` fewer antecedent items at least as confident, or are its counts still wanted?"""
    count, antecedent_count, is_open = int(family.counts[whole]), int(family.counts[antecedent]), False
    wholes, antecedents, dropped = paths.smaller_wholes, paths.smaller_antecedents, paths.dropped
    depth, wholes[0], antecedents[0], dropped[0] = 0, whole, antecedent, size_of(family, antecedent)
    while depth >= 0:
        dropped[depth] = position = dropped[depth] - 1
        if position < 0 or depth == most:
            depth -= 1
            continue
        in_whole = _position_of(items_of(family, antecedent)[position], items_of(family, int(wholes[depth])))
        smaller_whole = _without(family, int(wholes[depth]), in_whole, out)
        smaller = _without(family, int(antecedents[depth]), position, out)
        if smaller_whole == ABSENT or smaller == ABSENT:
            is_open = True
        elif family.counts[smaller_whole] * antecedent_count >= count * family.counts[smaller]:
            return True
        else:
            depth += 1
            wholes[depth], antecedents[depth], dropped[depth] = smaller_whole, smaller, position
    return is_open


@step
def _is_kept(family: Members, whole: int, antecedent: int, paths: Paths, out: Output) -> bool:
    droppable = size_of(family, antecedent) - 1
    for most in (min(1, droppable), droppable):
        if _may_be_redundant(family, whole, antecedent, most, paths, out):
            return False
    return True


@step
def _first_that_must_move(items: View, size: int, sides: View) -> int:
    at = 0
    while at < size and sides[items[at]] & MAY_PRECEDE:
        at += 1
    return at


@step
def _split(family: Members, filters: Filters, whole: int, paths: Paths, out: Output) -> bool:
    """Write the rules of one itemset. Return False if they do not fit."""
    items, size, group = items_of(family, whole), size_of(family, whole), int(family.groups[whole])
    count, baskets = float(family.counts[whole]), float(filters.baskets[group])
    antecedents, moved, most = paths.antecedents, paths.moved, min(filters.max_consequent_size, size - 1)
    must_move = _first_that_must_move(items, size, filters.sides)
    depth, antecedents[0], moved[0] = 0, whole, size
    while depth >= 0:
        passed_over = moved[depth] < (moved[depth - 1] if depth else size)
        if depth == most or not moved[depth] or (passed_over and not filters.sides[items[moved[depth]]] & MAY_PRECEDE):
            depth -= 1
            continue
        moved[depth] = position = moved[depth] - 1
        if not filters.sides[items[position]] & MAY_FOLLOW:
            continue
        following, length = view(paths.consequent, size - depth - 1), depth + 1
        following[0] = items[position]
        consequent = find(family, itemset_hash(group, following, length), group, following, length, length)
        if consequent == ABSENT:
            _want(out, group, following, length, length)
            continue
        least_confidence = max(filters.min_confidence, filters.min_lift * family.counts[consequent] / baskets)
        if length == most and least_confidence > 1:
            continue
        antecedent = _without(family, int(antecedents[depth]), position, out)
        if antecedent == ABSENT or count < filters.min_confidence * family.counts[antecedent]:
            continue  # a larger consequent is no more confident
        depth += 1
        antecedents[depth], moved[depth] = antecedent, position
        if position > must_move or count < least_confidence * family.counts[antecedent]:
            continue
        if not filters.prune_redundant or _is_kept(family, whole, antecedent, paths, out):
            if out.lengths[RULES] == out.rule_room:
                return False
            rule = view(out.rules, 3 * out.lengths[RULES])
            rule[0], rule[1], rule[2] = whole, antecedent, consequent
            out.lengths[RULES] += 1
    return True


@kernel
def split_itemsets(family: Members, filters: Filters, wholes: Ints, paths: Paths, out: Output) -> int:
    """Write the rules of these itemsets until the output is full. Return how many itemsets are done."""
    for done in range(len(wholes)):
        rules = out.lengths[RULES]
        if not _split(views(family), views(filters), int(wholes[done]), views(paths), views(out)):
            out.lengths[RULES] = rules
            return done
    return len(wholes)
