"""Which baskets hold which patterns: for counting, for listing the baskets, and for recommending.

Baskets are taken 512 at a time. Each item that some pattern uses has a *slot* from 1 up, and one vector of `covers`
for the block; slot 0 takes the other items. A pattern's baskets are the AND of its slots' vectors.
"""

from typing import NamedTuple

from sqlmine.kernels.support.bits import low_bits, low_half, without_lowest_bit
from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import (
    WORD_LANES,
    View,
    any_set,
    load,
    lowest_bit,
    popcount,
    prefetch,
    store,
    total,
    view,
    views,
    words_of,
)

BLOCK = 64 * WORD_LANES
ALL_KEYS = -1
_AHEAD = 6


class Patterns(NamedTuple):
    slot_of: Ints  # by item
    offsets: Longs  # pattern p is slots[offsets[p] : offsets[p + 1]]
    slots: Ints
    keyed: Longs  # patterns keyed[s] to keyed[s + 1] have s as their rarest slot, so blocks without s skip them


class Block(NamedTuple):
    """One thread's scratch."""

    covers: Longs  # a vector for each slot; 0 between blocks
    present: Ints  # the slots that the block has
    is_present: Ints  # by slot; 0 between blocks
    lanes: Longs  # one vector, to read its words


@step
def _add_basket(patterns: Patterns, block: Block, items: View, size: int, place: int, present: int) -> int:
    """Set bit `place` in the covers of these items. Return how many slots are then present."""
    word, bit = view(block.covers, place >> 6), 1 << (place & 63)
    for at in range(size):
        slot = patterns.slot_of[items[at]]
        word[slot * WORD_LANES] |= bit
        block.present[present] = slot
        present += 1 - block.is_present[slot]
        block.is_present[slot] = 1
    return present


@step
def _load_block(patterns: Patterns, block: Block, offsets: View, items: View, first: int, end: int) -> int:
    """Set the covers for these baskets, and return how many slots are present."""
    present = 0
    for basket in range(first, end):
        own, size = view(items, offsets[basket]), offsets[basket + 1] - offsets[basket]
        present = _add_basket(patterns, block, own, size, basket - first, present)
    return present


@step
def _clear_block(block: Block, present: int) -> None:
    for at in range(present):
        store(block.covers, block.present[at] * WORD_LANES, words_of(0))
        block.is_present[block.present[at]] = 0


@step
def _holding(patterns: Patterns, block: Block, pattern: int) -> View:
    baskets, at, end = words_of(-1), patterns.offsets[pattern], patterns.offsets[pattern + 1]
    while at < end:
        baskets, at = baskets & load(block.covers, patterns.slots[at] * WORD_LANES), at + 1
    return baskets


class Blocks(NamedTuple):
    """Block b is the baskets `members[starts[b] : starts[b + 1]]`, and each of them counts `weights[b]` times."""

    members: Longs
    starts: Longs
    weights: Longs
    keys: Longs  # the one slot whose patterns the block is for, or ALL_KEYS
    rows: Longs  # where the counts of the block's group start


@step
def _count_keyed(patterns: Patterns, block: Block, key: int, weight: int, counts: View) -> None:
    for pattern in range(patterns.keyed[key], patterns.keyed[key + 1]):
        counts[pattern] += weight * total(popcount(_holding(patterns, block, pattern)))


@kernel
def count_patterns(
    given: Patterns, scratch: Block, offsets: LongsIn, items: IntsIn, dealt: Blocks, first: int, end: int, counts: Ints
) -> None:
    patterns, block, blocks, last = views(given), views(scratch), views(dealt), len(dealt.members) - 1
    for number in range(first, end):
        present, totals, start = 0, view(counts, blocks.rows[number]), blocks.starts[number]
        for at in range(start, blocks.starts[number + 1]):
            prefetch(items, offsets[blocks.members[min(at + _AHEAD, last)]])
            basket = blocks.members[at]
            own, size = view(items, offsets[basket]), offsets[basket + 1] - offsets[basket]
            present = _add_basket(patterns, block, own, size, at - start, present)
        if blocks.keys[number] == ALL_KEYS:
            for at in range(present):
                _count_keyed(patterns, block, int(block.present[at]), blocks.weights[number], totals)
        else:
            _count_keyed(patterns, block, blocks.keys[number], blocks.weights[number], totals)
        _clear_block(block, present)


