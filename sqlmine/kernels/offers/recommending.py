"""Offers by the sum of their rules' scores, and the commonest items to fill up with.

An *offer* is one item of one rule's consequent. The kernels write `packed(offer, basket)`, each basket's best first.
"""

from typing import NamedTuple

from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import View, view, views
from sqlmine.kernels.support.ranking import move_best_first

_FUEL = 1 << 22  # offers to look at before returning to Python


class ScoredOffers(NamedTuple):
    """The offers, filed under their distinct antecedents, and those under one of their items, the *key*."""

    filed: Longs  # the antecedents, by key
    keyed: Longs  # filed[keyed[i + 1] : keyed[i + 2]] have the key i; before them all is the empty one, if any
    offsets: Longs  # antecedent a is members[offsets[a] : offsets[a + 1]]
    members: Ints
    firsts: Longs  # and makes the offers firsts[a] to firsts[a + 1]
    items: Ints  # by offer
    scores: Longs  # by offer, in fixed point, so that a sum does not depend on the order of its terms
    numbers: Ints  # by offer: its number in the result, which is lower for a better offer


class Tally(NamedTuple):
    """One thread's scratch. A stamp is a basket's number plus one, so nothing needs clearing between baskets."""

    held_by: Ints  # by item: the stamp of the last basket that held it
    offered_to: Ints  # by item: the stamp of the last basket that was offered it
    places: Ints  # by item: where it is among that basket's candidates
    best: Ints  # by item: the number of its best offer to that basket
    candidates: Ints  # items
    sums: Longs  # parallel to the candidates


@step
def _holds(offers: ScoredOffers, held_by: View, stamp: int, antecedent: int) -> bool:
    at, end = offers.offsets[antecedent], offers.offsets[antecedent + 1]
    while at < end and held_by[offers.members[at]] == stamp:
        at += 1
    return at == end


@step
def _add_offers(offers: ScoredOffers, tally: Tally, stamp: int, antecedent: int, candidates: int) -> int:
    """Add the antecedent's offers of items that the basket lacks. Return how many candidates there then are."""
    for offer in range(offers.firsts[antecedent], offers.firsts[antecedent + 1]):
        item, number = offers.items[offer], offers.numbers[offer]
        if tally.held_by[item] == stamp:
            continue
        if tally.offered_to[item] != stamp:
            tally.offered_to[item], tally.places[item], tally.best[item] = stamp, candidates, number
            tally.candidates[candidates], tally.sums[candidates] = item, 0
            candidates += 1
        tally.sums[tally.places[item]] += offers.scores[offer]
        tally.best[item] = min(tally.best[item], number)
    return candidates


@kernel
def offer_by_score(
    given: ScoredOffers, scratch: Tally, top: int, offsets: LongsIn, items: IntsIn, first: int, end: int, out: Longs
) -> tuple[int, int]:
    """Serve baskets from `first` for a few milliseconds. Return the next basket, and how many offers were written."""
    offers, tally, written, fuel = views(given), views(scratch), 0, _FUEL
    while first < end and fuel > 0:
        own, size, stamp, candidates = view(items, offsets[first]), offsets[first + 1] - offsets[first], first + 1, 0
        for at in range(size):
            tally.held_by[own[at]] = stamp
        for at in range(size + 1):
            key = own[at] + 1 if at < size else 0
            for place in range(offers.keyed[key], offers.keyed[key + 1]):
                antecedent = offers.filed[place]
                if _holds(offers, tally.held_by, stamp, antecedent):
                    candidates = _add_offers(offers, tally, stamp, antecedent, candidates)
                fuel -= offers.firsts[antecedent + 1] - offers.firsts[antecedent]
        for at in range(move_best_first(tally.sums, tally.candidates, candidates, top)):
            out[written] = packed(tally.best[tally.candidates[at]], first)
            written += 1
        first += 1
    return first, written


@kernel
def fill_offers(
    made: LongsIn,
    commonest: IntsIn,
    first_filler: int,
    top: int,
    offsets: LongsIn,
    items: IntsIn,
    first: int,
    end: int,
    taken_by: Ints,
    out: Longs,
) -> int:
    """Top these baskets up to `top` offers each, and return how many that took.

    `made` is `packed(basket, item)` for their offers so far, ascending. `commonest[i]` is the item of the offer
    `first_filler + i`. `taken_by` has, by item, the stamp of the last basket that held it or was offered it."""
    written = next_made = 0
    for basket in range(first, end):
        stamp, wanted, place = basket + 1, top, 0
        for at in range(offsets[basket], offsets[basket + 1]):
            taken_by[items[at]] = stamp
        while next_made < len(made) and high_half(made[next_made]) == basket:
            taken_by[low_half(made[next_made])] = stamp
            next_made, wanted = next_made + 1, wanted - 1
        while wanted > 0 and place < len(commonest):
            if taken_by[commonest[place]] != stamp:
                out[written] = packed(first_filler + place, basket)
                written, wanted = written + 1, wanted - 1
            place += 1
    return written
