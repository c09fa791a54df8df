"""Count the baskets that each antecedent shares with every other item, and choose its best partners.

An *entry* is one item in one group. Baskets hold entries in place of items, so all groups can be counted as one.
"""

from math import inf
from typing import NamedTuple

from sqlmine.kernels.support.bits import packed
from sqlmine.kernels.support.compiling import Doubles, Ints, IntsIn, Longs, kernel, step
from sqlmine.kernels.support.machine import View, prefetch, view, views
from sqlmine.kernels.support.ranking import move_best_first

_FUEL = 1 << 21  # rows to read before returning to Python
_AHEAD = 4
_SPARE_CANDIDATES = 32


class Index(NamedTuple):
    offsets: Longs  # basket b is entries[offsets[b] : offsets[b + 1]], and stands for weights[b] equal ones
    entries: Ints
    weights: Ints
    starts: Longs  # the baskets that hold entry e are holders[starts[e] : starts[e + 1]]; none has weight 0
    holders: Ints


class Pairs(NamedTuple):
    """For some antecedents: the entries that share a basket with each, itself included."""

    offsets: Longs  # those of the i-th antecedent are from offsets[i] to offsets[i + 1]
    partners: Ints
    counts: Ints  # the baskets that they share


class Scoring(NamedTuple):
    """All by entry."""

    counts: Longs  # the baskets that hold it
    discounts: Doubles  # what is taken off its count as a partner, for each row that keeps the antecedent company
    scales: Doubles  # what its score as a partner is multiplied by
    is_partner: Ints  # whether the options let it be one


class Chosen(NamedTuple):
    """Each antecedent's best partners, end to end. Behind them wait the candidates of the antecedent at hand."""

    sizes: Longs  # by antecedent
    partners: Longs  # packed(entry, count)
    scores: Doubles


@step
def _count_partners(index: Index, antecedent: int, tallies: View, partners: View) -> tuple[int, int]:
    """Tally the entries of the antecedent's baskets, and list the distinct ones. Return their number, and the rows."""
    found, rows, end = 0, 0, index.starts[antecedent + 1]
    for holder in range(index.starts[antecedent], end):
        prefetch(index.entries, index.offsets[index.holders[min(holder + _AHEAD, end - 1)]])
        basket = index.holders[holder]
        start, stop, weight = index.offsets[basket], index.offsets[basket + 1], index.weights[basket]
        for at in range(start, stop):
            entry = index.entries[at]
            partners[found] = entry
            found += tallies[entry] == 0
            tallies[entry] += weight
        rows += stop - start
    return found, rows


@kernel
def count_pairs(given: Index, antecedents: IntsIn, scratch: Ints, out: Pairs) -> int:
    """Write the pairs of the first few antecedents, and return how many those are.

    `scratch` is 0 for each entry, before and after. `out` has room for more pairs than there are entries."""
    index, pairs, tallies = views(given), views(out), view(scratch, 0)
    done, written, fuel = 0, 0, _FUEL
    pairs.offsets[0] = 0
    while done < len(antecedents) and written + len(scratch) < len(out.partners) and fuel > 0:
        found, rows = _count_partners(index, antecedents[done], tallies, view(pairs.partners, written))
        for at in range(written, written + found):
            pairs.counts[at], tallies[pairs.partners[at]] = tallies[pairs.partners[at]], 0
        done, written, fuel = done + 1, written + found, fuel - rows
        pairs.offsets[done] = written
    return done


@step
def _choose(
    scoring: Scoring, pairs: Pairs, number: int, antecedent: int, min_count: int, top: int, out: Chosen, first: int
) -> int:
    """Put the best partners of one antecedent at `first`, and return how many they are.

    Candidates are cut down to the best some at a time, which raises the floor that later ones must reach."""
    partners, scores = view(out.partners, first), view(out.scores, first)
    at, end, company = pairs.offsets[number], pairs.offsets[number + 1], -scoring.counts[antecedent]
    for pair in range(at, end):
        company += pairs.counts[pair]
    kept, floor, per_basket = 0, -inf, 1 / scoring.counts[antecedent]
    while at < end:
        while at < end and kept < 2 * top + _SPARE_CANDIDATES:
            partner, count = pairs.partners[at], pairs.counts[at]
            excess = count - company * scoring.discounts[partner]
            score = excess * abs(excess) * scoring.scales[partner] * per_basket
            if score >= floor and count >= min_count and partner != antecedent and scoring.is_partner[partner]:
                partners[kept], scores[kept] = packed(partner, count), score
                kept += 1
            at += 1
        kept = move_best_first(scores, partners, kept, top)
        if kept == top:
            floor = scores[top - 1]
    return kept


@kernel
def choose_partners(given: Scoring, counted: Pairs, antecedents: IntsIn, min_count: int, top: int, out: Chosen) -> int:
    """Return how many partners were chosen in all. `out` has room for all the pairs."""
    scoring, pairs, chosen, written = views(given), views(counted), views(out), 0
    for number in range(len(antecedents)):
        chosen.sizes[number] = _choose(scoring, pairs, number, antecedents[number], min_count, top, chosen, written)
        written += chosen.sizes[number]
    return written
