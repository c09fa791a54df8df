"""Raise a search's thresholds as it finds rows for `top`."""

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.itemsets import places_in_groups
from sqlmine.mining.runtime.arrays import Array, to_numpy


class Floors:
    """Remembers the group, count and size of the best rows so far."""

    def __init__(self, top: int) -> None:
        self._top, self._best = top, np.empty((3, 0), np.int64)

    def after(self, rows: pa.Table) -> Array:
        """Take in more rows. For each group that has enough, return it with the count and size of its last row."""
        more = [to_numpy(rows[name]) for name in ("group", "count", "size")]
        groups, counts, sizes = known = np.concatenate([self._best, more], axis=1)
        order = np.lexsort((sizes, -counts, groups))
        places = places_in_groups(groups[order])
        self._best = known[:, order[places < self._top]]
        return known[:, order[places == self._top - 1]]

    def forget_before(self, group: int) -> None:
        self._best = self._best[:, self._best[0] >= group]
