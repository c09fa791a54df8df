"""Dfis over growing data: each batch of baskets is read once, and folded into SIS."""

import os
from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from sqlmine.errors import InputError, LimitError
from sqlmine.limits import MAX_BASKETS
from sqlmine.mining.runtime.arrays import from_lists, starts_of, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.signals import OutOfMemory, TooManyResults
from sqlmine.options import Thresholds, checked_options, options_of

if TYPE_CHECKING:
    from sqlmine.mining.data.baskets import Baskets


class Dfis:
    """The maximal itemsets of all the baskets added so far. Memory follows the distinct baskets, not their number.

    Items are any values that can be hashed and sorted together. None and NaN are no items."""

    def __init__(
        self, min_count: int | None = None, *, min_support: float | None = None, memory_limit: int = 2**32
    ) -> None:
        thresholds = {"min_count": min_count, "min_support": min_support}
        texts = {name: str(value) for name, value in thresholds.items() if value is not None}
        self._options = checked_options("Dfis", options_of(Thresholds), texts, thresholds)
        self._memory_limit = memory_limit
        self._codes: dict[Any, int] = {}
        self._parts: list[Baskets] = []  # SIS, then the batches not yet joined to it
        self._baskets = 0
        self._maximal: list[tuple[tuple[Any, ...], int]] | None = []  # SIS*, or None if baskets came since

    def add(self, baskets: Iterable[Iterable[Any]]) -> None:
        """Add a batch of baskets, all or nothing."""
        from sqlmine.mining.data.baskets import Baskets

        batch = [{item for item in basket if item is not None and item == item} for basket in baskets]
        if self._baskets + len(batch) > MAX_BASKETS:
            raise LimitError(f"Dfis takes at most {MAX_BASKETS:,} baskets.")
        new_items = set().union(*batch) - self._codes.keys()
        try:
            sorted([*new_items, *(item for item, _ in zip(self._codes, range(1), strict=False))])
        except TypeError as error:
            raise InputError(f"Items must be of one type that sorts, but {error}.") from None
        self._codes.update({item: code for code, item in enumerate(new_items, len(self._codes))})
        items = np.fromiter((self._codes[item] for basket in batch for item in basket), np.int32)
        offsets, weights = starts_of(np.fromiter(map(len, batch), np.int64)), np.ones(len(batch), np.int32)
        self._parts.append(Baskets(offsets, items, weights, np.array([0, len(batch)]), len(self._codes)))
        self._baskets, self._maximal = self._baskets + len(batch), None
        if len(self._parts) > 1000 or sum(map(len, self._parts[1:])) > len(self._parts[0]):
            self._join()

    def _join(self) -> "Baskets":
        from sqlmine.mining.search.sis import merge

        n_items = len(self._codes)
        self._parts = [merge(list(self._parts), np.array([0, n_items]))]
        return self._parts[0]

    def maximal(self) -> list[tuple[tuple[Any, ...], int]]:
        """Return SIS*: each maximal itemset as a sorted tuple, with its count, in ascending order."""
        if self._maximal is None:
            self._maximal = self._search()
        return list(self._maximal)

    def _search(self) -> list[tuple[tuple[Any, ...], int]]:
        from sqlmine.mining.data.partitions import Partitions
        from sqlmine.mining.itemsets.condensed import MAXIMAL
        from sqlmine.mining.job import Job

        baskets, control = self._join(), Control(os.cpu_count() or 1, self._memory_limit)
        try:
            table = Job.over(Partitions.holding(baskets, control), self._options).itemsets(MAXIMAL).rows
        except (TooManyResults, OutOfMemory):
            raise LimitError("The maximal itemsets do not fit in memory_limit: raise it, or the threshold.") from None
        (offsets, codes), known = from_lists(table["itemset"]), list(self._codes)
        items = [known[code] for code in codes.tolist()]
        itemsets = (tuple(sorted(items[start:end])) for start, end in pairwise(offsets.tolist()))
        return sorted(zip(itemsets, to_numpy(table["count"]).tolist(), strict=True))
