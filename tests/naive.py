"""Slow, obvious definitions of every function and option, in exact fractions: the oracle for the tests.

A database is a list of baskets, and a basket any iterable of items. Each function is named after its SQL twin, takes
the same options, and returns rows as dicts whose itemsets are sorted tuples.
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items, smallest=0, largest=None):
    items = sorted(set(items))
    for size in range(smallest, (len(items) if largest is None else largest) + 1):
        yield from combinations(items, size)


def count(baskets, itemset):
    return sum(set(itemset).issubset(basket) for basket in baskets)


def as_typed(number):
    """Return the decimal that was written: 0.07 is 7/100, not the nearest float."""
    return Fraction(str(number))


def ratio(numerator, denominator):
    return Fraction(numerator, denominator) if denominator else None


def threshold(baskets, min_support=0, min_count=1):
    return max(min_count, math.ceil(as_typed(min_support) * len(baskets)))


def frequent_counts(baskets, min_count):
    """Return the count of each frequent itemset, the empty one included, by growing them an item at a time."""
    found = {}

    def grow(itemset, holders):
        found[itemset] = len(holders)
        later = Counter(item for basket in holders for item in basket if not itemset or item > itemset[-1])
        for item, item_count in later.items():
            if item_count >= min_count:
                grow((*itemset, item), [basket for basket in holders if item in basket])

    grow((), [set(basket) for basket in baskets])
    return found


def one_smaller(itemset):
    return combinations(itemset, len(itemset) - 1) if itemset else ()


def itemset_row(itemset, itemset_count, n_baskets):
    support = ratio(itemset_count, n_baskets)
    return {"itemset": itemset, "size": len(itemset), "count": itemset_count, "support": support}


def items_of(row):
    return row["itemset"] if "itemset" in row else tuple(sorted(row["antecedent"] + row["consequent"]))


def select(rows, min_size=1, max_size=math.inf, containing=(), excluding=(), top=None):
    """Apply the options that only choose among the rows of the full result."""
    kept = [
        row
        for row in rows
        if min_size <= len(items := set(items_of(row))) <= max_size
        and items.issuperset(containing)
        and items.isdisjoint(excluding)
    ]
    kept.sort(key=lambda row: (-row["count"], len(items_of(row)), items_of(row), row.get("antecedent")))
    return kept[:top]


def frequent_itemsets(baskets, min_support=0, min_count=1, **options):
    counts = frequent_counts(baskets, threshold(baskets, min_support, min_count))
    return select([itemset_row(itemset, n, len(baskets)) for itemset, n in counts.items()], **options)


def closed_itemsets(baskets, min_support=0, min_count=1, **options):
    """Frequent itemsets with no superset of the same count."""
    rows = frequent_itemsets(baskets, min_support, min_count)
    matched = {(subset, row["count"]) for row in rows for subset in one_smaller(row["itemset"])}
    return select([row for row in rows if (row["itemset"], row["count"]) not in matched], **options)


def maximal_itemsets(baskets, min_support=0, min_count=1, **options):
    """Frequent itemsets with no frequent superset."""
    rows = frequent_itemsets(baskets, min_support, min_count)
    extended = {subset for row in rows for subset in one_smaller(row["itemset"])}
    return select([row for row in rows if row["itemset"] not in extended], **options)


def generator_itemsets(baskets, min_support=0, min_count=1, **options):
    """Frequent itemsets with no proper subset, the empty one included, of the same count."""
    counts = frequent_counts(baskets, threshold(baskets, min_support, min_count))
    free = [itemset for itemset, n in counts.items() if all(counts[subset] > n for subset in one_smaller(itemset))]
    return select([itemset_row(itemset, counts[itemset], len(baskets)) for itemset in free], **options)


def deduction_bounds(itemset, counts, max_rule_depth=None):
    """Bound an itemset's count by its proper subsets' counts (Calders and Goethals).

    For each split of the itemset into present and absent items, the baskets that match number at least zero."""
    if not itemset:
        return counts[()], counts[()]
    lower, upper = 0, counts[()]
    for absent in subsets(itemset, 1, max_rule_depth):
        bound = sum(
            (-1) ** (len(dropped) + 1) * counts[tuple(item for item in itemset if item not in dropped)]
            for dropped in subsets(absent, 1)
        )
        if len(absent) % 2:
            upper = min(upper, bound)
        else:
            lower = max(lower, bound)
    return lower, upper


def nonderivable_itemsets(baskets, min_support=0, min_count=1, max_rule_depth=None):
    """Frequent itemsets whose bounds differ, and the empty itemset."""
    min_count = threshold(baskets, min_support, min_count)
    counts = frequent_counts(baskets, min_count)
    rows = []
    for itemset, itemset_count in counts.items():
        lower, upper = deduction_bounds(itemset, counts, max_rule_depth)
        if lower < upper or not itemset:
            bounds = {"lower_bound": lower, "upper_bound": upper}
            rows.append(itemset_row(itemset, itemset_count, len(baskets)) | bounds)
    return [row | {"min_count": min_count, "summary_rows": len(rows)} for row in rows]


def rule_row(antecedent, consequent, both, antecedent_count, consequent_count, n_baskets):
    expected_misses, misses = antecedent_count * (n_baskets - consequent_count), n_baskets * (antecedent_count - both)
    return {
        "antecedent": antecedent,
        "consequent": consequent,
        "count": both,
        "support": ratio(both, n_baskets),
        "confidence": ratio(both, antecedent_count),
        "lift": ratio(both * n_baskets, antecedent_count * consequent_count),
        "leverage": ratio(both * n_baskets - antecedent_count * consequent_count, n_baskets**2),
        "conviction": math.inf if expected_misses and not misses else ratio(expected_misses, misses),
        "antecedent_count": antecedent_count,
        "consequent_count": consequent_count,
        "baskets": n_baskets,
    }


def association_rules(
    baskets,
    min_support=0,
    min_count=1,
    min_confidence=0,
    min_lift=0,
    max_consequent_size=1,
    antecedent_in=None,
    consequent_in=None,
    prune_redundant=False,
    **options,
):
    counts = frequent_counts(baskets, threshold(baskets, min_support, min_count))
    rules = {}
    for itemset, both in counts.items():
        for consequent in subsets(itemset, 1, min(max_consequent_size, len(itemset) - 1)):
            antecedent = tuple(item for item in itemset if item not in consequent)
            rule = rule_row(antecedent, consequent, both, counts[antecedent], counts[consequent], len(baskets))
            rules[antecedent, consequent] = rule

    def is_redundant(rule):
        return any(
            rules[smaller, rule["consequent"]]["confidence"] >= rule["confidence"]
            for smaller in subsets(rule["antecedent"], 1, len(rule["antecedent"]) - 1)
        )

    kept = [
        rule
        for rule in rules.values()
        if rule["confidence"] >= as_typed(min_confidence)
        and rule["lift"] >= as_typed(min_lift)
        and (antecedent_in is None or set(rule["antecedent"]).issubset(antecedent_in))
        and (consequent_in is None or set(rule["consequent"]).issubset(consequent_in))
        and not (prune_redundant and is_redundant(rule))
    ]
    return select(kept, **options)


def per_group(function, baskets, groups, column):
    """Apply `function` to each group's baskets on their own; `groups` has one value per basket."""
    return [
        {column: group} | row
        for group in set(groups)
        for row in function([basket for basket, own in zip(baskets, groups, strict=True) if own == group])
    ]


