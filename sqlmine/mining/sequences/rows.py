"""Sequences as Arrow tables, with the columns `group, sequence, size, count, antecedent_count`.

A sequence is a list of steps, each a list of ascending item codes. Its antecedent is all its steps but the last.
"""

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.itemsets import list_ranks, places_in_groups
from sqlmine.mining.runtime.arrays import (
    Array,
    flattened,
    from_lists,
    lists_of,
    table_of,
    take,
    to_lists,
    to_numpy,
    whole,
)


def from_sequences(column: pa.Array | pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Return where each sequence's steps start, from 0, and the steps."""
    column = whole(column)
    offsets = to_numpy(column.offsets)
    return offsets - offsets[0], flattened(column)


def sequence_table(groups: Array, offsets: Array, steps: pa.Array, counts: Array, antecedent_counts: Array) -> pa.Table:
    sizes = np.diff(to_numpy(steps.offsets).take(offsets)).astype(np.int32)
    sequences = lists_of(offsets, steps)
    return table_of(group=groups, sequence=sequences, size=sizes, count=counts, antecedent_count=antecedent_counts)


def no_sequences() -> pa.Table:
    start, nothing = np.zeros(1, np.int64), np.empty(0, np.int32)
    return sequence_table(nothing, start, to_lists(start, nothing), nothing, nothing)


def last_steps(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    offsets, steps = from_sequences(column)
    return take(steps, offsets[1:] - 1)


def sequence_ranks(column: pa.Array | pa.ChunkedArray) -> Array:
    """Rank sequences as SQL compares them: as their items do, when each step ends with a value below all items."""
    offsets, steps = from_sequences(column)
    step_offsets, items = from_lists(steps)
    return list_ranks(to_lists(step_offsets[offsets] + offsets, np.insert(items, step_offsets[1:], -1)))


def best_first(table: pa.Table, top: int | None = None) -> pa.Table:
    """Order each group's sequences by falling count, then shorter first, then smaller first; keep the first `top`."""
    groups, counts, sizes = (to_numpy(table[name]) for name in ("group", "count", "size"))
    order = np.lexsort((sequence_ranks(table["sequence"]), sizes, -counts, groups))
    return take(table, order[places_in_groups(groups[order]) < top] if top else order)


def ascending(table: pa.Table) -> pa.Table:
    """Order each group's sequences as SQL does, and as the depth-first search meets them."""
    return take(table, np.lexsort((sequence_ranks(table["sequence"]), to_numpy(table["group"]))))
