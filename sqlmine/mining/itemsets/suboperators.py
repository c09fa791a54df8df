"""Mao and Liu's suboperators on tables of itemsets, within each group."""

import pyarrow as pa

from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.itemsets import distinct
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.counting import count_in_own_group
from sqlmine.mining.runtime.arrays import Array, from_lists, take, to_numpy
from sqlmine.mining.runtime.control import Control


def _supersets(itemsets: pa.Table, sets: pa.Table, control: Control) -> Array:
    """Count the members of `sets` that contain each itemset, by treating them as baskets."""
    n_groups = 1 + max(int(to_numpy(table["group"]).max(initial=0)) for table in (itemsets, sets))
    n_items = 1 + max(int(from_lists(table["itemset"])[1].max(initial=0)) for table in (itemsets, sets))
    baskets = Baskets.of_lists(sets["itemset"], n_items).in_groups(to_numpy(sets["group"]), n_groups)
    return count_in_own_group(Partitions.holding(baskets, control), itemsets)


def sub_belongs(itemsets: pa.Table, sets: pa.Table, control: Control) -> Array:
    """Tell for each itemset whether some member of `sets` contains it."""
    return _supersets(itemsets, sets, control) > 0


def sub_union(sets: pa.Table, control: Control) -> pa.Table:
    """Prune: keep, once each and in ascending order, the itemsets that no other contains."""
    sets = distinct(sets, "itemset")
    return take(sets, _supersets(sets, sets, control) == 1)
