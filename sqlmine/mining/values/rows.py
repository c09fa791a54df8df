"""Valuable itemsets as Arrow tables with the columns `group`, `itemset`, `value` (in units) and `count`."""

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.itemsets import best_first, no_itemsets
from sqlmine.mining.runtime.arrays import Array, table_of, to_arrow, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Producer, collect, collect_best
from sqlmine.mining.values.request import Request


def rows_of(groups: Array, itemsets: pa.Array, values: Array, counts: Array) -> pa.Table:
    return table_of(group=groups, itemset=itemsets, count=counts, value=values)


def no_rows() -> pa.Table:
    return no_itemsets().append_column("value", to_arrow(np.empty(0, np.int64)))


def most_valuable_first(rows: pa.Table, top: int | None = None) -> pa.Table:
    """Order each group's rows by falling value, then shorter first, then smaller first; keep the first `top`."""
    _, ranks = np.unique(to_numpy(rows["value"]), return_inverse=True)
    as_counts = rows.rename_columns({"count": "true_count"}).append_column("count", to_arrow(ranks))
    return best_first(as_counts, top).drop_columns("count").rename_columns({"true_count": "count"})


def gathered(produce: Producer, request: Request, control: Control) -> pa.Table:
    """Run a search. Return all its rows in order, or with `top`, the best."""
    if not request.top:
        return collect(produce, control, no_rows(), request.max_results)
    return collect_best(produce, control, no_rows(), lambda rows: most_valuable_first(rows, request.top))
