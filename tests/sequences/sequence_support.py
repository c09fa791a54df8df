"""Random histories, and comparing what is mined from them with the definitions."""

import random

import naive_sequences
import pyarrow as pa
from support import assert_same_rows, create_table, mine

FUNCTIONS = ["frequent_sequences", "sequential_rules"]
VISITS = "visits, customer, time, item"


def random_rows(seed, customers=25, most_rows=9, times=6, items=5):
    """Shuffled rows of customer, time and item, with ties in time, repeated rows and some NULL in every column."""
    rng = random.Random(seed)
    labels = rng.sample(range(-20, 60), items)
    rows = [
        (customer, rng.randrange(times) - 2, rng.choices(labels, range(1, items + 1))[0])
        for customer in range(customers)
        for _ in range(rng.randint(1, most_rows))
    ]
    rows += [(None, 1, labels[0]), (0, None, labels[0]), (customers, None, labels[0]), (customers + 1, 1, None)]
    rng.shuffle(rows)
    return rows


def rows_from(text):
    """Read `a bc; b`: one customer with the steps {a} and {b, c}, and one with {b}. A `-` is a time without items."""
    return [
        (customer, time, item)
        for customer, history in enumerate(text.split(";"))
        for time, step in enumerate(history.split())
        for item in step.strip("-")
    ]


def region_of(customer):
    return [None, "north", "south"][(customer or 0) % 3]


def visits_table(rows):
    customers, times, items = zip(*rows, strict=True)
    return pa.table({"customer": customers, "time": times, "item": items, "region": list(map(region_of, customers))})


def create_visits(con, rows):
    create_table(con, "visits", visits_table(rows_from(rows) if isinstance(rows, str) else rows))


def spelled(sequence):
    return " ".join("".join(step) for step in sequence)


def sequence_counts(con, arguments=VISITS, **options):
    rows = mine(con, "frequent_sequences", arguments, **({"min_count": 1} | options))
    return {spelled(row["sequence"]): row["count"] for row in rows}


def whole_sequence(row):
    return row["sequence"] if "sequence" in row else (*row["antecedent"], row["consequent"])


def assert_matches_definition(con, function, rows, per=None, partitions=None, **options):
    """Mine `visits`, which holds `rows`, and compare the rows and their order. Returns the number of rows."""
    expected = []
    for region in ("north", "south", None) if per else ["all"]:
        found = getattr(naive_sequences, function)(
            [row for row in rows if region in ("all", region_of(row[0]))], **options
        )
        ordered = found if "top" in options else sorted(found, key=whole_sequence)
        expected += [{"region": region} | row if per else row for row in ordered]
    extra = {name: value for name, value in {"per": per, "partitions": partitions}.items() if value}
    actual = mine(con, function, VISITS, **options, **extra)
    assert_same_rows(actual, expected)
    assert list(map(whole_sequence, actual)) == list(map(whole_sequence, expected))
    return len(expected)
