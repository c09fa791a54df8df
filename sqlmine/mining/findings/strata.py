"""Sort baskets into strata, so that each is compared only with baskets like it."""

from dataclasses import dataclass, replace
from math import isqrt

import numpy as np

from sqlmine.errors import LimitError
from sqlmine.limits import MAX_BASKET_LENGTH, MAX_FINDING_GROUPS
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, owners, pair, sum_by_key

# A basket's size band is the bit length of its size to the fourth power. These are the least sizes of bands 1, 2, ...
_BAND_STARTS = np.array([isqrt(isqrt(2**bits - 1)) + 1 for bits in range((MAX_BASKET_LENGTH**4).bit_length())])
_LABEL_SHIFT, _GROUP_SHIFT = 7, 38  # a stratum's key is its group, over its adjust_for label, over its band


def targets_of(baskets: Baskets) -> Array:
    """1 for a target basket, 0 for another, and -1 where it is not known. Without a target, every basket is one."""
    return baskets.by_basket.get("target", np.ones(len(baskets), np.int8))


@dataclass(frozen=True)
class KnownTargets(Selection):
    """The baskets whose target is not NULL."""

    def of(self, baskets: Baskets) -> Baskets:
        return replace(baskets, weights=(targets_of(baskets) >= 0).astype(np.int32))


def _keys_of(baskets: Baskets, by_size: bool) -> Array:
    keys = owners(baskets.groups).astype(np.int64) << _GROUP_SHIFT
    if "adjust_for" in baskets.by_basket:
        keys |= (baskets.by_basket["adjust_for"].astype(np.int64) + 1) << _LABEL_SHIFT
    if by_size:
        sizes = np.diff(baskets.offsets)
        keys |= np.searchsorted(_BAND_STARTS, np.arange(sizes.max(initial=0) + 1), "right")[sizes]
    return keys


@dataclass(frozen=True)
class Strata:
    """Numbered across all groups, group by group."""

    by_size: bool
    keys: Array
    tallies: Array

    def __len__(self) -> int:
        return len(self.keys)

    def of(self, baskets: Baskets) -> Array:
        return np.searchsorted(self.keys, _keys_of(baskets, self.by_size)).astype(np.int32)

    def group_starts(self, n_groups: int) -> Array:
        return np.searchsorted(self.keys >> _GROUP_SHIFT, np.arange(n_groups + 1))


def _tally_strata(baskets: Baskets, by_size: bool) -> tuple[Array, ...]:
    targets = targets_of(baskets)
    is_known = targets >= 0
    return sum_by_key(_keys_of(baskets, by_size)[is_known], pair(targets[is_known], np.ones(is_known.sum(), np.int64)))


def find_strata(partitions: Partitions, by_size: bool) -> Strata:
    if partitions.n_groups > MAX_FINDING_GROUPS:
        raise LimitError(f"per has more than {MAX_FINDING_GROUPS:,} values, the limit for findings: use a coarser one.")
    keys = tallies = np.empty(0, np.int64)
    for more_keys, more_tallies in partitions.map("sorting baskets into strata", _tally_strata, by_size):
        keys, tallies = sum_by_key(np.append(keys, more_keys), np.append(tallies, more_tallies))
    return Strata(by_size, keys, tallies)
