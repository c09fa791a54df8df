"""Write the synthetic store in store/: python -m sqlmine.sample_data.generate

Nothing in it is real. Baskets are random products plus the patterns in PLANTED and SEQUENCE. Large shops and the
regulars' HABITS add patterns that mean nothing, as they do in real sales.
"""

import csv
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple

SEED = 1
ORDERS = 6000
CUSTOMERS = 500
SEGMENTS = ("family", "single", "student")
STORES = ((1, "High Street", "town"), (2, "Station", "town"), (3, "Seaside", "coast"), (4, "Retail Park", "suburb"))

# sku, name, category, price, margin per unit, and the chance of landing in a basket for no reason
PRODUCTS = (
    ("apples", "Apples, 6 pack", "produce", 2.20, 0.70, 0.14),
    ("bananas", "Bananas, 1 kg", "produce", 1.30, 0.30, 0.20),
    ("basil", "Fresh basil", "produce", 1.50, 0.75, 0.02),
    ("onions", "Onions, 1 kg", "produce", 1.10, 0.35, 0.10),
    ("strawberries", "Strawberries, 400 g", "produce", 3.50, 1.20, 0.05),
    ("tomatoes", "Vine tomatoes, 500 g", "produce", 2.40, 0.80, 0.11),
    ("bread", "Farmhouse loaf", "bakery", 1.90, 0.65, 0.18),
    ("buns", "Burger buns, 4 pack", "bakery", 1.60, 0.70, 0.02),
    ("croissant", "Butter croissant", "bakery", 1.20, 0.75, 0.06),
    ("butter", "Salted butter, 250 g", "dairy", 2.60, 0.50, 0.06),
    ("cream", "Double cream, 300 ml", "dairy", 1.80, 0.55, 0.05),
    ("eggs", "Free-range eggs, 12", "dairy", 3.10, 0.70, 0.12),
    ("milk", "Whole milk, 2 l", "dairy", 1.70, 0.15, 0.22),
    ("oat drink", "Oat drink, 1 l", "dairy", 2.00, 0.70, 0.12),
    ("parmesan", "Parmesan, 200 g", "dairy", 5.40, 2.10, 0.02),
    ("yoghurt", "Greek yoghurt, 500 g", "dairy", 2.10, 0.65, 0.11),
    ("burgers", "Beef burgers, 4 pack", "meat", 4.80, 1.30, 0.03),
    ("chicken", "Chicken thighs, 600 g", "meat", 5.20, 1.10, 0.10),
    ("cereal", "Corn flakes, 500 g", "pantry", 2.70, 0.90, 0.03),
    ("flour", "Plain flour, 1.5 kg", "pantry", 1.20, 0.30, 0.02),
    ("jam", "Raspberry jam, 340 g", "pantry", 2.50, 1.00, 0.02),
    ("mulling spices", "Mulling spices", "pantry", 2.80, 1.60, 0.002),
    ("rice", "Basmati rice, 1 kg", "pantry", 2.30, 0.70, 0.07),
    ("spaghetti", "Spaghetti, 500 g", "pantry", 1.10, 0.25, 0.04),
    ("sugar", "Caster sugar, 1 kg", "pantry", 1.50, 0.30, 0.03),
    ("tomato sauce", "Tomato sauce, 400 g", "pantry", 1.90, 0.70, 0.03),
    ("chocolate", "Dark chocolate, 100 g", "snacks", 2.00, 0.85, 0.12),
    ("ice cream", "Vanilla ice cream, 500 ml", "snacks", 3.90, 1.50, 0.05),
    ("salsa", "Hot salsa, 300 g", "snacks", 2.20, 1.00, 0.01),
    ("tortilla chips", "Tortilla chips, 200 g", "snacks", 1.80, 0.80, 0.03),
    ("beer", "Lager, 4 cans", "drinks", 5.50, 1.10, 0.07),
    ("coffee", "Coffee to go", "drinks", 2.80, 1.90, 0.07),
    ("cola", "Cola, 1.5 l", "drinks", 1.90, 0.55, 0.12),
    ("diet cola", "Diet cola, 1.5 l", "drinks", 1.90, 0.60, 0.11),
    ("red wine", "Red wine, 75 cl", "drinks", 8.50, 2.40, 0.06),
    ("carrier bag", "Carrier bag", "household", 0.30, 0.05, 0.30),
    ("charcoal", "Charcoal, 3 kg", "household", 6.00, 2.20, 0.004),
    ("nappies", "Nappies, 40 pack", "household", 8.90, 1.00, 0.004),
    ("sunscreen", "Sunscreen, 200 ml", "household", 7.50, 3.40, 0.006),
    ("wipes", "Baby wipes, 64 pack", "household", 1.60, 0.75, 0.01),
    ("anchovies", "Anchovies, 50 g", "pantry", 1.70, 0.60, 0.001),
    ("liquorice", "Salt liquorice, 150 g", "snacks", 1.90, 0.80, 0.001),
    ("bird seed", "Bird seed, 1 kg", "garden", 2.90, 1.10, 0.001),
    ("sherry", "Dry sherry, 50 cl", "drinks", 6.50, 1.70, 0.001),
    ("kippers", "Smoked kippers, 200 g", "fish", 2.60, 0.80, 0.001),
    ("marzipan", "Marzipan, 250 g", "pantry", 2.20, 0.90, 0.001),
    ("candles", "Dinner candles, 6", "household", 3.20, 1.50, 0.001),
    ("prunes", "Prunes, 250 g", "pantry", 2.40, 0.85, 0.001),
    ("caviar", "Caviar, 50 g", "fish", 85.00, 30.00, 0.0005),
    ("champagne", "Vintage champagne, 75 cl", "drinks", 65.00, 22.00, 0.0005),
    ("lobster", "Whole lobster", "fish", 48.00, 16.00, 0.0005),
    ("seeds", "Tomato seeds", "garden", 2.50, 1.40, 0.002),
    ("plant pots", "Plant pots, 6", "garden", 3.50, 1.60, 0.002),
    ("plant food", "Plant food, 1 l", "garden", 4.50, 1.90, 0.002),
)


