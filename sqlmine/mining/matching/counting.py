"""Count given itemsets in baskets.

An itemset is looked for only in the blocks that hold its rarest item, its *key*. Blocks are runs of baskets or, for a
key that is rare and has many itemsets, just the baskets that hold it.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.kernels.matching.containment import ALL_KEYS, BLOCK, Blocks, Patterns, count_patterns
from sqlmine.mining.data.baskets import Baskets, grouped
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.itemsets import places_in_groups, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.containment import BLOCK_STEPS, keyed_by_rarest, new_block, patterns_of
from sqlmine.mining.runtime.arrays import (
    Array,
    chunks,
    from_lists,
    owners,
    pair,
    starts_of,
    take,
    to_arrow,
    to_lists,
    to_numpy,
    whole,
)
from sqlmine.mining.runtime.control import Control

_ROWS_PER_ITEMSET = 4  # holding an itemset against a block takes as long as entering this many rows in one
_LEAST_ITEMSETS_FOR_KEYS = 5000  # listing each key's baskets takes a pass of its own


@dataclass(frozen=True)
class _Plan:
    """Some of the itemsets, as the kernel wants them."""

    numbers: Array
    patterns: Patterns
    key_slots: Array | None  # by item: its slot if it has blocks of its own, else 0. None for runs of baskets


def _plans(baskets: Baskets, itemsets: pa.Array) -> list[_Plan]:
    """`baskets` may be a sample."""
    numbers, keys = keyed_by_rarest(itemsets, baskets)
    is_apart = np.zeros(baskets.n_items, bool)
    if baskets.n_groups == 1 and len(numbers) >= _LEAST_ITEMSETS_FOR_KEYS and len(baskets.items):
        lengths = np.diff(baskets.offsets).astype(float)
        holders = (np.bincount(baskets.items, minlength=baskets.n_items) + 1) * (BLOCK / len(baskets))  # in each block
        in_runs = _ROWS_PER_ITEMSET * np.bincount(keys, minlength=baskets.n_items) * -np.expm1(-holders)
        is_apart = (
            holders * (lengths @ lengths / len(baskets.items)) + in_runs / BLOCK * np.maximum(holders, 1) < in_runs
        )
    plans = []
    for own, has_keys in ((~is_apart[keys], False), (is_apart[keys], True)):
        if own.any():
            patterns = patterns_of(take(itemsets, numbers[own]), baskets.n_items, keys=keys[own])
            plans.append(_Plan(numbers[own], patterns, patterns.slot_of * is_apart if has_keys else None))
    return plans


def _dealt(members: Array, weights: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    """Deal the runs of baskets between `bounds` into blocks of one weight: a weight of 5 is in one of 1 and one of 4.

    Returns the baskets in that order, and each block's start (and the last one's end), weight and run."""
    bits, n_runs = int(weights.max(initial=1)).bit_length(), len(bounds) - 1
    if bits == 1 and weights.all():
        starts = bounds
    else:
        by_bit = [np.flatnonzero(weights[members] >> bit & 1) for bit in range(bits)]
        members = members[np.concatenate(by_bit)]
        starts = starts_of(np.concatenate([np.diff(np.searchsorted(own, bounds)) for own in by_bit]))
    runs = owners(starts_of(-(-np.diff(starts) // BLOCK))).astype(np.int64)
    block_starts = np.append(starts[runs] + BLOCK * places_in_groups(runs), len(members))
    return members, block_starts, 1 << runs // n_runs, runs % n_runs


def _blocks(baskets: Baskets, plan: _Plan) -> Blocks:
    if plan.key_slots is None:
        members, starts, weights, groups = _dealt(np.arange(len(baskets)), baskets.weights, baskets.groups)
        return Blocks(members, starts, weights, np.full(len(groups), ALL_KEYS), groups * len(plan.numbers))
    bounds, holders = grouped(plan.key_slots[baskets.items], owners(baskets.offsets), len(plan.patterns.keyed) - 1)
    members, starts, weights, keys = _dealt(
        holders[bounds[1] :].astype(np.int64), baskets.weights, bounds[1:] - bounds[1]
    )
    return Blocks(members, starts, weights, keys + 1, np.zeros(len(keys), np.int64))


def _count(baskets: Baskets, plans: list[_Plan], is_empty: Array, control: Control) -> Array:
    """Return a count for each group and itemset. Threads share out the blocks."""
    counts = baskets.weight_by_group().astype(np.int32)[:, None] * is_empty
    for plan in plans:
        blocks = _blocks(baskets, plan)
        step = min(BLOCK_STEPS // len(plan.numbers) + 1, 256) if plan.key_slots is None else 256
        ranges = chunks(len(blocks.keys), min(step, len(blocks.keys) // (4 * control.threads) + 8))

        def count_share(own: list[tuple[int, int]], plan: _Plan = plan, blocks: Blocks = blocks) -> Array:
            found, block = np.zeros(baskets.n_groups * len(plan.numbers), np.int32), new_block(plan.patterns)
            for first, end in own:
                control.check()
                count_patterns(plan.patterns, block, baskets.offsets, baskets.items, blocks, first, end, found)
            return found.reshape(baskets.n_groups, -1)

        threads = min(control.threads, len(ranges), max((1 << 26) // counts.size, 1))  # each has counts of its own
        counts[:, plan.numbers] = sum(control.map(count_share, [ranges[at::threads] for at in range(threads)]))
    return counts


def count_in_every_group(partitions: Partitions, itemsets: pa.Array) -> Array:
    """Return a matrix of counts, with a row for each group."""
    resident = partitions.resident
    plans = partitions.sample(_plans, itemsets)[0] if resident is None else _plans(resident, itemsets)
    arguments = plans, sizes_of(itemsets) == 0, partitions.task_control()
    return sum(partitions.map("counting itemsets", _count, *arguments))  # type: ignore[return-value]


def _count_in_own_group(baskets: Baskets, itemsets: pa.Array, groups: Array, control: Control) -> Array:
    """Make each group's items different from every other's, after which the groups can be counted as one."""
    offsets, items = from_lists(itemsets)
    seen, basket_groups = Interner(), owners(baskets.groups)
    own_items = seen.ids(to_arrow(pair(groups[owners(offsets)], items)))
    basket_items = seen.ids(to_arrow(pair(basket_groups[owners(baskets.offsets)], baskets.items)))
    together = Baskets(baskets.offsets, basket_items, baskets.weights, baskets.groups[[0, -1]], seen.count)
    counts = count_in_every_group(Partitions.holding(together, control), to_lists(offsets, own_items))[0]
    return np.where(np.diff(offsets) == 0, baskets.weight_by_group()[groups], counts)


def count_in_own_group(partitions: Partitions, table: pa.Table) -> Array:
    """Count each row's itemset in the row's group."""
    if partitions.n_groups == 1:
        return count_in_every_group(partitions, whole(table["itemset"]))[0]
    arguments = whole(table["itemset"]), to_numpy(table["group"]), partitions.task_control()
    return sum(partitions.map("counting itemsets", _count_in_own_group, *arguments))  # type: ignore[return-value]
