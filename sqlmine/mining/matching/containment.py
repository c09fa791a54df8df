"""Ready given itemsets for the kernels, list the baskets that hold them, and recommend by rules."""

from collections.abc import Iterator
from copy import copy

import numpy as np
import pyarrow as pa

from sqlmine.kernels.matching.containment import (
    BLOCK,
    Block,
    Offers,
    Patterns,
    match_patterns,
    recommend_items,
)
from sqlmine.kernels.support.machine import WORD_LANES
from sqlmine.mining.data.baskets import Baskets, grouped
from sqlmine.mining.data.itemsets import sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.scanning import ROW_BYTES, Scan, gathered, scanned
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    from_lists,
    owners,
    pair,
    starts_of,
    take,
    unpair,
)
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance

BLOCK_STEPS = 1 << 24  # blocks times patterns between looks at the stop flag


def patterns_of(itemsets: pa.Array, n_items: int, also: Array | None = None, keys: Array | None = None) -> Patterns:
    """Number the items that the itemsets, or `also`, use. `keys`, ascending, is an item of each itemset."""
    offsets, items = from_lists(itemsets)
    is_used = np.zeros(n_items, bool)
    is_used[items] = is_used[items if also is None else also] = True
    slot_of, slots = np.cumsum(is_used, dtype=np.int32) * is_used, int(is_used.sum()) + 1
    keyed = starts_of(np.bincount(slot_of[keys if keys is not None else items[:0]], minlength=slots))
    return Patterns(slot_of, offsets.copy(), slot_of[items], keyed)


def new_block(patterns: Patterns) -> Block:
    slots = len(patterns.keyed) - 1
    covers = allocate(WORD_LANES * slots, np.int64)
    covers[:] = 0
    return Block(covers, np.empty(slots + 1, np.int32), np.zeros(slots, np.int32), np.empty(WORD_LANES, np.int64))


def keyed_by_rarest(itemsets: pa.Array, baskets: Baskets) -> tuple[Array, Array]:
    """Return the numbers of the non-empty itemsets in the order of their rarest items, and those items."""
    offsets, items = from_lists(itemsets)
    sample = baskets.items[:: len(baskets.items) // 1_000_000 + 1]
    rarity, filled = (
        pair(np.bincount(sample, minlength=baskets.n_items)[items], items),
        np.flatnonzero(np.diff(offsets)),
    )
    _, keys = unpair(np.minimum.reduceat(rarity, offsets[filled]))
    order = np.argsort(keys, kind="stable")
    return filled[order], keys[order]


def _match(baskets: Baskets, itemsets: pa.Array, control: Control, allowance: Allowance) -> Array:
    numbers, keys = keyed_by_rarest(itemsets, baskets)
    patterns = patterns_of(take(itemsets, numbers), baskets.n_items, keys=keys)

    def scan(first: int, end: int) -> Iterator[Array]:
        block, out = new_block(patterns), np.empty(1 << 18, np.int64)
        while first < end:
            reached, matches = match_patterns(patterns, block, baskets.offsets, baskets.items, first, end, out)
            yield out[:matches]
            if reached == first:
                copy(allowance).spend(len(out) - BLOCK, ROW_BYTES * (len(out) - BLOCK))
                out = np.empty(4 * len(out), np.int64)
            first = reached

    most_blocks = BLOCK_STEPS // len(patterns.offsets) + 1
    matched, groups = unpair(scanned(baskets, scan, most_blocks, control, copy(allowance)))
    everywhere = pair(np.flatnonzero(sizes_of(itemsets) == 0)[:, None], owners(baskets.groups))
    return np.append(pair(numbers[matched], groups), everywhere)


def matches(partitions: Partitions, itemsets: pa.Array, allowance: Allowance) -> tuple[Array, Array]:
    """Pair each itemset with the baskets that hold it, in ascending order. Each basket must be a group of its own."""
    keys = gathered(partitions, "matching baskets", allowance, _match, itemsets)
    keys.sort()
    return unpair(keys)


def first_offers(antecedents: pa.Array, items: Array, top: int, baskets: Baskets) -> Scan:
    """Pair each basket with the first `top` rules that offer it a new item."""
    patterns, (filled, keys) = (
        patterns_of(antecedents, baskets.n_items, also=items),
        keyed_by_rarest(antecedents, baskets),
    )
    key_slots = np.zeros(len(items), np.int32)
    key_slots[filled] = patterns.slot_of[keys]
    keyed, by_key = grouped(key_slots, np.arange(len(items), dtype=np.int32), len(patterns.keyed) - 1)
    patterns, consequents = patterns._replace(keyed=keyed), patterns.slot_of[items]

    def scan(first: int, end: int) -> Iterator[Array]:
        block = new_block(patterns)
        lengths = -(-len(items) // 64), len(block.covers), WORD_LANES, BLOCK
        offers = Offers._make([consequents, by_key, *(np.zeros(length, np.int64) for length in lengths)])
        out = np.empty(BLOCK * min(top, len(patterns.keyed)), np.int64)
        for start in range(first, end, BLOCK):
            own = baskets.offsets, baskets.items, start, min(start + BLOCK, end)
            yield out[: recommend_items(patterns, block, offers, top, *own, out)]

    return scan
