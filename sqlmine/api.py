"""The Python interface: connections, and a twin of each table function that runs the same SQL.

A twin's tables may be pandas, Polars or Arrow data, DuckDB relations, table names or file paths. Its columns are names,
several for a composite key, or else SQL expressions. The relation that comes back belongs to `con`, or to the
connection of a relation given, or else to DuckDB's default connection.
"""

import os
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlmine.engine import registration
from sqlmine.engine.sessions import progress as progress
from sqlmine.engine.twins import twin
from sqlmine.functions import findings, itemsets, names, offers, patterns, rules, scalars, sequences, summaries, values
from sqlmine.mining.incremental import Dfis as Dfis


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: dict[str, Any] | None = None,
    *,
    executor: Any = None,
) -> Connection:
    """Open a DuckDB connection with the mining functions. With a Dask client as `executor`, its workers help."""
    return register(duckdb.connect(os.fspath(database), read_only, config or {}), executor=executor)


def register(con: Connection, *, executor: Any = None) -> Connection:
    """Add the mining functions to a connection or cursor, and return it. Nothing is written to the database."""
    registration.register(con, executor)
    return con


# Spelled out so that editors and mypy know them.
strongest_associations = twin(findings.strongest_associations)
contrast_itemsets = twin(findings.contrast_itemsets)
frequent_itemsets = twin(itemsets.frequent_itemsets)
closed_itemsets = twin(itemsets.closed_itemsets)
maximal_itemsets = twin(itemsets.maximal_itemsets)
generator_itemsets = twin(itemsets.generator_itemsets)
nonderivable_itemsets = twin(itemsets.nonderivable_itemsets)
support_profile = twin(itemsets.support_profile)
association_rules = twin(rules.association_rules)
valuable_itemsets = twin(values.valuable_itemsets)
frequent_sequences = twin(sequences.frequent_sequences)
sequential_rules = twin(sequences.sequential_rules)
count_itemsets = twin(patterns.count_itemsets)
score_rules = twin(patterns.score_rules)
matching_baskets = twin(patterns.matching_baskets)
also_bought = twin(offers.also_bought)
recommend = twin(offers.recommend)
name_items = twin(names.name_items)
expand_itemsets = twin(summaries.expand_itemsets)
support_bounds = twin(summaries.support_bounds)
sqlmine_last_run = twin(scalars.sqlmine_last_run)
