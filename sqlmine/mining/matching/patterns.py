"""Given patterns and rules against data: their counts, their baskets, and what they recommend."""

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.itemsets import (
    distinct,
    list_ranks,
    places_in_groups,
    same_size_lists,
    sizes_of,
    union,
)
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.matching.containment import matches, recommendations
from sqlmine.mining.matching.counting import count_in_every_group
from sqlmine.mining.runtime.arrays import (
    ITEMSET,
    Array,
    chunks,
    from_lists,
    owners,
    take,
    to_arrow,
    to_numpy,
    whole,
)
from sqlmine.mining.runtime.results import Allowance

_ROW_BYTES = 40  # besides the items
_CHUNK_ROWS = 1 << 16


def _for_each_group(table: pa.Table, groups: Array, allowance: Allowance) -> pa.Table:
    allowance.spend(len(table) * len(groups), (table.nbytes + _ROW_BYTES * len(table)) * len(groups))
    repeated = take(table, np.tile(np.arange(len(table)), len(groups)))
    return repeated.append_column("group", to_arrow(np.repeat(groups.astype(np.int32), len(table))))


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


def _repeated(table: pa.Table, numbers: Array, partitions: Partitions, allowance: Allowance) -> pa.Table:
    """Take many copies of a small table's rows, if they fit."""
    items = sum(sizes_of(column) for column in table.columns if column.type == ITEMSET)
    allowance.spend(0, int(np.bincount(numbers, minlength=len(table)) @ (4 * items + _ROW_BYTES)))
    pieces = [numbers[first:end] for first, end in chunks(len(numbers), _CHUNK_ROWS)] or [numbers]
    return pa.concat_tables(partitions.control.map(lambda piece: take(table, piece), pieces))


def matching_baskets(partitions: Partitions, patterns: pa.Table, allowance: Allowance) -> pa.Table:
    patterns = distinct(patterns, "itemset")
    numbers, baskets = matches(partitions, whole(patterns["itemset"]), allowance)
    return _repeated(patterns, numbers, partitions, allowance).append_column("group", to_arrow(baskets))


def recommend(partitions: Partitions, rules: pa.Table, top: int, allowance: Allowance) -> pa.Table:
    """A rule offers each item of its consequent. A NULL confidence or lift ranks last."""
    offsets, items = from_lists(rules["consequent"])
    offers = take(rules.drop_columns("consequent"), owners(offsets))
    antecedents = list_ranks(rules["antecedent"])[owners(offsets)]
    confidences, lifts = (-to_numpy(offers[name].fill_null(float("-inf"))) for name in ("confidence", "lift"))
    order = np.lexsort((antecedents, items, lifts, confidences))
    offers = take(offers, order).append_column("consequent", same_size_lists(items[order, None]))
    baskets, numbers = recommendations(partitions, whole(offers["antecedent"]), items[order], top, allowance)
    rows = _repeated(offers, numbers, partitions, allowance).append_column("group", to_arrow(baskets))
    return rows.append_column("rank", to_arrow(places_in_groups(baskets).astype(np.int32) + 1))