@step
def _write_matches(block: Block, baskets: View, high: int, first: int, out: View) -> int:
    """Write `high << 32 | basket` for each set bit of the vector `baskets`, and say how many."""
    store(block.lanes, 0, baskets)
    written = 0
    for word in range(WORD_LANES):
        bits = block.lanes[word]
        while bits:
            out[written], bits = high << 32 | (first + 64 * word + lowest_bit(bits)), without_lowest_bit(bits)
            written += 1
    return written


@kernel
def match_patterns(
    given: Patterns, scratch: Block, offsets: LongsIn, items: IntsIn, first: int, end: int, out: Longs
) -> tuple[int, int]:
    """Write `pattern << 32 | basket` for as many whole blocks as fit. Return the next basket, and how many matches."""
    patterns, block, matches = views(given), views(scratch), 0
    while first < end:
        present = _load_block(patterns, block, view(offsets, 0), view(items, 0), first, min(first + BLOCK, end))
        written = matches
        for at in range(present):
            for pattern in range(patterns.keyed[block.present[at]], patterns.keyed[block.present[at] + 1]):
                baskets = _holding(patterns, block, pattern)
                if written + BLOCK > len(out):
                    _clear_block(block, present)
                    return first, matches
                if any_set(baskets):
                    written += _write_matches(block, baskets, pattern, first, view(out, written))
        _clear_block(block, present)
        first, matches = first + BLOCK, written
    return end, matches


class Offers(NamedTuple):
    """The rules, best first, and what one block's baskets have been offered so far."""

    consequents: Ints  # by rule: the slot that it offers
    by_key: Ints  # the rules, in the order that `Patterns.keyed` refers to. Slot 0 has those with no antecedent
    is_due: Longs  # a bit for each rule whose key the block has; 0 between blocks
    taken: Longs  # a vector for each slot: the baskets that have its item, or an offer of it
    is_open: Longs  # one vector: the baskets that want more offers
    tallies: Longs  # by basket


@step
def _mark_due(patterns: Patterns, offers: Offers, key: int) -> None:
    for at in range(patterns.keyed[key], patterns.keyed[key + 1]):
        offers.is_due[offers.by_key[at] >> 6] |= 1 << (offers.by_key[at] & 63)


@step
def _offer(patterns: Patterns, block: Block, offers: Offers, rule: int, top: int, first: int, out: View) -> int:
    """Make the rule's offer to the open baskets that hold its antecedent and lack its item. Say how many."""
    has_item = view(offers.taken, offers.consequents[rule] * WORD_LANES)
    baskets = _holding(patterns, block, rule) & load(offers.is_open, 0) & ~load(has_item, 0)
    if not any_set(baskets):
        return 0
    store(has_item, 0, load(has_item, 0) | baskets)
    matches = _write_matches(block, baskets, rule, first, out)
    for at in range(matches):
        basket = low_half(out[at]) - first
        offers.tallies[basket] += 1
        if offers.tallies[basket] == top:
            offers.is_open[basket >> 6] ^= 1 << (basket & 63)
    return matches


@kernel
def recommend_items(
    given: Patterns,
    scratch: Block,
    rules: Offers,
    top: int,
    offsets: LongsIn,
    items: IntsIn,
    first: int,
    end: int,
    out: Longs,
) -> int:
    """Offer the rules, best first, to one block of baskets. Write `rule << 32 | basket` for each that is taken up.

    The patterns are the antecedents."""
    patterns, block, offers, written = views(given), views(scratch), views(rules), 0
    present = _load_block(patterns, block, view(offsets, 0), view(items, 0), first, end)
    for at in range(len(scratch.covers)):
        offers.taken[at] = block.covers[at]
    for word in range(WORD_LANES):
        offers.is_open[word] = low_bits(max(end - first - 64 * word, 0))
    for basket in range(end - first):
        offers.tallies[basket] = 0
    _mark_due(patterns, offers, 0)
    for at in range(present):
        _mark_due(patterns, offers, int(block.present[at]))
    for word in range(len(rules.is_due)):
        due, offers.is_due[word] = offers.is_due[word], 0
        while due and any_set(load(offers.is_open, 0)):
            written += _offer(patterns, block, offers, 64 * word + lowest_bit(due), top, first, view(out, written))
            due = without_lowest_bit(due)
    _clear_block(block, present)
    return written
