"""Itemsets as Arrow tables with the columns `group`, `itemset` (ascending item codes) and `count`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sqlmine.mining.runtime.arrays import (
    ITEMSET,
    Array,
    from_lists,
    owners,
    pair,
    starts_of,
    sums_between,
    table_of,
    take,
    to_lists,
    to_numpy,
)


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


def list_ranks(itemsets: pa.Array | pa.ChunkedArray) -> Array:
    """Rank lists as SQL compares them. Equal lists share a rank."""
    offsets, items = from_lists(itemsets)
    sizes, ranks = np.diff(offsets), np.zeros(len(offsets) - 1, np.int64)
    below_all = np.int64(items.min(initial=0)) - 1  # labels may be negative
    tied, position = np.arange(len(sizes)), 0  # lists that agree with another on all before `position`
    while len(tied) > 1 and len(items):
        goes_on = sizes[tied] > position
        next_items = items[np.minimum(offsets[tied] + position, len(items) - 1)] - below_all
        keys = ranks[tied] << 33 | goes_on * next_items
        order = np.argsort(keys)
        tied, keys, places = tied[order], keys[order], np.arange(len(tied))
        is_new = np.diff(keys, prepend=-1) != 0
        run_start = np.maximum.accumulate(places * is_new)
        ranks[tied] += run_start - np.maximum.accumulate(places * (np.diff(keys >> 33, prepend=-1) != 0))
        tied, position = tied[goes_on[order] & ~(is_new & np.append(is_new[1:], True))], position + 1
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
    """Order each group's itemsets by falling count, then shorter first, then smaller first; keep the first `top`."""
    groups, counts = to_numpy(table["group"]), to_numpy(table["count"])
    order = np.lexsort((list_ranks(table["itemset"]), sizes_of(table["itemset"]), -counts, groups))
    return take(table, order[places_in_groups(groups[order]) < top] if top else order)


def relabelled(table: pa.Table, labels: Array | None) -> pa.Table:
    """Replace the codes in every list column."""
    if labels is None:
        return table

    def relabel(chunk: pa.Array) -> pa.Array:
        offsets, items = from_lists(chunk)
        return to_lists(offsets, labels[items])

    for at, field in enumerate(table.schema):
        if field.type == ITEMSET:
            table = table.set_column(at, field, pa.chunked_array(map(relabel, table[at].chunks), ITEMSET))
    return table
