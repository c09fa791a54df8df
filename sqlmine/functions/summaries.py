"""What a table of non-derivable itemsets says without the data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from sqlmine.functions.arguments import Connection, MaxResults, Table
from sqlmine.functions.columns import BOUNDS, ITEMSET_COLUMNS
from sqlmine.functions.declaration import ITEMS, Advice, plain_columns, table_function
from sqlmine.functions.patterns import Patterns
from sqlmine.options import TableInput

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result

_NUMBERS = tuple((name, "BIGINT") for name in ("count", "min_count", "summary_rows"))
Summary = Annotated[Table, TableInput("All the rows of one nonderivable_itemsets result.", ("itemset",), _NUMBERS)]


def _expand(summary: Summary, *, max_results: MaxResults = None, con: Connection | None = None) -> None: ...


@table_function(_expand, ITEMSET_COLUMNS, advice=Advice(otherwise="support_bounds for the itemsets that you need"))
def expand_itemsets(job: Job) -> Result:
    """Every frequent itemset, from a summary alone."""
    from sqlmine.mining.ndi import summary

    return summary.expand_itemsets(job)


def _bounds(summary: Summary, patterns: Patterns, *, con: Connection | None = None) -> None: ...


@table_function(_bounds, plain_columns(itemset=ITEMS) | BOUNDS, advice=Advice(otherwise="fewer patterns at a time"))
def support_bounds(job: Job) -> Result:
    """Bounds on given itemsets' counts, from a summary alone."""
    from sqlmine.mining.ndi import summary

    return summary.support_bounds(job)
