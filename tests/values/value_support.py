"""Small databases of valued lines, and comparing `valuable_itemsets` with its slow twin."""

import random
from decimal import Decimal
from fractions import Fraction

import naive_values
import pyarrow as pa
from support import call, create_table, fetch

VALUED = "sales, basket, item, value"
RANGES = [(1, 1), (0, 1), (-1, 1), (-5, 5), (-3, 20), (1, 100)]  # the narrow ones make ties


def random_sales(rng, baskets, items, longest, values):
    """Items repeat within a basket, and one is far commoner than the rest. Some items and values are None."""

    def line():
        item = items // 2 if rng.random() < 0.2 else rng.randrange(items)
        return None if rng.random() < 0.03 else item, None if rng.random() < 0.05 else rng.randint(*values)

    return [[line() for _ in range(rng.randint(0, longest))] for _ in range(baskets)]


def random_options(rng, items, highest):
    options = {"top": rng.choice([1, 2, 5, 20, 1000])} if rng.random() < 0.5 else {}
    if not options or rng.random() < 0.3:
        options["min_value"] = rng.choice([0.5, 1, 2, 3 * highest, 8 * highest])
    choices = {
        "min_count": rng.randint(1, 3),
        "min_support": rng.choice([0.01, 0.1, 0.3]),
        "min_size": rng.randint(1, 3),
        "max_size": rng.randint(3, 5) if rng.random() < 0.5 else None,
        "containing": [rng.choice([items // 2, rng.randrange(items + 1)]) for _ in range(rng.randint(1, 2))],
        "excluding": [rng.randrange(items)],
    }
    options |= {name: choice for name, choice in choices.items() if rng.random() < 0.25}
    if "max_size" in options:
        options["max_size"] = options["max_size"] or options.get("min_size", rng.randint(1, 2))
    return options


def create_valued(con, baskets, groups=None, value_type="BIGINT", seed=0):
    """Store shuffled rows as `sales`. A basket without lines gets one without an item."""
    rows = [(number, *line) for number, lines in enumerate(baskets) for line in lines or [(None, None)]]
    random.Random(seed).shuffle(rows)
    columns = {
        "basket": pa.array([number for number, _, _ in rows], pa.int64()),
        "item": pa.array(
            [item for _, item, _ in rows], None if any(row[1] is not None for row in rows) else pa.int64()
        ),
        "value": pa.array([None if value is None else str(value) for _, _, value in rows], pa.string()),
    }
    create_table(con, "sales", columns | ({"region": [groups[row[0]] for row in rows]} if groups else {}))
    con.execute(f"ALTER TABLE sales ALTER value TYPE {value_type}")


def valuable(con, arguments=VALUED, **options):
    return fetch(con, call("valuable_itemsets", arguments, **options))


def values_of(con, arguments=VALUED, **options):
    return {row["itemset"]: row["value"] for row in valuable(con, arguments, **options)}


def _comparable(row):
    value = row["value"] if isinstance(row["value"], Fraction) else Fraction(Decimal(str(row["value"])))
    return row | {"value": value, "support": float(row["support"])}


def assert_matches_twin(con, baskets, groups=None, **options):
    """Exactly, and with `top` in the same order. Returns the number of rows."""
    rows = [_comparable(row) for row in valuable(con, **options, **({"per": "region"} if groups else {}))]
    options.pop("partitions", None)
    if "top" not in options:
        rows.sort(key=lambda row: (-row["value"], row["size"], row["itemset"]))
    compared = 0
    for group in set(groups or [None]):
        own = [lines for at, lines in enumerate(baskets) if not groups or groups[at] == group]
        expected = [_comparable(row) for row in naive_values.valuable_itemsets(own, **options)]
        assert [row for row in rows if row.get("region") == group] == [
            row | ({"region": group} if groups else {}) for row in expected
        ], options
        compared += len(expected)
    assert compared == len(rows)
    return compared


def check_random_calls(con, seed, calls, value_type="BIGINT", **fixed):
    """Narrow databases go to the dense kernel, and wide ones to the sparse one first."""
    rng = random.Random(seed)
    n_baskets, items, longest = (
        (250, rng.randint(70, 120), 6) if seed % 3 == 0 else (rng.randint(1, 25), rng.randint(1, 9), 10)
    )
    values = RANGES[seed // 3 % len(RANGES)]
    baskets = random_sales(rng, n_baskets, items, longest, values)
    groups = [rng.choice(["north", "north", "south", None]) for _ in baskets] if seed % 2 else None
    create_valued(con, baskets, groups, value_type)
    return sum(
        assert_matches_twin(con, baskets, groups, **random_options(rng, items, values[1]), **fixed)
        for _ in range(calls)
    )
