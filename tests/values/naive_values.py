"""The slow, obvious definition of valuable_itemsets, in exact fractions.

A database is a list of baskets, and a basket a list of (item, value) lines, where either may be None.
"""

import math
from collections import Counter
from fractions import Fraction

import naive


def valuable_itemsets(
    baskets,
    min_value=None,
    top=None,
    min_count=1,
    min_support=0,
    min_size=1,
    max_size=math.inf,
    containing=(),
    excluding=(),
):
    values, counts = Counter(), Counter()
    for lines in baskets:
        worth = {}
        for item, value in lines:
            if item is not None:
                worth[item] = worth.get(item, 0) + naive.as_typed(value or 0)
        for itemset in naive.subsets(worth, 1, min(max_size, len(worth))):
            values[itemset] += sum(worth[item] for item in itemset)
            counts[itemset] += 1
    least_count, least_value = naive.threshold(baskets, min_support, min_count), naive.as_typed(min_value or 0)
    rows = [
        {"itemset": itemset, "size": len(itemset), "value": value, "count": counts[itemset]}
        | {"support": Fraction(counts[itemset], len(baskets))}
        for itemset, value in values.items()
        if value > 0
        and value >= least_value
        and counts[itemset] >= least_count
        and min_size <= len(itemset) <= max_size
        and set(containing) <= set(itemset)
        and not set(excluding) & set(itemset)
    ]
    return sorted(rows, key=lambda row: (-row["value"], row["size"], row["itemset"]))[:top]
