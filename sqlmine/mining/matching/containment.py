"""Count given itemsets in baskets, list the baskets that hold them, and recommend by rules."""

from collections.abc import Callable, Iterator
from copy import copy

import numpy as np
import pyarrow as pa

from sqlmine.kernels.matching.containment import (
    BLOCK,
    Block,
    Offers,
    Patterns,
    count_patterns,
    match_patterns,
    recommend_items,
)
from sqlmine.kernels.support.machine import WORD_LANES
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.itemsets import places_in_groups, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    chunks,
    from_lists,
    owners,
    pair,
    starts_of,
    take,
    to_arrow,
    to_lists,
    to_numpy,
    unpair,
    whole,
)
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance

_BLOCK_STEPS = 1 << 24  # blocks times patterns between looks at the stop flag
_MATCH_BYTES = 40  # the least that a row of the result takes


def _patterns(itemsets: pa.Array, n_items: int, also: Array | None = None, keys: Array | None = None) -> Patterns:
    """Number the items that the itemsets, or `also`, use. `keys`, ascending, is an item of each itemset."""
    offsets, items = from_lists(itemsets)
    is_used = np.zeros(n_items, bool)
    is_used[items] = is_used[items if also is None else also] = True
    slot_of, slots = np.cumsum(is_used, dtype=np.int32) * is_used, int(is_used.sum()) + 1
    keyed = starts_of(np.bincount(slot_of[keys if keys is not None else items[:0]], minlength=slots))
    return Patterns(slot_of, offsets.copy(), slot_of[items], keyed)


def _new_block(patterns: Patterns) -> Block:
    slots = len(patterns.keyed) - 1
    covers = allocate(WORD_LANES * slots, np.int64)
    covers[:] = 0
    return Block(covers, np.empty(slots + 1, np.int32), np.zeros(slots, np.int32), np.empty(WORD_LANES, np.int64))


def _keyed_by_rarest(itemsets: pa.Array, baskets: Baskets) -> tuple[Array, Array]:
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


