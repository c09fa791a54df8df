"""The kinds of itemsets, and how many of each a threshold gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Unpack

from sqlmine.errors import OptionError
from sqlmine.functions.advice import MAX_SIZE, TOP, raising_min_count
from sqlmine.functions.arguments import (
    Basket,
    Connection,
    Counting,
    Item,
    ItemsetOptions,
    MaxSize,
    RankedOptions,
    SourceTable,
)
from sqlmine.functions.columns import BOUNDS, ITEMSET_COLUMNS
from sqlmine.functions.declaration import Command, TableFunction, plain_columns, table_function
from sqlmine.options import Thresholds, Value, one_of, whole

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result

_BEST_FIRST = "count DESC, size, itemset"


class SummaryOptions(Thresholds, Counting, total=False):
    max_rule_depth: Annotated[int | None, Value("Use only deduction rules up to this depth.", whole(0))]


def _ranked(
    source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[RankedOptions]
) -> None: ...
def _unranked(
    source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[ItemsetOptions]
) -> None: ...
def _summary(
    source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[SummaryOptions]
) -> None: ...


@table_function(
    _ranked,
    ITEMSET_COLUMNS,
    needs_threshold=True,
    advice=raising_min_count(TOP, MAX_SIZE, otherwise="a condensed form such as closed_itemsets or maximal_itemsets"),
    command=Command("frequent", _BEST_FIRST),
)
def frequent_itemsets(job: Job) -> Result:
    """Every itemset that meets the threshold."""
    from sqlmine.mining.itemsets.frequent import FREQUENT

    return job.itemsets(FREQUENT)


@table_function(
    _ranked,
    ITEMSET_COLUMNS,
    needs_threshold=True,
    advice=raising_min_count(TOP, MAX_SIZE, otherwise="the more condensed maximal_itemsets"),
    command=Command("closed", _BEST_FIRST),
)
def closed_itemsets(job: Job) -> Result:
    """Frequent itemsets with no superset of equal count."""
    from sqlmine.mining.itemsets.condensed import CLOSED

    return job.itemsets(CLOSED)


@table_function(
    _unranked,
    ITEMSET_COLUMNS,
    needs_threshold=True,
    advice=raising_min_count(MAX_SIZE, otherwise=f"closed_itemsets with {TOP}"),
    command=Command("maximal", _BEST_FIRST),
)
def maximal_itemsets(job: Job) -> Result:
    """Frequent itemsets with no frequent superset."""
    from sqlmine.mining.itemsets.condensed import MAXIMAL

    return job.itemsets(MAXIMAL)


@table_function(
    _ranked,
    ITEMSET_COLUMNS,
    needs_threshold=True,
    advice=raising_min_count(TOP, MAX_SIZE, otherwise="closed_itemsets, which are never more"),
    command=Command("generator", _BEST_FIRST),
)
def generator_itemsets(job: Job) -> Result:
    """Frequent itemsets with no subset of equal count."""
    from sqlmine.mining.itemsets.generators import GENERATORS

    return job.itemsets(GENERATORS)


@table_function(
    _summary,
    ITEMSET_COLUMNS | BOUNDS | plain_columns(min_count="INTEGER", summary_rows="INTEGER"),
    needs_threshold=True,
    advice=raising_min_count(otherwise=f"maximal_itemsets, or closed_itemsets with {TOP} or {MAX_SIZE}"),
    command=Command("nonderivable", _BEST_FIRST),
)
def nonderivable_itemsets(job: Job) -> Result:
    """A small summary from which every frequent itemset and its count follow."""
    from sqlmine.mining.ndi.summarising import summarise

    return summarise(job)


_KINDS = {
    function.command.kind: function
    for function in list(globals().values())
    if isinstance(function, TableFunction) and function.command
}


def _profile(
    source: SourceTable,
    basket: Basket = None,
    item: Item = None,
    *,
    kind: Annotated[str, Value(f"What to count: {', '.join(_KINDS)}.", one_of(*_KINDS), "frequent")] = "frequent",
    max_size: MaxSize = None,
    con: Connection | None = None,
) -> None: ...


@table_function(_profile, plain_columns(min_support="DOUBLE", min_count="INTEGER", itemsets="INTEGER"))
def support_profile(job: Job) -> Result:
    """How many itemsets each threshold gives."""
    from sqlmine.mining.thresholds import profile

    counted = _KINDS[job.options["kind"]]
    if "max_size" in job.options and "max_size" not in counted.options:
        raise OptionError(f"max_size does not apply to the kind {job.options['kind']!r}: leave one of them out.")
    return profile(job, counted.job)