def as_itemset(items):
    return tuple(sorted(set(items)))


def count_itemsets(patterns, baskets):
    return [itemset_row(itemset, count(baskets, itemset), len(baskets)) for itemset in set(map(as_itemset, patterns))]


def score_rules(rules, baskets):
    """`rules` holds (antecedent, consequent) pairs."""
    return [
        rule_row(left, right, count(baskets, left + right), count(baskets, left), count(baskets, right), len(baskets))
        for left, right in {(as_itemset(left), as_itemset(right)) for left, right in rules}
    ]


def matching_baskets(patterns, baskets):
    return [
        {"itemset": itemset, "basket": position}
        for itemset in set(map(as_itemset, patterns))
        for position, basket in enumerate(baskets)
        if set(itemset).issubset(basket)
    ]


def recommend(rules, baskets, top=3):
    """`rules` holds rows with an antecedent, a consequent, a confidence and a lift."""
    rows = []
    for position, basket in enumerate(baskets):
        offers = sorted(
            (-rule["confidence"], -rule["lift"], item, as_itemset(rule["antecedent"]))
            for rule in rules
            if set(rule["antecedent"]).issubset(basket)
            for item in set(rule["consequent"]).difference(basket)
        )
        best = {}
        for confidence, lift, item, antecedent in offers:
            best.setdefault(item, {"confidence": -confidence, "lift": -lift, "antecedent": antecedent})
        for rank, item in enumerate(list(best)[:top], 1):
            rows.append({"basket": position, "item": item, "rank": rank} | best[item])
    return rows


def support_bounds(patterns, baskets, min_count):
    """What a summary of `baskets` at `min_count` can tell of each pattern."""
    counts = frequent_counts(baskets, min_count)
    rows = []
    for itemset in set(map(as_itemset, patterns)):
        if itemset in counts:
            lower = upper = counts[itemset]
        else:
            deducible = all(subset in counts for subset in one_smaller(itemset))
            lower, upper = deduction_bounds(itemset, counts) if deducible else (0, len(baskets))
            upper = min(upper, min_count - 1)
        rows.append({"itemset": itemset, "lower_bound": lower, "upper_bound": upper})
    return rows


def sub_belongs(itemset, sets):
    return count(sets, itemset) > 0


def sub_contains(outer_sets, inner_sets):
    return all(sub_belongs(itemset, outer_sets) for itemset in inner_sets)


def sub_union(a, b):
    return tuple(sorted(row["itemset"] for row in maximal_itemsets([*a, *b])))


def sub_intersection(a, b):
    return sub_union([subset for member in a for subset in subsets(member) if sub_belongs(subset, b)], [])
