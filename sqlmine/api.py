"""The Python interface: connections, and a twin of each table function that runs the same SQL.

A twin's tables may be pandas, Polars or Arrow data, DuckDB relations, table names or file paths. `basket`, `item` and
`per` are column names, several for a composite key, or else SQL expressions. The relation that comes back belongs to
`con`, or to the connection of a relation given, or else to DuckDB's default connection.
"""

import os
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, TypedDict, Unpack

import duckdb
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlmine.engine import registration
from sqlmine.engine.quoting import identifier, literal
from sqlmine.engine.sessions import progress as progress
from sqlmine.errors import OptionError
from sqlmine.mining.itemsets.incremental import Dfis as Dfis
from sqlmine.options import FUNCTIONS

Table = Any
Column = str | Sequence[str] | None


class Limits(TypedDict, total=False):
    con: Connection | None
    partitions: int | None
    max_results: int | None


class GroupOptions(Limits, total=False):
    per: Column


class Thresholds(GroupOptions, total=False):
    min_support: float | Decimal | None
    min_count: int | None


class ItemsetOptions(Thresholds, total=False):
    min_size: int | None
    max_size: int | None
    containing: Iterable[Any] | None
    excluding: Iterable[Any] | None


class RankedOptions(ItemsetOptions, total=False):
    top: int | None


class SummaryOptions(Thresholds, total=False):
    max_rule_depth: int | None


class RuleOptions(RankedOptions, total=False):
    min_confidence: float | Decimal | None
    min_lift: float | Decimal | None
    max_consequent_size: int | None
    antecedent_in: Iterable[Any] | None
    consequent_in: Iterable[Any] | None
    prune_redundant: bool | None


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


def call_sql(function: str, *arguments: str, **options: Any) -> str:
    """Write a call. The arguments, `basket`, `item` and `per` are SQL already; other options are Python values."""
    accepted = (*FUNCTIONS[function].arguments, *FUNCTIONS[function].options)
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - set(accepted):
        candidates = get_close_matches(name, accepted) or FUNCTIONS[function].options
        raise OptionError(f"{function} has no option {name}. Candidates: {', '.join(candidates)}.")
    named = (
        f"{name} := {value if name in ('basket', 'item', 'per') else literal(value)}" for name, value in given.items()
    )
    return f"FROM {function}({', '.join([*arguments, *named])})"


def _expression(column: Column, columns: list[str]) -> str | None:
    if column is None:
        return None
    if isinstance(column, Sequence) and not isinstance(column, str):
        parts = [str(_expression(part, columns)) for part in column]
        return f"({', '.join(parts)})"
    is_name = str(column).lower() in map(str.lower, columns)
    return identifier(str(column)) if is_name else str(duckdb.SQLExpression(column))


def _run(function: str, *tables: Table, con: Connection | None = None, **options: Any) -> Relation:
    owners = (table._con for table in tables if isinstance(table, Relation))
    con = register(con or next(owners, None) or duckdb.default_connection())
    # DuckDB finds data by the name of a variable in the calling frame, and the relation then keeps hold of it.
    sqlmine_first, sqlmine_second, *_ = *tables, None, None  # noqa: F841
    names = [
        literal(os.fspath(table)) if isinstance(table, str | os.PathLike) else variable
        for table, variable in zip(tables, ("sqlmine_first", "sqlmine_second"), strict=False)
    ]
    if "item" in options:
        columns = con.sql(f"FROM query_table({names[-1]})").columns
        options |= {name: _expression(options.get(name), columns) for name in ("basket", "item", "per")}
    return con.sql(call_sql(function, *names, **options))


def frequent_itemsets(
    source: Table, basket: Column = None, item: Column = None, **options: Unpack[RankedOptions]
) -> Relation:
    """Every itemset that meets the threshold."""
    return _run("frequent_itemsets", source, basket=basket, item=item, **options)


def closed_itemsets(
    source: Table, basket: Column = None, item: Column = None, **options: Unpack[RankedOptions]
) -> Relation:
    """Frequent itemsets with no superset of equal count."""
    return _run("closed_itemsets", source, basket=basket, item=item, **options)


def maximal_itemsets(
    source: Table, basket: Column = None, item: Column = None, **options: Unpack[ItemsetOptions]
) -> Relation:
    """Frequent itemsets with no frequent superset."""
    return _run("maximal_itemsets", source, basket=basket, item=item, **options)


def nonderivable_itemsets(
    source: Table, basket: Column = None, item: Column = None, **options: Unpack[SummaryOptions]
) -> Relation:
    """A small summary from which every frequent itemset and its count follow."""
    return _run("nonderivable_itemsets", source, basket=basket, item=item, **options)


def association_rules(
    source: Table, basket: Column = None, item: Column = None, **options: Unpack[RuleOptions]
) -> Relation:
    """Rules, with confidence, lift and more."""
    return _run("association_rules", source, basket=basket, item=item, **options)


def count_itemsets(
    patterns: Table, source: Table, basket: Column = None, item: Column = None, **options: Unpack[GroupOptions]
) -> Relation:
    """Count the `itemset` column of `patterns` on this data."""
    return _run("count_itemsets", patterns, source, basket=basket, item=item, **options)


def score_rules(
    rules: Table, source: Table, basket: Column = None, item: Column = None, **options: Unpack[GroupOptions]
) -> Relation:
    """Measure given rules on this data."""
    return _run("score_rules", rules, source, basket=basket, item=item, **options)


def matching_baskets(
    patterns: Table, source: Table, basket: Column = None, item: Column = None, **options: Unpack[Limits]
) -> Relation:
    """Each basket that holds each itemset."""
    return _run("matching_baskets", patterns, source, basket=basket, item=item, **options)


def recommend(
    rules: Table, source: Table, basket: Column = None, item: Column = None, *, top: int = 3, **options: Unpack[Limits]
) -> Relation:
    """The items each basket lacks, each by its best rule."""
    return _run("recommend", rules, source, basket=basket, item=item, top=top, **options)


def expand_itemsets(summary: Table, *, max_results: int | None = None, con: Connection | None = None) -> Relation:
    """Every frequent itemset, from a `nonderivable_itemsets` table alone."""
    return _run("expand_itemsets", summary, max_results=max_results, con=con)


def support_bounds(summary: Table, patterns: Table, *, con: Connection | None = None) -> Relation:
    """Bounds on the counts of given itemsets, from a `nonderivable_itemsets` table alone."""
    return _run("support_bounds", summary, patterns, con=con)


def support_profile(
    source: Table,
    basket: Column = None,
    item: Column = None,
    *,
    kind: str = "frequent",
    max_size: int | None = None,
    con: Connection | None = None,
) -> Relation:
    """How many itemsets each threshold gives."""
    return _run("support_profile", source, basket=basket, item=item, kind=kind, max_size=max_size, con=con)


def sqlmine_last_run(*, con: Connection | None = None) -> Relation:
    """What the last call on the connection read and did."""
    return _run("sqlmine_last_run", con=con)
