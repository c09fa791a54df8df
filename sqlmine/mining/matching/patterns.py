"""Given patterns and rules against data: their counts and their baskets."""

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.itemsets import distinct, list_ranks, union
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.containment import matches
from sqlmine.mining.matching.counting import count_in_every_group
from sqlmine.mining.matching.scanning import ROW_BYTES, repeated
from sqlmine.mining.runtime.arrays import Array, take, to_arrow, whole
from sqlmine.mining.runtime.results import Allowance


def _for_each_group(table: pa.Table, groups: Array, allowance: Allowance) -> pa.Table:
    allowance.spend(len(table) * len(groups), (table.nbytes + ROW_BYTES * len(table)) * len(groups))
    copies = take(table, np.tile(np.arange(len(table)), len(groups)))
    return copies.append_column("group", to_arrow(np.repeat(groups.astype(np.int32), len(table))))


def count_itemsets(partitions: Partitions, groups: Array, patterns: pa.Table, allowance: Allowance) -> pa.Table:
    patterns = distinct(patterns, "itemset")
    rows = _for_each_group(patterns, groups, allowance)
    return rows.append_column(
        "count", to_arrow(count_in_every_group(partitions, whole(patterns["itemset"]))[groups].ravel())
    )


def score_rules(partitions: Partitions, groups: Array, rules: pa.Table, allowance: Allowance) -> pa.Table:
    rules = distinct(rules, "antecedent", "consequent")
    rows, sides = _for_each_group(rules, groups, allowance), [whole(rules["antecedent"]), whole(rules["consequent"])]
    itemsets = pa.concat_arrays([union(*sides), *sides])
    _, firsts, which = np.unique(list_ranks(itemsets), return_index=True, return_inverse=True)
    counts = count_in_every_group(partitions, take(itemsets, firsts))[groups]
    for name, own in zip(("count", "antecedent_count", "consequent_count"), which.reshape(3, -1), strict=True):
        rows = rows.append_column(name, to_arrow(counts[:, own].ravel()))
    return rows


def matching_baskets(partitions: Partitions, patterns: pa.Table, allowance: Allowance) -> pa.Table:
    patterns = distinct(patterns, "itemset")
    numbers, baskets = matches(partitions, whole(patterns["itemset"]), allowance)
    return repeated(patterns, numbers, partitions.control, allowance).append_column("group", to_arrow(baskets))
