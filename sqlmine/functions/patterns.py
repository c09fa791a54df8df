"""Given itemsets and rules against data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Unpack

from sqlmine.functions.arguments import Basket, Counting, Item, Limits, SourceTable, Table
from sqlmine.functions.columns import ITEMSET_COLUMNS, RULE_COLUMNS
from sqlmine.functions.declaration import GROUP, ITEMS, Advice, Columns, plain_columns, table_function
from sqlmine.options import TableInput

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result

SIDES = ("antecedent", "consequent")
FEWER = Advice(otherwise="fewer patterns or baskets at a time")
BASKET = Columns({"group": GROUP}, {"basket": "$group"})

Patterns = Annotated[
    Table, TableInput("A table with an itemset column, or a table of rules.", ("itemset",), takes_rules=True)
]
Rules = Annotated[Table, TableInput("A table with antecedent and consequent columns.", SIDES)]


def _count(
    patterns: Patterns, source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[Counting]
) -> None: ...


@table_function(_count, ITEMSET_COLUMNS, advice=FEWER)
def count_itemsets(job: Job) -> Result:
    """Count given itemsets on this data."""
    from sqlmine.mining.matching import patterns

    return job.result(patterns.count_itemsets(job.partitions, job.groups, job.tables["patterns"], job.allowance()))


def _score(
    rules: Rules, source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[Counting]
) -> None: ...


@table_function(_score, RULE_COLUMNS, advice=FEWER)
def score_rules(job: Job) -> Result:
    """Measure given rules on this data."""
    from sqlmine.mining.matching import patterns

    return job.result(patterns.score_rules(job.partitions, job.groups, job.tables["rules"], job.allowance()))


def _match(
    patterns: Patterns, source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[Limits]
) -> None: ...


@table_function(_match, plain_columns(itemset=ITEMS) | BASKET, advice=FEWER, reports_baskets=True)
def matching_baskets(job: Job) -> Result:
    """Each basket that holds each itemset."""
    from sqlmine.mining.matching import patterns

    return job.result(patterns.matching_baskets(job.partitions, job.tables["patterns"], job.allowance()))
