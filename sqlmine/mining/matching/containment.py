"""Count given itemsets in baskets, list the baskets that hold them, and recommend by rules."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from sqlmine.kernels.matching.containment import BLOCK, Patterns, count_patterns, match_patterns, recommend_items
from sqlmine.kernels.support.machine import WORD_LANES
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.family import chunks
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.itemsets import places_in_groups, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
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
from sqlmine.mining.runtime.control import Allowance, Control, check_rows

_BLOCK_STEPS = 1 << 24  # blocks times patterns between looks at the stop flag


def _patterns(itemsets: pa.Array, n_items: int, also: Array | None = None, keys: Array | None = None) -> Patterns:
    """Number the items that the itemsets, or `also`, use. `keys`, ascending, is an item of each itemset."""
    offsets, items = from_lists(itemsets)
    is_used = np.zeros(n_items, bool)
    is_used[items] = is_used[items if also is None else also] = True
    slot_of, slots = np.cumsum(is_used, dtype=np.int32) * is_used, int(is_used.sum()) + 1
    keyed = starts_of(np.bincount(slot_of[keys if keys is not None else items[:0]], minlength=slots))
    return _with_scratch(Patterns(slot_of, offsets.copy(), slot_of[items], keyed, keyed, slot_of, slot_of))


def _with_scratch(patterns: Patterns) -> Patterns:
    slots = len(patterns.keyed) - 1
    covers = allocate(WORD_LANES * slots, np.int64)
    covers[:] = 0
    return patterns._replace(covers=covers, present=np.empty(slots + 1, np.int32), is_present=np.zeros(slots, np.int32))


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


def _count(baskets: Baskets, itemsets: pa.Array, control: Control) -> Array:
    """Return a count for each group and itemset. Threads share out the itemsets."""
    counts = np.zeros((baskets.n_groups, len(itemsets)), np.int32)
    counts[:, sizes_of(itemsets) == 0] = np.diff(baskets.groups)[:, None]
    numbers, keys = _keyed_by_rarest(itemsets, baskets)
    block_groups = owners(starts_of(-(-np.diff(baskets.groups) // BLOCK)))
    blocks = np.append(baskets.groups[block_groups] + BLOCK * places_in_groups(block_groups), len(baskets))

    def count_share(share: slice) -> None:
        own = numbers[share]
        patterns = _patterns(take(itemsets, own), baskets.n_items, keys=keys[share])
        found, rows = np.zeros(baskets.n_groups * len(own), np.int32), block_groups.astype(np.int64) * len(own)
        for first, end in chunks(len(rows), min(_BLOCK_STEPS // len(own) + 1, 4096)):
            control.check()
            count_patterns(patterns, baskets.offsets, baskets.items, blocks[first : end + 1], rows[first:end], found)
        counts[:, own] = found.reshape(baskets.n_groups, -1)

    threads = min(control.threads, len(numbers) // 1000 + 1)
    for _ in control.map(count_share, [slice(at, None, threads) for at in range(min(threads, len(numbers)))]):
        pass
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
    return np.where(np.diff(offsets) == 0, np.diff(baskets.groups)[groups], counts)


def count_in_own_group(partitions: Partitions, table: pa.Table) -> Array:
    """Count each row's itemset in the row's group."""
    arguments = whole(table["itemset"]), to_numpy(table["group"]), partitions.task_control()
    return sum(partitions.map("counting itemsets", _count_in_own_group, *arguments))  # type: ignore[return-value]


def _by_block_range(
    baskets: Baskets, patterns: Patterns, control: Control, scan: Callable[..., Iterator[Array]], rows: int
) -> Array:
    """Run `scan` over all baskets, and put each basket's group in place of its number in the keys that it yields."""
    allowance, groups = Allowance(rows, 2**62), owners(baskets.groups)

    def scan_range(bounds: tuple[int, int]) -> Array:
        found = []
        for keys in scan(_with_scratch(patterns), *bounds):
            control.check()
            allowance.spend(len(keys), 0)
            high, numbers = unpair(keys)
            found.append(pair(high, groups[numbers]))
        return np.concatenate(found)

    step = BLOCK * min(max(len(baskets) // (8 * BLOCK * control.threads), 1), _BLOCK_STEPS // len(patterns.offsets) + 1)
    return np.concatenate([np.empty(0, np.int64), *control.map(scan_range, chunks(len(baskets), step))])


def _match(baskets: Baskets, itemsets: pa.Array, control: Control, rows: int) -> Array:
    numbers, keys = _keyed_by_rarest(itemsets, baskets)

    def scan(patterns: Patterns, first: int, end: int) -> Iterator[Array]:
        out = np.empty(1 << 18, np.int64)
        while first < end:
            reached, matches = match_patterns(patterns, baskets.offsets, baskets.items, first, end, out)
            yield out[:matches]
            if reached == first:
                check_rows(len(out) - BLOCK, rows)
                out = np.empty(4 * len(out), np.int64)
            first = reached

    patterns = _patterns(take(itemsets, numbers), baskets.n_items, keys=keys)
    matched, groups = unpair(_by_block_range(baskets, patterns, control, scan, rows))
    everywhere = pair(np.flatnonzero(sizes_of(itemsets) == 0)[:, None], owners(baskets.groups))
    return np.append(pair(numbers[matched], groups), everywhere)


def _recommend(baskets: Baskets, antecedents: pa.Array, items: Array, top: int, control: Control, rows: int) -> Array:
    def scan(patterns: Patterns, first: int, end: int) -> Iterator[Array]:
        taken = np.empty(len(patterns.covers) + WORD_LANES + BLOCK, np.int64)
        out = np.empty(BLOCK * min(top, len(patterns.keyed)), np.int64)
        for start in range(first, end, BLOCK):
            block = baskets.offsets, baskets.items, start, min(start + BLOCK, end)
            yield out[: recommend_items(patterns, consequents, top, *block, taken, out)]

    patterns = _patterns(antecedents, baskets.n_items, also=items)
    consequents = patterns.slot_of[items]
    return _by_block_range(baskets, patterns, control, scan, rows)


def _gathered(
    partitions: Partitions, stage: str, allowance: Allowance, task: Callable[..., Array], *arguments: object
) -> Array:
    found = []
    for keys in partitions.map(stage, task, *arguments, partitions.task_control(), allowance.rows):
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
