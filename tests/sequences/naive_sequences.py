"""Slow, obvious definitions of `frequent_sequences` and `sequential_rules`: the oracle for the tests.

Rows are `(customer, time, item)`. A sequence is a tuple of steps, and a step a sorted tuple of items.
"""

from collections import defaultdict
from fractions import Fraction

from naive import as_typed, threshold


def histories_of(rows):
    """Return each customer's steps, as a dict from time to items."""
    histories = defaultdict(lambda: defaultdict(set))
    for customer, time, item in rows:
        if customer is not None and time is not None:
            histories[customer][time].update([] if item is None else [item])
    return list(histories.values())


def has(history, sequence, max_gap=None):
    def follows(earlier, later):
        return earlier < later and (max_gap is None or later <= earlier + max_gap)

    ends = [time for time, items in history.items() if items.issuperset(sequence[0])]
    for step in sequence[1:]:
        holding = [time for time, items in history.items() if items.issuperset(step)]
        ends = [time for time in holding if any(follows(end, time) for end in ends)]
    return bool(ends)


def items_of(sequence):
    return [item for step in sequence for item in step]


def frequent_counts(histories, min_count, max_gap, max_size):
    """Grow sequences at their end, an item at a time: whoever has a sequence has all its beginnings."""
    items, found = sorted({item for history in histories for step in history.values() for item in step}), {}

    def grow(sequence, holders):
        longer = [(*sequence, (item,)) for item in items]
        longer += [(*sequence[:-1], (*sequence[-1], item)) for item in items if sequence and item > sequence[-1][-1]]
        for candidate in longer:
            having = [history for history in holders if has(history, candidate, max_gap)]
            if len(having) >= min_count:
                found[candidate] = len(having)
                if len(items_of(candidate)) != max_size:
                    grow(candidate, having)

    grow((), histories)
    return found


def frequent_sequences(
    rows, min_support=0, min_count=1, top=None, min_size=1, max_size=None, containing=(), excluding=(), max_gap=None
):
    """Return the rows best first."""
    histories = histories_of(rows)
    counts = frequent_counts(histories, threshold(histories, min_support, min_count), max_gap, max_size)
    found = [
        {"sequence": sequence, "size": len(items), "count": count, "support": Fraction(count, len(histories))}
        for sequence, count in counts.items()
        if len(items := items_of(sequence)) >= min_size
        and set(containing) <= set(items)
        and not set(excluding) & set(items)
    ]
    return sorted(found, key=lambda row: (-row["count"], row["size"], row["sequence"]))[:top]


def sequential_rules(
    rows,
    top=None,
    min_confidence=0,
    min_lift=0,
    max_consequent_size=1,
    antecedent_in=None,
    consequent_in=None,
    **options,
):
    """Return the rows best first."""
    histories, rules = histories_of(rows), []
    for row in frequent_sequences(rows, **options):
        antecedent, consequent = row["sequence"][:-1], row["sequence"][-1]
        sides = ((items_of(antecedent), antecedent_in), (consequent, consequent_in))
        if not antecedent or len(consequent) > max_consequent_size:
            continue
        if any(allowed is not None and not set(items) <= set(allowed) for items, allowed in sides):
            continue
        antecedent_count = sum(has(history, antecedent, options.get("max_gap")) for history in histories)
        consequent_count = sum(has(history, (consequent,)) for history in histories)
        confidence = Fraction(row["count"], antecedent_count)
        lift = confidence / Fraction(consequent_count, len(histories))
        if confidence >= as_typed(min_confidence) and lift >= as_typed(min_lift):
            rules.append(
                {
                    "antecedent": antecedent,
                    "consequent": consequent,
                    "count": row["count"],
                    "support": row["support"],
                    "confidence": confidence,
                    "lift": lift,
                    "antecedent_count": antecedent_count,
                    "consequent_count": consequent_count,
                    "customers": len(histories),
                }
            )
    return rules[:top]