class Pattern(NamedTuple):
    """Products that come together, each with its own chance, in `share` of the baskets it applies to."""

    share: float
    products: dict[str, float]
    stores: tuple[int, ...] = (1, 2, 3, 4)
    quarters: tuple[int, ...] = (1, 2, 3, 4)
    segments: tuple[str, ...] = SEGMENTS


PLANTED = (
    Pattern(0.11, {"spaghetti": 0.95, "tomato sauce": 0.9, "parmesan": 0.5, "basil": 0.3}),
    Pattern(0.07, {"tortilla chips": 0.95, "salsa": 0.85, "beer": 0.55}),
    Pattern(0.08, {"bread": 0.95, "butter": 0.75, "jam": 0.55}),
    Pattern(0.09, {"cereal": 0.95, "milk": 0.9}),
    Pattern(0.05, {"flour": 0.95, "sugar": 0.8, "eggs": 0.8}),
    Pattern(0.14, {"nappies": 0.95, "wipes": 0.8}, segments=("family",)),
    Pattern(0.30, {"coffee": 0.95, "croissant": 0.85}, stores=(2,)),
    Pattern(0.35, {"sunscreen": 0.9, "ice cream": 0.85}, stores=(3,), quarters=(3,)),
    Pattern(0.10, {"burgers": 0.95, "buns": 0.9, "charcoal": 0.55}, quarters=(2, 3)),
    Pattern(0.14, {"strawberries": 0.95, "cream": 0.85}, quarters=(3,)),
    Pattern(0.12, {"mulling spices": 0.9, "red wine": 0.9}, quarters=(4,)),
    Pattern(0.007, {"caviar": 1, "champagne": 1, "lobster": 1}),
)
SUBSTITUTES = (("milk", "oat drink"), ("cola", "diet cola"))

