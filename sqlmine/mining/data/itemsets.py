"""Itemsets as Arrow tables with the columns `group`, `itemset` (ascending item codes) and `count`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.itemsets import pack_items, refine_ranks
from sqlmine.mining.runtime.arrays import (
    ITEMSET,
    Array,
    allocate,
    from_lists,
    owners,
    pair,
    starts_of,
    sums_between,
    table_of,
    take,
    to_arrow,
    to_lists,
    to_numpy,
    unpair,
    with_values,
)
from sqlmine.mining.runtime.control import return_free_memory

_MANY_ROWS = 1 << 18


def itemset_table(groups: Array, itemsets: pa.Array, counts: Array) -> pa.Table:
    return table_of(group=groups.astype(np.int32), itemset=itemsets, count=counts.astype(np.int32))


def no_itemsets() -> pa.Table:
    return itemset_table(np.empty(0), pa.nulls(0, ITEMSET), np.empty(0))


def concatenated(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(list(tables) or [no_itemsets()])


def same_size_lists(matrix: Array) -> pa.Array:
    return to_lists(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())


def empty_itemsets(baskets: Array) -> pa.Table:
    """The empty itemset of each group."""
    return itemset_table(np.arange(len(baskets)), same_size_lists(np.empty((len(baskets), 0))), baskets)


def sizes_of(itemsets: pa.Array | pa.ChunkedArray) -> Array:
    chunks = itemsets.chunks if isinstance(itemsets, pa.ChunkedArray) else [itemsets]
    return np.concatenate([np.empty(0, np.int64), *(np.diff(to_numpy(chunk.offsets)) for chunk in chunks)])


def members_among(itemsets: pa.Array | pa.ChunkedArray, is_member: Array) -> Array:
    """Count, in each itemset, the items whose flag is 1."""
    offsets, items = from_lists(itemsets)
    return sums_between(is_member[items], offsets)


def normalised(offsets: Array, items: Array) -> pa.Array:
    """Sort each list, dropping repeats and the code -1."""
    ascends = np.ones(len(items) + 1, bool)
    ascends[1:-1], ascends[offsets] = items[1:] > items[:-1], True
    if ascends.all() and items.min(initial=0) >= 0:
        return to_lists(offsets, items)
    keys = np.sort(pair(owners(offsets), items)[items >= 0])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return to_lists(starts_of(np.bincount(keys >> 32, minlength=len(offsets) - 1)), keys.astype(np.int32))


def _split_ties(ranks: Array, tied: Array, digits: Array, bits: int) -> Array:
    """Refine the ranks of the `tied` rows by `digits`, which have that many bits. Return the rows that still tie.

    A row's rank is the number of rows that come before it. This overwrites `digits`."""
    digits |= ranks[tied] << bits
    still_tied = allocate(len(tied), np.int64)
    return still_tied[: refine_ranks(digits, np.argsort(digits), bits, tied, ranks, still_tied)]


def key_ranks(*keys: Array) -> Array:
    """Rank rows by columns of non-negative 32-bit numbers, the first one first. Equal rows share a rank."""
    ranks, tied = np.zeros(len(keys[0]), np.int64), np.arange(len(keys[0]))
    digits, bits = np.zeros(len(tied), np.int64), 0
    for key in keys:
        width = int(key.max(initial=0)).bit_length()
        if bits + width + len(ranks).bit_length() > 63:
            tied = _split_ties(ranks, tied, digits, bits)
            digits, bits = np.zeros(len(tied), np.int64), 0
        digits, bits = digits << width | key[tied], bits + width
    _split_ties(ranks, tied, digits, bits)
    return ranks


def list_ranks(itemsets: pa.Array | pa.ChunkedArray, ranks: Array | None = None) -> Array:
    """Rank lists as SQL compares them, or break the ties of given `ranks` so. Equal lists share a rank."""
    offsets, items = from_lists(itemsets)
    sizes = np.diff(offsets)
    ranks = np.zeros(len(sizes), np.int64) if ranks is None else ranks
    below_all = int(items.min(initial=0)) - 1  # labels may be negative
    width = (int(items.max(initial=0)) - below_all).bit_length()
    at_once = (63 - int(max(len(ranks), ranks.max(initial=0))).bit_length()) // width
    tied, position = np.arange(len(sizes)), 0  # lists that agree with another on all before `position`
    while len(tied) > 1:
        digits = np.empty(len(tied), np.int64)
        pack_items(offsets, items, tied, position, at_once, width, below_all, digits)
        tied, position = _split_ties(ranks, tied, digits, width * at_once), position + at_once
        tied = tied[sizes[tied] >= position]
    return ranks


def distinct(table: pa.Table, *list_columns: str) -> pa.Table:
    """Keep one row for each value of these columns and of `group`, in ascending order."""
    keys = [list_ranks(table[column]) for column in reversed(list_columns)]
    keys += [to_numpy(table["group"])] if "group" in table.column_names else []
    order = np.lexsort(keys)
    return take(table, order[np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)])


def places_in_groups(groups: Array) -> Array:
    """Number the rows within each run of equal values, from 0."""
    places = np.arange(len(groups))
    return places - np.maximum.accumulate(places * (np.diff(groups, prepend=-1) != 0))


def best_first(table: pa.Table, top: int | None = None) -> pa.Table:
    """Order each group's itemsets by falling count, then shorter first, then smaller first; keep the first `top`.

    Rows with the same itemset keep their order."""
    groups, counts = to_numpy(table["group"]), to_numpy(table["count"])
    ranks = key_ranks(groups, counts.max(initial=0) - counts, sizes_of(table["itemset"]))
    if top:
        may_be_kept = ranks - starts_of(np.bincount(groups))[groups] < top
        table, groups, ranks = take(table, may_be_kept), groups[may_be_kept], ranks[may_be_kept]
    order = unpair(np.sort(pair(list_ranks(table["itemset"], ranks), np.arange(len(table)))))[1]
    table = take(table, order[places_in_groups(groups[order]) < top] if top else order)
    if len(order) > _MANY_ROWS:
        return_free_memory()  # sorting took several times the room of the rows
    return table


def passing(table: pa.Table, min_size: int, max_size: int, is_excluded: Array) -> pa.Table:
    sizes = sizes_of(table["itemset"])
    return take(table, (members_among(table["itemset"], is_excluded) == 0) & (min_size <= sizes) & (sizes <= max_size))


def union(first: pa.Array | pa.ChunkedArray, second: pa.Array | pa.ChunkedArray) -> pa.Array:
    lists = [from_lists(first), from_lists(second)]
    numbers, items = unpair(np.sort(np.concatenate([pair(owners(offsets), items) for offsets, items in lists])))
    return normalised(starts_of(np.bincount(numbers, minlength=len(first))), items)


def relabelled(table: pa.Table, labels: Array | None) -> pa.Table:
    """Replace the codes in every list column."""
    if labels is None:
        return table

    for at, field in enumerate(table.schema):
        if pa.types.is_large_list(field.type):
            chunks = [with_values(chunk, lambda codes: to_arrow(labels.take(codes))) for chunk in table[at].chunks]
            table = table.set_column(at, field, pa.chunked_array(chunks, field.type))
    return table
