"""Running the command line, and the sample store read without DuckDB."""

import csv
import json
import os
import sys
from collections import Counter, defaultdict
from functools import cache
from importlib.resources import files
from itertools import combinations
from pathlib import Path

import duckdb
import pexpect
from typer.testing import CliRunner

from sqlmine.cli import app

ROOT = Path(__file__).parents[2]
SQLMINE = [sys.executable, "-c", "from sqlmine.cli import main; main()"]
SAVED_FINDINGS = """FROM (VALUES
    (['cake mix', 'frosting'], 2, 1189, 0.0076, 65.9, 18.05, 1551.2, 653, ['frosting'], ['cake mix'], 0.68, 52.8),
    (['beer', 'liquor', 'wine'], 3, 19, 0.0019, 0.9, 21.1, 40.7, 19, ['liquor', 'wine'], ['beer'], 0.9, 11.2)
) findings(itemset, size, count, support, expected, adjusted_lift, surprise, customers, antecedent, consequent,
           confidence, lift)"""


def invoke(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def run(*arguments, stdin=None):
    result = invoke(*arguments, stdin=stdin)
    assert result.exit_code == 0, result.output
    return result


def run_json(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)


def refused(*arguments):
    """Return the message of a command that must fail."""
    result = invoke(*arguments)
    assert result.exit_code != 0
    assert result.stdout == ""
    return result.stderr


def on_terminal(*arguments, columns=80, **environment):
    environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", **environment}
    environment = {name: str(value) for name, value in environment.items() if name not in ("COLUMNS", "LINES")}
    command, *rest = [*SQLMINE, *map(str, arguments)]
    return pexpect.spawn(command, rest, env=environment, dimensions=(40, columns), encoding="utf-8", timeout=30)


def plain_sql(database, query, parameters=None):
    with duckdb.connect(database) as con:
        return con.execute(query, parameters).fetchall()


def save_baskets(database, baskets):
    """Write a table `t` of `basket, item`."""
    plain_sql(
        database,
        "CREATE TABLE t AS SELECT basket, unnest(items) AS item FROM unnest(?) WITH ORDINALITY u(items, basket)",
        [baskets],
    )
    return database


@cache
def store_rows(table):
    return list(csv.DictReader((files("sqlmine.sample_data") / "store" / f"{table}.csv").read_text().splitlines()))


def store_baskets(keep=lambda sale: True):
    """Each order's products, by order id."""
    baskets = defaultdict(set)
    for sale in filter(keep, store_rows("sales")):
        baskets[int(sale["order_id"])].add(sale["product"])
    return baskets


def subset_counts(baskets, max_size):
    sizes = range(1, max_size + 1)
    return Counter(subset for basket in baskets for size in sizes for subset in combinations(sorted(basket), size))


def rules_of(counts, min_count, min_confidence=0):
    """Each rule's count and confidence, by antecedent and the one item of its consequent."""
    rules = {}
    for itemset, count in counts.items():
        for item in itemset if count >= min_count and len(itemset) > 1 else ():
            antecedent = tuple(other for other in itemset if other != item)
            if count / counts[antecedent] >= min_confidence:
                rules[antecedent, item] = count, count / counts[antecedent]
    return rules
