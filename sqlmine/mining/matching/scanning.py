"""Pair baskets, each a group of its own, with patterns or offers: on our threads, and within an allowance.

A *scan* takes a range of baskets, and yields arrays of keys, each `pair(number, basket)`.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from sqlmine.kernels.matching.containment import BLOCK
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.itemsets import sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import ITEMSET, Array, chunks, owners, pair, take, unpair
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance

Scan = Callable[[int, int], Iterator[Array]]

ROW_BYTES = 40  # of a result, besides its items
_CHUNK_ROWS = 1 << 16


def scanned(baskets: Baskets, scan: Scan, most_blocks: int, control: Control, allowance: Allowance) -> Array:
    """Run `scan` over all baskets, and put each basket's group in place of its number in the keys that it yields."""
    groups = owners(baskets.groups)

    def scan_range(bounds: tuple[int, int]) -> Array:
        found = []
        for keys in scan(*bounds):
            control.check()
            allowance.spend(len(keys), ROW_BYTES * len(keys))
            high, numbers = unpair(keys)
            found.append(pair(high, groups[numbers]))
        return np.concatenate(found)

    step = BLOCK * min(max(len(baskets) // (8 * BLOCK * control.threads), 1), most_blocks)
    return np.concatenate([np.empty(0, np.int64), *control.map(scan_range, chunks(len(baskets), step))])


def gathered(
    partitions: Partitions, stage: str, allowance: Allowance, task: Callable[..., Array], *arguments: object
) -> Array:
    """Each task stops when it alone passes a copy of the allowance."""
    found = []
    for keys in partitions.map(stage, task, *arguments, partitions.task_control(), allowance):
        allowance.spend(len(keys), 0)
        found.append(keys)
    return np.concatenate(found)


def repeated(table: pa.Table, numbers: Array, control: Control, allowance: Allowance) -> pa.Table:
    """Take many copies of a small table's rows, if they fit."""
    items = sum(sizes_of(column) for column in table.columns if column.type == ITEMSET)
    allowance.spend(0, int(np.bincount(numbers, minlength=len(table)) @ (4 * items + ROW_BYTES)))
    pieces = [numbers[first:end] for first, end in chunks(len(numbers), _CHUNK_ROWS)] or [numbers]
    return pa.concat_tables(control.map(lambda piece: take(table, piece), pieces))
