"""What the tests share: small databases, the SQL to mine them, and comparing rows with the oracle's."""

import math
import random
import re
import subprocess
import sys
from fractions import Fraction
from functools import partial
from pathlib import Path

import duckdb
import naive
import pyarrow as pa
import pytest

from benchmarks.datasets import DEFAULT_DATA

ITEMSET_FUNCTIONS = [
    "frequent_itemsets",
    "closed_itemsets",
    "maximal_itemsets",
    "generator_itemsets",
    "nonderivable_itemsets",
]
MINING_FUNCTIONS = [*ITEMSET_FUNCTIONS, "association_rules"]
SALES = "sales, basket, item"

DFIS_EXAMPLE = ["ABCD", "BCE", "ABCE", "BDE", "ABCD"]
DFNDI_EXAMPLE = ["abcd", "abc", "abde", "ce", "bde", "abe", "ace", "ade", "bce", "bde"]
# Its non-derivable itemsets at count 2, each with its count, lower bound and upper bound.
DFNDI_SUMMARY = {
    "": (10, 10, 10),
    **{item: (n, 0, 10) for item, n in {"a": 6, "b": 7, "c": 5, "d": 5, "e": 8}.items()},
    **{"ab": (4, 3, 6), "ac": (3, 1, 5), "ad": (3, 1, 5), "ae": (4, 4, 6), "bc": (3, 2, 5), "bd": (4, 2, 5)},
    **{"be": (5, 5, 7), "ce": (3, 3, 5), "de": (4, 3, 5), "abc": (2, 1, 2), "abd": (2, 2, 3)},
}

needs_shared_data = pytest.mark.skipif(not DEFAULT_DATA.is_dir(), reason="no shared folder beside the checkout")


def parse_baskets(text):
    """Read `a b*3; c`: three baskets {a, b} and one basket {c}."""
    baskets = []
    for part in text.split(";"):
        items, _, times = part.partition("*")
        baskets += [items.split()] * int(times or 1)
    return baskets


def parse_counts(text):
    """Read `a:7 a+b:3`: itemsets with their counts."""
    return {tuple(items.split("+")): int(n) for items, n in (word.split(":") for word in text.split())}


def random_baskets(seed, n_baskets=40, n_items=8, density=0.45):
    """Items differ in popularity, in an order unrelated to their own, so that recoding by count matters."""
    rng = random.Random(seed)
    chances = {item: density * rng.uniform(0.5, 1.5) for item in rng.sample(range(10 * n_items), n_items)}
    return [[item for item, chance in chances.items() if rng.random() < chance] for _ in range(n_baskets)]


def distinct_items(baskets):
    return sorted({item for basket in baskets for item in basket})


def sales_table(baskets, groups=None):
    """Return shuffled rows of `basket` (its position), `item` and, given a group per basket, `region`."""
    baskets = parse_baskets(baskets) if isinstance(baskets, str) else baskets
    pairs = [(position, item) for position, basket in enumerate(baskets) for item in basket or [None]]
    random.Random(0).shuffle(pairs)
    item_type = None if any(baskets) else pa.int64()
    columns = {
        "basket": pa.array([position for position, _ in pairs], pa.int64()),
        "item": pa.array([item for _, item in pairs], item_type),
    }
    if groups is not None:
        columns["region"] = [groups[position] for position, _ in pairs]
    return pa.table(columns)


def create_table(con, name, columns):
    """Store an Arrow table, or a dict of columns."""
    con.register("incoming", pa.table(columns))
    con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM incoming")
    con.unregister("incoming")


def create_sales(con, baskets, groups=None, name="sales"):
    create_table(con, name, sales_table(baskets, groups))


def literal(value):
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return str(value)


def call(function, arguments=SALES, **options):
    """Render a query. `arguments` and `per` are SQL; the other options are Python values."""
    named = [f"{name} := {value if name == 'per' else literal(value)}" for name, value in options.items()]
    return f"FROM {function}({', '.join([arguments, *named])})"


