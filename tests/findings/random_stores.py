"""Seeded stores in which some items really go together, and seeded options to mine them with."""

import random

from naive_findings import Basket


def random_store(rng):
    """Baskets of uneven size, with bundles that cause the target, regulars, and an item that follows another."""
    items = rng.sample(range(100), rng.randint(4, 9))
    chances = {item: rng.choice([0.03, 0.15, 0.3, 0.5, 0.8]) for item in items}
    bundles = [set(rng.sample(items, rng.randint(2, 4))) for _ in range(rng.randint(0, 3))]
    follows, is_conditional = rng.random() < 0.3, rng.random() < 0.5
    customers, segments, regions = rng.choice([5, 40, 400]), rng.choice([2, 30]), rng.choice([2, 5])
    baskets = []
    for _ in range(rng.choice([12, 70, 300, 700])):
        appetite = rng.choice([0.3, 1, 1.5])
        bought = {item for item in items if rng.random() < chances[item] * appetite}
        for bundle in bundles:
            if bundle - bought == {min(bundle)} if is_conditional else rng.random() < 0.15:
                bought |= bundle
        if follows and items[0] in bought:
            bought.add(items[1])
        chance = 0.95 if any(bundle <= bought for bundle in bundles) else 0.1 * appetite
        labels = [rng.choice([None, *[rng.randrange(values)] * 6]) for values in (customers, segments, regions)]
        target = None if rng.random() < 0.05 else rng.random() < chance
        baskets.append(Basket(frozenset(bought), labels[0], labels[1], target, labels[2]))
    return baskets, items


def random_case(seed):
    """Return baskets, and options as the naive twins take them, plus `top` and `per`."""
    rng = random.Random(seed)
    baskets, items = random_store(rng)
    choices = {
        "top": (0.7, rng.choice([1, 2, 5, 20, 10_000])),
        "max_size": (0.7, rng.choice([2, 4, 5, 6, 50])),
        "min_size": (0.2, rng.choice([2, 3, 4])),
        "min_count": (0.2, rng.choice([2, 5, 20])),
        "min_support": (0.1, rng.choice([0.02, 0.1])),
        "containing": (0.25, rng.sample(items, rng.choice([1, 1, 2, 3]))),
        "excluding": (0.2, rng.sample([*items, 100], 2)),
        "customer": (0.5, True),
        "adjust_for": (0.3, True),
        "adjust_for_size": (0.4, False),
        "min_surprise": (0.7, rng.choice([0, 0, 0.001, 0.5, 3.1])),
        "different": (0.2, {item: rng.choice([None, "a", "b", "c", "d"]) for item in items}),
        "per": (0.25, True),
    }
    options = {name: value for name, (chance, value) in choices.items() if rng.random() < chance}
    if options.get("min_size", 1) > options.get("max_size", 3):
        options["max_size"] = options["min_size"]
    return baskets, options


def knife_edge_store(seed):
    """Return baskets and options for which the search's bounds are nearly or wholly reached.

    The last item is there when an even number of the others are missing, so each follows from all the rest."""
    rng = random.Random(seed)
    size, times, baskets = rng.choice([4, 5]), rng.choice([5, 20]), []
    for segment in range(rng.choice([1, 2])):
        for bits in range(2 ** (size - 1)):
            items = {item for item in range(size - 1) if bits >> item & 1}
            is_even = (size - 1 - len(items)) % 2 == 0
            is_target = len(items) == size - 1 if seed % 2 else is_even
            items |= {size} if is_even else set()
            copies = times + rng.choice([0, 0, 1])
            baskets += [Basket(frozenset(items), rng.randrange(3 * times), segment, is_target) for _ in range(copies)]
    options = {"max_size": size, "adjust_for_size": False, "adjust_for": True}
    return baskets, options | ({"customer": True} if rng.random() < 0.5 else {})
