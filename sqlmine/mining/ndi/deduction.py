"""The row numbering and Moebius steps that `kernels.deduction` follows."""

from functools import lru_cache

import numpy as np

from sqlmine.kernels.ndi.deduction import Plan
from sqlmine.mining.runtime.arrays import starts_of
from sqlmine.mining.runtime.signals import TooManyResults

_MOST_ROWS = 1 << 21  # an itemset with more subsets than this means more results than any memory holds rules for
_MOST_POSITIONS = 62


@lru_cache(maxsize=4)
def deduction_plan(longest: int, max_depth: int) -> Plan:
    masks, rows, steps = np.zeros(1, np.int64), [1], [np.empty(0, np.int64)]
    for position in range(longest):
        masks = np.append(masks, masks[np.bitwise_count(masks) < max_depth] | 1 << position)
        if len(masks) > _MOST_ROWS or position == _MOST_POSITIONS:
            raise TooManyResults
        rows.append(len(masks))
        pairs = []
        for bit in range(position + 1):
            targets = np.flatnonzero(masks >> bit & 1)
            pairs.append(np.column_stack([targets, np.searchsorted(masks, masks[targets] ^ 1 << bit)]).ravel())
        steps.append(np.concatenate(pairs))
    lowest = masks & -masks
    columns = (
        rows,
        np.bitwise_count(masks),
        np.bitwise_count(lowest - 1),
        np.searchsorted(masks, masks ^ lowest),
        starts_of(np.array([len(pairs) for pairs in steps])),
        np.concatenate(steps),
    )
    return Plan(max_depth, longest, *(np.array(column, np.int32) for column in columns))