def frozen(value):
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def as_rows(result):
    """Turn a relation or an executed connection into dicts whose lists are tuples."""
    names = [column[0] for column in result.description]
    return [dict(zip(names, frozen(row), strict=True)) for row in result.fetchall()]


def fetch(con, query, parameters=None):
    return as_rows(con.execute(query, parameters))


def scalar(con, query, parameters=None):
    ((value,),) = con.execute(query, parameters).fetchall()
    return frozen(value)


def mine(con, function="frequent_itemsets", arguments=SALES, **options):
    return fetch(con, call(function, arguments, **options))


def counts_of(rows):
    counts = {row["itemset"]: row["count"] for row in rows}
    assert len(counts) == len(rows), "an itemset is repeated"
    return counts


def mined_counts(con, function="frequent_itemsets", arguments=SALES, **options):
    """Return each itemset's count; the threshold is count 1 unless one is given."""
    return counts_of(mine(con, function, arguments, **({"min_count": 1} | options)))


def bounds_of(rows):
    return {"".join(row["itemset"]): (row["count"], row["lower_bound"], row["upper_bound"]) for row in rows}


def by_rule(rows, column):
    """Return `column` by rule, spelled `a+b>c`."""
    return {"+".join(row["antecedent"]) + ">" + "+".join(row["consequent"]): row[column] for row in rows}


def assert_same_rows(actual, expected):
    """Compare rows in any order: the same columns, measures to within rounding, all else exactly."""

    def identity(row):
        return repr([value for value in row.values() if not isinstance(value, float | Fraction)])

    actual, expected = sorted(actual, key=identity), sorted(expected, key=identity)
    assert list(map(identity, actual)) == list(map(identity, expected))
    for got, wanted in zip(actual, expected, strict=True):
        assert list(got) == list(wanted)
        for column, value in wanted.items():
            if isinstance(value, float | Fraction):
                assert math.isclose(got[column], value, rel_tol=1e-9, abs_tol=1e-12), (column, got, wanted)


def expected_rows(function, baskets, groups=None, **options):
    """Return the oracle's rows, per group if there are groups."""
    options.pop("partitions", None)
    definition = partial(getattr(naive, function), **options)
    return definition(baskets) if groups is None else naive.per_group(definition, baskets, groups, "region")


def assert_matches_definition(con, function, baskets, groups=None, **options):
    """Mine `sales`, which holds `baskets`, and compare with the oracle. Returns the number of rows."""
    per = {} if groups is None else {"per": "region"}
    expected = expected_rows(function, baskets, groups, **options)
    assert_same_rows(mine(con, function, **options, **per), expected)
    return len(expected)


def assert_plain(message, *words):
    assert not re.search("Python exception|Traceback|INTERNAL", message), message
    for word in words:
        assert re.search(word, message, re.IGNORECASE), f"{word!r} is missing from: {message}"


def message_of(error):
    """Drop DuckDB's echo of the query, in which any argument's name would be found."""
    return str(error).split("\nLINE ")[0].strip()


def refusal(con, query, *words):
    """Check that `query` fails with a plain message that matches each of `words`, and that `con` survives it."""
    with pytest.raises(duckdb.Error) as failure:
        fetch(con, query)
    message = message_of(failure.value)
    assert_plain(message, *words)
    assert scalar(con, "SELECT 42") == 42
    return message


def suggested_min_count(message):
    return int(re.search(r"min_count := (\d+)", message)[1])


def in_subprocess(function, *arguments, timeout=300, env=None):
    """Run a test module's function in a new interpreter, so that a crash or a limit stays there."""
    folder = Path(__file__).parent
    paths = [str(Path(function.__code__.co_filename).parent), str(folder), str(folder.parent)]
    code = (
        f"import sys; sys.path[:0] = {paths!r}; import {function.__module__} as module; "
        f"module.{function.__name__}(*{arguments!r})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=timeout, env=env)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stderr}"
    return done
