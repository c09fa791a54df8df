"""Findings, straight from their definitions: every itemset, every split, exact fractions."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import NamedTuple


class Basket(NamedTuple):
    items: frozenset
    customer: object = None
    segment: object = None  # the value of adjust_for
    target: bool | None = True
    region: object = None  # the value of per


def divergence(count, expected, trials):
    if count <= expected:
        return 0.0
    rest = (trials - count) * math.log((trials - count) / (trials - expected)) if count < trials else 0
    return count * math.log(count / expected) + rest


def proper_subsets(itemset):
    return [subset for size in range(len(itemset)) for subset in combinations(itemset, size)]


def without(itemset, items):
    return tuple(item for item in itemset if item not in items)


class Store:
    """One group's baskets, and the options that both kinds of finding take."""

    def __init__(
        self,
        baskets,
        max_size=3,
        min_size=1,
        min_count=1,
        min_support=0,
        containing=(),
        excluding=(),
        customer=False,
        adjust_for=False,
        adjust_for_size=True,
        min_surprise=None,
        different=None,
    ):
        self.baskets, self.by_customer, self.min_surprise = baskets, customer, min_surprise
        self.items = sorted({item for basket in baskets for item in basket.items})
        self.holding = cache(lambda itemset: [basket for basket in baskets if basket.items >= set(itemset)])
        self.by_stratum = cache(lambda itemset: Counter(map(self.stratum, self.holding(itemset))))
        self.adjust_for, self.adjust_for_size = adjust_for, adjust_for_size
        least_count = max(min_count, Fraction(str(min_support)) * len(baskets))
        self.itemsets = [
            itemset
            for size in range(min_size, min(max_size, len(self.items)) + 1)
            for itemset in combinations(self.items, size)
            if self.count(itemset) >= least_count
            and set(containing) <= set(itemset)
            and set(excluding).isdisjoint(itemset)
            and not any(
                different and different[first] is not None and different[first] == different[second]
                for first, second in combinations(itemset, 2)
            )
        ]

    def stratum(self, basket):
        band = (len(basket.items) ** 4).bit_length()
        return band if self.adjust_for_size else None, basket.segment if self.adjust_for else None

    def count(self, itemset):
        return len(self.holding(itemset))

    def measures(self, itemset, baskets, scores):
        """`scores` pairs each score with its expected count. Returns None if the itemset is below the bar."""
        known = [basket.customer for basket in baskets if self.by_customer and basket.customer is not None]
        customers = len(set(known)) + len(baskets) - len(known)
        score, expected = min(scores, key=lambda pair: (pair[0], -pair[1]))
        surprise = score * customers / len(baskets) if baskets else 0.0
        bar = math.log(math.comb(len(self.items), len(itemset)) * 2 ** len(itemset) / 0.05)
        if surprise < (bar if self.min_surprise is None else self.min_surprise):
            return None
        lift = len(baskets) / expected if expected else None
        return {"expected": expected, "adjusted_lift": lift, "surprise": surprise, "customers": customers}


def best_first(rows):
    return sorted(rows, key=lambda row: (-row["surprise"], row["size"], row["itemset"]))


def strongest_associations(baskets, **options):
    """Every row that clears the bar, as if `top` were endless."""
    store, rows = Store(baskets, **options), []
    count, everyone = store.count, store.by_stratum(())
    for itemset in store.itemsets:
        subsets = proper_subsets(itemset)
        if len(itemset) < 2 or any(count(part) == count(less) for part in subsets for less in proper_subsets(part)):
            continue
        scores = []
        for left in subsets[1:]:
            right = without(itemset, left)
            lefts, rights = store.by_stratum(left), store.by_stratum(right)
            expected = sum(Fraction(lefts[stratum] * rights[stratum], everyone[stratum]) for stratum in everyone)
            scores.append((divergence(count(itemset), expected, min(count(left), count(right))), expected))
        if measures := store.measures(itemset, store.holding(itemset), scores):
            rules = [(without(itemset, [item]), (item,)) for item in itemset]
            antecedent, consequent = min(rules, key=lambda rule: (count(rule[0]), count(rule[1]), rule[0]))
            confidence = Fraction(count(itemset), count(antecedent))
            rows.append(
                {"itemset": itemset, "size": len(itemset), "count": count(itemset)}
                | {"support": Fraction(count(itemset), len(baskets))}
                | measures
                | {"antecedent": antecedent, "consequent": consequent, "confidence": confidence}
                | {"lift": confidence * len(baskets) / count(consequent)}
            )
    return best_first(rows)


def contrast_itemsets(baskets, **options):
    """Every row that clears the bar, as if `top` were endless."""
    store, rows = Store([basket for basket in baskets if basket.target is not None], **options), []
    targets = cache(lambda itemset: [basket for basket in store.holding(itemset) if basket.target])
    for itemset in store.itemsets:
        scores, count, target_count = [], store.count(itemset), len(targets(itemset))
        for part in proper_subsets(itemset):
            hits, trials = Counter(map(store.stratum, targets(part))), store.by_stratum(part)
            expected = sum(
                Fraction(n * hits[stratum], trials[stratum]) for stratum, n in store.by_stratum(itemset).items()
            )
            scores.append((divergence(target_count, expected, count), expected))
        if measures := store.measures(itemset, targets(itemset), scores):
            rows.append(
                {"itemset": itemset, "size": len(itemset), "count": count, "target_count": target_count}
                | {"target_rate": Fraction(target_count, count)}
                | {"base_rate": Fraction(len(targets(())), len(store.baskets))}
                | measures
            )
    return best_first(rows)