def _blocks(baskets: Baskets) -> tuple[Array, Array, Array, Array]:
    """Deal the baskets into blocks of one group and one weight: a basket of weight 5 is in one of 1 and one of 4.

    Returns the baskets in that order, and each block's start (and the last one's end), group and weight."""
    bits = int(baskets.weights.max(initial=1)).bit_length()
    by_bit = [np.flatnonzero(baskets.weights >> bit & 1) for bit in range(bits)]
    members = np.concatenate(by_bit)
    run_starts = starts_of(np.concatenate([np.diff(np.searchsorted(own, baskets.groups)) for own in by_bit]))
    runs = owners(starts_of(-(-np.diff(run_starts) // BLOCK))).astype(np.int64)
    starts = np.append(run_starts[runs] + BLOCK * places_in_groups(runs), len(members))
    return members, starts, runs % baskets.n_groups, 1 << runs // baskets.n_groups


def _count(baskets: Baskets, itemsets: pa.Array, control: Control) -> Array:
    """Return a count for each group and itemset. Threads share out the itemsets."""
    counts = np.zeros((baskets.n_groups, len(itemsets)), np.int32)
    counts[:, sizes_of(itemsets) == 0] = baskets.weight_by_group()[:, None]
    (numbers, keys), (members, starts, groups, weights) = _keyed_by_rarest(itemsets, baskets), _blocks(baskets)

    def count_share(share: slice) -> None:
        own = numbers[share]
        patterns = _patterns(take(itemsets, own), baskets.n_items, keys=keys[share])
        found, rows, block = np.zeros(baskets.n_groups * len(own), np.int32), groups * len(own), _new_block(patterns)
        for first, end in chunks(len(rows), min(_BLOCK_STEPS // len(own) + 1, 4096)):
            control.check()
            blocks = members, starts[first : end + 1], weights[first:end], rows[first:end]
            count_patterns(patterns, block, baskets.offsets, baskets.items, *blocks, found)
        counts[:, own] = found.reshape(baskets.n_groups, -1)

    threads = min(control.threads, len(numbers) // 1000 + 1)
    control.each(count_share, [slice(at, None, threads) for at in range(min(threads, len(numbers)))])
    return counts


def count_in_every_group(partitions: Partitions, itemsets: pa.Array) -> Array:
    """Return a matrix of counts, with a row for each group."""
    return sum(partitions.map("counting itemsets", _count, itemsets, partitions.task_control()))  # type: ignore[return-value]


def _count_in_own_group(baskets: Baskets, itemsets: pa.Array, groups: Array, control: Control) -> Array:
    """Make each group's items different from every other's, after which the groups can be counted as one."""
    if baskets.n_groups == 1:
        return _count(baskets, itemsets, control)[0]
    offsets, items = from_lists(itemsets)
    seen, basket_groups = Interner(), owners(baskets.groups)
    own_items = seen.ids(to_arrow(pair(groups[owners(offsets)], items)))
    basket_items = seen.ids(to_arrow(pair(basket_groups[owners(baskets.offsets)], baskets.items)))
    together = Baskets(baskets.offsets, basket_items, baskets.weights, baskets.groups[[0, -1]], seen.count)
    counts = _count(together, to_lists(offsets, own_items), control)[0]
    return np.where(np.diff(offsets) == 0, baskets.weight_by_group()[groups], counts)


def count_in_own_group(partitions: Partitions, table: pa.Table) -> Array:
    """Count each row's itemset in the row's group."""
    arguments = whole(table["itemset"]), to_numpy(table["group"]), partitions.task_control()
    return sum(partitions.map("counting itemsets", _count_in_own_group, *arguments))  # type: ignore[return-value]


def _by_block_range(
    baskets: Baskets, patterns: Patterns, control: Control, scan: Callable[..., Iterator[Array]], allowance: Allowance
) -> Array:
    """Run `scan` over all baskets, and put each basket's group in place of its number in the keys that it yields."""
    groups = owners(baskets.groups)

    def scan_range(bounds: tuple[int, int]) -> Array:
        found = []
        for keys in scan(_new_block(patterns), *bounds):
            control.check()
            allowance.spend(len(keys), _MATCH_BYTES * len(keys))
            high, numbers = unpair(keys)
            found.append(pair(high, groups[numbers]))
        return np.concatenate(found)

    step = BLOCK * min(max(len(baskets) // (8 * BLOCK * control.threads), 1), _BLOCK_STEPS // len(patterns.offsets) + 1)
    return np.concatenate([np.empty(0, np.int64), *control.map(scan_range, chunks(len(baskets), step))])


def _match(baskets: Baskets, itemsets: pa.Array, control: Control, allowance: Allowance) -> Array:
    numbers, keys = _keyed_by_rarest(itemsets, baskets)
    patterns = _patterns(take(itemsets, numbers), baskets.n_items, keys=keys)

    def scan(block: Block, first: int, end: int) -> Iterator[Array]:
        out = np.empty(1 << 18, np.int64)
        while first < end:
            reached, matches = match_patterns(patterns, block, baskets.offsets, baskets.items, first, end, out)
            yield out[:matches]
            if reached == first:
                copy(allowance).spend(len(out) - BLOCK, _MATCH_BYTES * (len(out) - BLOCK))
                out = np.empty(4 * len(out), np.int64)
            first = reached

    matched, groups = unpair(_by_block_range(baskets, patterns, control, scan, copy(allowance)))
    everywhere = pair(np.flatnonzero(sizes_of(itemsets) == 0)[:, None], owners(baskets.groups))
    return np.append(pair(numbers[matched], groups), everywhere)


def _recommend(
    baskets: Baskets, antecedents: pa.Array, items: Array, top: int, control: Control, allowance: Allowance
) -> Array:
    patterns = _patterns(antecedents, baskets.n_items, also=items)
    consequents = patterns.slot_of[items]

    def scan(block: Block, first: int, end: int) -> Iterator[Array]:
        offers = Offers._make(np.empty(length, np.int64) for length in (len(block.covers), WORD_LANES, BLOCK))
        out = np.empty(BLOCK * min(top, len(patterns.keyed)), np.int64)
        for start in range(first, end, BLOCK):
            own = baskets.offsets, baskets.items, start, min(start + BLOCK, end)
            yield out[: recommend_items(patterns, block, consequents, top, *own, offers, out)]

    return _by_block_range(baskets, patterns, control, scan, copy(allowance))


def _gathered(
    partitions: Partitions, stage: str, allowance: Allowance, task: Callable[..., Array], *arguments: object
) -> Array:
    """Each task stops when it alone passes a copy of the allowance."""
    found = []
    for keys in partitions.map(stage, task, *arguments, partitions.task_control(), allowance):
        allowance.spend(len(keys), 0)
        found.append(keys)
    return np.concatenate(found)


def matches(partitions: Partitions, itemsets: pa.Array, allowance: Allowance) -> tuple[Array, Array]:
    """Pair each itemset with the baskets that hold it, in ascending order. Each basket must be a group of its own."""
    keys = _gathered(partitions, "matching baskets", allowance, _match, itemsets)
    keys.sort()
    return unpair(keys)


def recommendations(
    partitions: Partitions, antecedents: pa.Array, items: Array, top: int, allowance: Allowance
) -> tuple[Array, Array]:
    """Pair each basket, a group of its own, with the first `top` rules that offer it a new item, in ascending order."""
    rules, baskets = unpair(_gathered(partitions, "recommending", allowance, _recommend, antecedents, items, top))
    return unpair(np.sort(pair(baskets, rules)))
