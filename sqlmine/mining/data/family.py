"""A table of distinct itemsets with an index, and links from each to its immediate subsets."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.family import (
    ABSENT,
    Family,
    copy_itemsets,
    enter_itemsets,
    find_itemsets,
    link_subsets,
    measure_itemsets,
)
from sqlmine.mining.data.itemsets import distinct, itemset_table
from sqlmine.mining.runtime.arrays import (
    Array,
    allocate,
    from_lists,
    owners,
    starts_of,
    table_length,
    table_of,
    to_lists,
    to_numpy,
)
from sqlmine.mining.runtime.control import Control, check_size

_CHUNK = 1 << 15


class RepeatedItemset(Exception):
    """A family has an itemset twice in one group."""


def chunks(length: int, step: int = _CHUNK) -> list[tuple[int, int]]:
    return [(first, min(first + step, length)) for first in range(0, length, step)]


def indexed(table: pa.Table, control: Control) -> Family:
    """Index a table of itemsets, leaving the links unset."""
    offsets, items = from_lists(table["itemset"])
    columns = (offsets, items, to_numpy(table["group"]), to_numpy(table["count"]))
    slots, hashes = table_length(len(table)), np.empty(_CHUNK, np.int64)
    check_size(8 * (slots + len(items)) + 16 * len(table), control.result_bytes)
    offsets, items, groups, counts = (np.require(column, requirements="W") for column in columns)
    family = Family(
        offsets, items, groups, counts, allocate(len(items), np.int32), np.zeros(slots, np.int64), slots - 1
    )
    for first, end in chunks(len(table)):
        control.check()
        if enter_itemsets(family, first, end, hashes):
            raise RepeatedItemset
    return family


def linked(table: pa.Table, control: Control) -> Family:
    family = indexed(table, control)
    for _ in control.map(lambda chunk: link_subsets(family, *chunk), chunks(len(table))):
        pass
    return family


def numbers_in(family: Family, itemsets: pa.Array, groups: Array | None = None) -> Array:
    """Return each itemset's number in the family, or ABSENT."""
    found = np.empty(len(itemsets), np.int32)
    find_itemsets(family, *from_lists(itemsets), np.zeros(len(itemsets), np.int32) if groups is None else groups, found)
    return found


def members(family: Family, numbers: Array) -> tuple[pa.Array, Array]:
    """Return the itemsets with these numbers, and their counts."""
    offsets, counts = np.empty(len(numbers) + 1, np.int64), np.empty(len(numbers), np.int32)
    measure_itemsets(family, numbers, offsets, counts)
    items = allocate(offsets[-1], np.int32)
    copy_itemsets(family, numbers, items)
    return to_lists(offsets, items), counts


def immediate_subsets(table: pa.Table, positions: Array | None = None) -> pa.Table:
    """For each value of the `itemset` column, or those at `positions`, give the group and the itemset without it."""
    offsets, items = from_lists(table["itemset"])
    positions = np.arange(len(items)) if positions is None else positions
    sources = owners(offsets)[positions]
    new_offsets = starts_of(np.diff(offsets)[sources] - 1)
    subset = owners(new_offsets)
    picks = np.arange(new_offsets[-1]) + (offsets[sources] - new_offsets[:-1])[subset]
    picks += picks >= positions[subset]
    return table_of(group=to_numpy(table["group"])[sources], itemset=to_lists(new_offsets, items[picks]))


def closed_downward(table: pa.Table, count: Callable[[pa.Table], Array], control: Control) -> Family:
    """Add every missing subset after the given itemsets, with the counts that `count` finds for them, and link all."""
    given, family = len(table), linked(table, control)
    while len(lacking := np.flatnonzero(family.links == ABSENT)):
        check_size(40 * len(lacking) * int(np.diff(family.offsets).max()), control.result_bytes)
        missing = distinct(immediate_subsets(table, lacking), "itemset")
        table = pa.concat_tables(
            [table, itemset_table(to_numpy(missing["group"]), missing["itemset"], np.zeros(len(missing)))]
        )
        family = linked(table, control)
    if len(table) > given:
        family.counts[given:] = count(table.slice(given))
    return family