# The share of orders that are large shops, and how much likelier a product is to land in one for no reason.
LARGE_SHARE, LARGE_FACTOR, SMALL_FACTOR = 0.12, 3.2, 0.7

# By customer: what only this regular buys, again and again.
HABITS = {
    1: ("anchovies", "liquorice"),
    2: ("bird seed", "sherry"),
    3: ("kippers", "marzipan"),
    4: ("candles", "prunes"),
}
ORDERS_PER_REGULAR = 80

# Each gardener buys these in turn, some days apart, and after each may give up.
SEQUENCE = ("seeds", "plant pots", "plant food")
GARDENERS, DAYS_APART, GOES_ON = 150, (3, 10), 0.85


def _day(order: int) -> date:
    return date(2025, 1, 1) + timedelta(order * 365 // ORDERS)


def _errands(random: Random) -> dict[int, tuple[int, tuple[str, ...]]]:
    """The orders that a gardener or a regular came for: by order, the customer and what they came to buy."""
    errands: dict[int, tuple[int, tuple[str, ...]]] = {}
    for gardener in random.sample([each for each in range(1, CUSTOMERS + 1) if each not in HABITS], GARDENERS):
        first = _day(random.randrange(ORDERS * 11 // 12))
        days = accumulate((timedelta(random.randint(*DAYS_APART)) for _ in SEQUENCE[1:]), initial=first)
        for sku, day in zip(SEQUENCE, days, strict=True):
            errands[random.choice([order for order in _orders_on(day) if order not in errands])] = gardener, (sku,)
            if random.random() > GOES_ON:
                break
    for regular, habit in HABITS.items():
        for order in random.sample([order for order in range(ORDERS) if order not in errands], ORDERS_PER_REGULAR):
            errands[order] = regular, habit
    return errands


def _orders_on(day: date) -> range:
    return range(bisect_left(range(ORDERS), day, key=_day), bisect_right(range(ORDERS), day, key=_day))


def _basket(random: Random, store: int, day: date, segment: str, errand: tuple[str, ...]) -> list[str]:
    factor = LARGE_FACTOR if random.random() < LARGE_SHARE else SMALL_FACTOR
    products = {*errand, *(sku for sku, *_, chance in PRODUCTS if random.random() < factor * chance)}
    for pattern in PLANTED:
        applies = store in pattern.stores and (day.month + 2) // 3 in pattern.quarters and segment in pattern.segments
        if applies and random.random() < pattern.share:
            products |= {sku for sku, chance in pattern.products.items() if random.random() < chance}
    for usual, substitute in SUBSTITUTES:
        if usual in products:
            products.discard(substitute)
    return sorted(products) or _basket(random, store, day, segment, errand)


def _write(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def write_store(folder: Path) -> None:
    random = Random(SEED)
    segments = {customer: random.choice(SEGMENTS) for customer in range(1, CUSTOMERS + 1)}
    errands, sales = _errands(random), []
    for order in range(ORDERS):
        day, store = _day(order), random.choice(STORES)[0]
        customer, errand = errands.get(order) or (random.randint(1, CUSTOMERS), ())
        for sku in _basket(random, store, day, segments[customer], errand):
            sales.append((order + 1, sku, store, customer, day, random.choice((1, 1, 1, 1, 1, 2, 2, 3))))
    _write(folder / "sales.csv", "order_id product store_id customer_id sold_on quantity", sales)
    _write(folder / "products.csv", "sku name category price margin", (product[:-1] for product in PRODUCTS))
    _write(folder / "stores.csv", "store_id name region", STORES)
    _write(folder / "customers.csv", "customer_id segment", segments.items())


if __name__ == "__main__":
    write_store(Path(__file__).parent / "store")
