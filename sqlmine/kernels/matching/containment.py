"""Which baskets hold which patterns: for counting, for listing the baskets, and for recommending.

Baskets are taken 512 at a time. Each item that some pattern uses has a *slot* from 1 up, and one vector of `covers`
for the block; slot 0 takes the other items. A pattern's baskets are the AND of its slots' vectors.
"""

from typing import NamedTuple

from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import (
    WORD_LANES,
    View,
    any_set,
    load,
    lowest_bit,
    popcount,
    store,
    total,
    view,
    views,
    words_of,
)

BLOCK = 64 * WORD_LANES


class Patterns(NamedTuple):
    slot_of: Ints  # by item
    offsets: Longs  # pattern p is slots[offsets[p] : offsets[p + 1]]
    slots: Ints
    keyed: Longs  # patterns keyed[s] to keyed[s + 1] have s as their rarest slot, so blocks without s skip them
    covers: Longs  # 0 between blocks
    present: Ints  # scratch: the slots that the block has
    is_present: Ints  # 0 between blocks


@step
def _load_block(patterns: Patterns, offsets: View, items: View, first: int, end: int) -> int:
    """Set the covers for these baskets, and return how many slots are present."""
    present = 0
    for basket in range(first, end):
        word, bit = view(patterns.covers, (basket - first) >> 6), 1 << ((basket - first) & 63)
        for at in range(offsets[basket], offsets[basket + 1]):
            slot = patterns.slot_of[items[at]]
            word[slot * WORD_LANES] |= bit
            patterns.present[present] = slot
            present += 1 - patterns.is_present[slot]
            patterns.is_present[slot] = 1
    return present


@step
def _clear_block(patterns: Patterns, present: int) -> None:
    for at in range(present):
        store(patterns.covers, patterns.present[at] * WORD_LANES, words_of(0))
        patterns.is_present[patterns.present[at]] = 0


@step
def _holding(patterns: Patterns, pattern: int) -> View:
    baskets, at, end = words_of(-1), patterns.offsets[pattern], patterns.offsets[pattern + 1]
    while at < end:
        baskets, at = baskets & load(patterns.covers, patterns.slots[at] * WORD_LANES), at + 1
    return baskets


@kernel
def count_patterns(
    given: Patterns, offsets: LongsIn, items: IntsIn, blocks: LongsIn, rows: LongsIn, counts: Ints
) -> None:
    """Block b is baskets `blocks[b]` to `blocks[b + 1]`, and adds to the counts from `counts[rows[b]]` on."""
    patterns = views(given)
    for block in range(len(rows)):
        present = _load_block(patterns, view(offsets, 0), view(items, 0), blocks[block], blocks[block + 1])
        totals = view(counts, rows[block])
        for at in range(present):
            for pattern in range(patterns.keyed[patterns.present[at]], patterns.keyed[patterns.present[at] + 1]):
                totals[pattern] += total(popcount(_holding(patterns, pattern)))
        _clear_block(patterns, present)


@step
def _write_matches(baskets: View, high: int, first: int, out: View) -> int:
    """Write `high << 32 | basket` for each set bit of the vector in `baskets`, and say how many."""
    written = 0
    for word in range(WORD_LANES):
        bits = baskets[word]
        while bits:
            out[written], bits = high << 32 | (first + 64 * word + lowest_bit(bits)), bits & (bits - 1)
            written += 1
    return written


@kernel
def match_patterns(
    given: Patterns, offsets: LongsIn, items: IntsIn, first: int, end: int, out: Longs
) -> tuple[int, int]:
    """Write `pattern << 32 | basket` for as many whole blocks as fit. Return the next basket, and how many matches."""
    patterns, matches = views(given), 0
    while first < end:
        present = _load_block(patterns, view(offsets, 0), view(items, 0), first, min(first + BLOCK, end))
        written = matches
        for at in range(present):
            for pattern in range(patterns.keyed[patterns.present[at]], patterns.keyed[patterns.present[at] + 1]):
                baskets = _holding(patterns, pattern)
                if written + BLOCK > len(out):
                    _clear_block(patterns, present)
                    return first, matches
                if any_set(baskets):
                    store(patterns.covers, 0, baskets)
                    written += _write_matches(patterns.covers, pattern, first, view(out, written))
        _clear_block(patterns, present)
        first, matches = first + BLOCK, written
    return end, matches


@kernel
def recommend_items(
    given: Patterns,
    consequents: IntsIn,
    top: int,
    offsets: LongsIn,
    items: IntsIn,
    first: int,
    end: int,
    taken: Longs,
    out: Longs,
) -> int:
    """Offer the rules, best first, to one block of baskets. Write `rule << 32 | basket` for each that is taken up.

    The patterns are the antecedents. `taken` is scratch: a vector per slot, one for open baskets, and their tallies."""
    patterns, written = views(given), 0
    present = _load_block(patterns, view(offsets, 0), view(items, 0), first, end)
    is_open, tallies = view(taken, len(given.covers)), view(taken, len(given.covers) + WORD_LANES)
    for at in range(len(given.covers)):
        taken[at] = patterns.covers[at]
    for word in range(WORD_LANES):
        is_open[word] = -1 if end - first >= 64 * (word + 1) else (1 << max(end - first - 64 * word, 0)) - 1
    for basket in range(end - first):
        tallies[basket] = 0
    for rule in range(len(consequents)):
        has_item = view(taken, consequents[rule] * WORD_LANES)
        baskets = _holding(patterns, rule) & load(is_open, 0) & ~load(has_item, 0)
        if any_set(baskets):
            store(has_item, 0, load(has_item, 0) | baskets)
            store(patterns.covers, 0, baskets)
            matches = _write_matches(patterns.covers, rule, first, view(out, written))
            for at in range(written, written + matches):
                basket = (out[at] & 0xFFFFFFFF) - first
                tallies[basket] += 1
                is_open[basket >> 6] ^= (tallies[basket] == top) << (basket & 63)
            written += matches
    store(patterns.covers, 0, words_of(0))
    _clear_block(patterns, present)
    return written
