"""The rows of `nonderivable_itemsets`."""

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.itemsets import empty_itemsets
from sqlmine.mining.job import Job, Result
from sqlmine.mining.ndi.dfndi import Nonderivable, with_bounds
from sqlmine.mining.runtime.arrays import take, to_numpy
from sqlmine.mining.runtime.results import check_rows


def summarise(job: Job) -> Result:
    """Each group starts with its empty itemset, and says what is needed to tell later whether the table is whole."""
    found, baskets = job.itemsets(job.settings(Nonderivable)), job.census.baskets
    rows = pa.concat_tables([take(with_bounds(empty_itemsets(baskets), baskets, baskets), job.groups), found.rows])
    check_rows(len(rows), job.options.get("max_results"))
    summary_rows = np.array([len(rows)])
    if job.is_grouped:
        groups = to_numpy(rows["group"])
        rows, summary_rows = take(rows, np.argsort(groups, kind="stable")), np.bincount(groups, minlength=len(baskets))
    by_group = {"baskets": baskets, "min_count": job.min_counts(baskets), "summary_rows": summary_rows}
    return Result(rows, by_group, found.is_decoded)
