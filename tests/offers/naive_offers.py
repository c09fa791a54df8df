"""`also_bought`, and `recommend` by score and with fill, as docs/offers.md defines them."""

from collections import Counter
from fractions import Fraction
from math import fsum, sqrt

import naive


def also_bought(baskets, top=10, min_count=1, excluding=(), antecedent_in=None, consequent_in=None):
    baskets = [set(basket) for basket in baskets]
    counts, rows = Counter(item for basket in baskets for item in basket), []

    def may_stand(item, side):
        return item not in excluding and (side is None or item in side)

    for item in sorted(item for item in counts if may_stand(item, antecedent_in)):
        together = Counter(other for basket in baskets if item in basket for other in basket - {item})
        scores = {}
        for other, count in together.items():
            if count >= min_count and may_stand(other, consequent_in):
                excess = count - Fraction(1, 2) * together.total() * counts[other] / counts.total()
                scores[other] = excess * abs(excess) / counts[item] / sqrt(counts[other])
        for rank, other in enumerate(sorted(scores, key=lambda other: (-scores[other], other))[:top], 1):
            confidence = Fraction(together[other], counts[item])
            rows.append(
                {"antecedent": (item,), "consequent": (other,), "rank": rank, "score": scores[other]}
                | {
                    "count": together[other],
                    "confidence": confidence,
                    "lift": confidence * len(baskets) / counts[other],
                }
            )
    return rows


def _by_score(rules, basket):
    """The rules come best first."""
    firing, basket = {}, set(basket)
    for rule in rules:
        for item in set(rule["consequent"]) - basket if basket.issuperset(rule["antecedent"]) else ():
            firing.setdefault(item, {}).setdefault(naive.as_itemset(rule["antecedent"]), rule)
    sums = {item: fsum(rule["score"] for rule in own.values()) for item, own in firing.items()}
    for item in sorted(sums, key=lambda item: (-sums[item], item)):
        antecedent, best = next(iter(firing[item].items()))
        yield item, best["confidence"], best["lift"], antecedent


def _by_confidence(rules, basket):
    for row in naive.recommend(rules, [basket], top=None):
        yield row["item"], row["confidence"], row["lift"], row["antecedent"]


def recommend(rules, baskets, top=3, rank_by="confidence", fill=False):
    counts, rows = Counter(item for basket in baskets for item in set(basket)), []
    rules = sorted(rules, key=lambda r: (-r["score"], -r["confidence"], -r["lift"], naive.as_itemset(r["antecedent"])))
    commonest = sorted(counts, key=lambda item: (-counts[item], item)) if fill else []
    for position, basket in enumerate(baskets):
        offers = list((_by_score if rank_by == "score" else _by_confidence)(rules, basket))
        taken = {*basket, *(item for item, *_ in offers)}
        offers += [(item, counts[item] / len(baskets), 1.0, ()) for item in commonest if item not in taken]
        for rank, (item, confidence, lift, antecedent) in enumerate(offers[:top], 1):
            rows.append(
                {"basket": position, "item": item, "rank": rank}
                | {"confidence": confidence, "lift": lift, "antecedent": antecedent}
            )
    return rows
