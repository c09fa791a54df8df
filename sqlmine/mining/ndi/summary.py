"""What a table of non-derivable itemsets says without the data: all frequent itemsets, and bounds on any count."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from sqlmine.errors import InputError, LimitError
from sqlmine.kernels.data.family import ABSENT
from sqlmine.limits import MAX_BASKETS, MAX_BOUNDS_LENGTH
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.family import Family, immediate_subsets
from sqlmine.mining.data.itemsets import (
    concatenated,
    distinct,
    empty_itemsets,
    itemset_table,
    same_size_lists,
    sizes_of,
)
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.job import Job, Result
from sqlmine.mining.matching.counting import count_in_every_group
from sqlmine.mining.ndi.levelwise import Candidates, Levels
from sqlmine.mining.runtime.arrays import Array, from_lists, table_of, take, to_numpy, whole
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance


class Summary:
    def __init__(self, rows: pa.Table, control: Control) -> None:
        """`rows` has the columns `itemset, count, min_count, summary_rows`."""
        for name in ("count", "min_count", "summary_rows"):
            values = to_numpy(rows[name])
            if rows[name].null_count or np.any(values < 0) or np.any(values > MAX_BASKETS + 1):
                raise InputError(f"summary has a {name} that is NULL or out of range: pass the table as it was mined.")
        counts, thresholds, expected = (to_numpy(rows[name]) for name in ("count", "min_count", "summary_rows"))
        self.table = itemset_table(np.zeros(len(rows)), rows["itemset"], counts)
        sizes = sizes_of(rows["itemset"])
        if np.any(expected != len(rows)) or not len(rows):
            raise InputError(
                f"summary has {len(rows):,} rows, which is not its summary_rows: it was filtered or mixes groups. "
                "Pass all the rows of one nonderivable_itemsets result, or of one group."
            )
        mixed = InputError("summary mixes groups or results: pass all the rows of one, the empty itemset included.")
        if sizes.min() > 0 or np.ptp(thresholds) or np.any(counts[sizes > 0] < max(thresholds[0], 1)):
            raise mixed
        self._index = Family(self.table, control)
        if len(self._index) < len(rows):
            raise mixed
        self.baskets, self.min_count, self.control = int(counts[sizes == 0][0]), int(thresholds[0]), control
        singles = distinct(take(self.table, sizes == 1), "itemset")
        items, item_counts = from_lists(singles["itemset"])[1], to_numpy(singles["count"])
        self.levels = Levels(self.baskets, items, item_counts, control)
        # A pair that the summary lacks is infrequent, unless one of its items is in every basket.
        derivable = np.stack(np.meshgrid(items[item_counts == self.baskets], items), axis=-1).reshape(-1, 2)
        listed = from_lists(take(self.table["itemset"], sizes == 2))[1].reshape(-1, 2)
        self._pairs = np.concatenate([listed, np.sort(derivable[derivable[:, 0] != derivable[:, 1]], axis=1)])

    def _judge(self, candidates: Candidates) -> tuple[Candidates, Array, Array]:
        """Keep the frequent candidates, and give their counts and rules."""
        counts, rules = self.levels.by_inherited_rules(candidates)
        if np.any(is_free := rules == 0):
            free = candidates if is_free.all() else candidates[is_free]
            numbers = self._index.numbers_of(free.itemsets)
            deduced = self.levels.bounds(free.links, np.where(numbers == ABSENT, -1, self._index.counts[numbers]))
            counts[is_free], rules[is_free] = deduced.counts, deduced.rules
        is_frequent = counts >= self.min_count
        return candidates[is_frequent], counts[is_frequent], rules[is_frequent]

    def _expand(self, wanted: Callable[[Candidates], Candidates]) -> Iterator[pa.Table]:
        levels = self.levels
        while levels.end > levels.first:
            counts = levels.lattice.counts[levels.first : levels.end]
            yield itemset_table(np.zeros(len(counts), np.int32), same_size_lists(levels.items), counts)
            if levels.items.shape[1] == 1:
                levels.add([self._judge(wanted(levels.pairs(self._pairs)))])
            else:
                levels.add(levels.map_extensions(lambda candidates: self._judge(wanted(candidates))))

    def frequent_itemsets(self, max_rows: int | None) -> pa.Table:
        allowance, tables = Allowance(max_rows, self.control.result_bytes), []
        for table in self._expand(lambda candidates: candidates):
            allowance.spend(len(table), table.nbytes)
            tables.append(table)
        return concatenated(tables)

    def support_bounds(self, patterns: pa.Array, n_items: int) -> pa.Table:
        sizes = sizes_of(patterns)
        if sizes.max(initial=0) > MAX_BOUNDS_LENGTH:
            raise LimitError(
                f"support_bounds takes itemsets of up to {MAX_BOUNDS_LENGTH} items, and one has {sizes.max()}: "
                "filter the patterns by len(itemset), or use count_itemsets on the data."
            )
        as_baskets = Baskets.of_lists(patterns, n_items)
        inside = Partitions.holding(as_baskets, Control(gate=self.control.gate))
        empty = empty_itemsets(np.array([self.baskets]))
        subsets = self._expand(lambda candidates: candidates[count_in_every_group(inside, candidates.itemsets)[0] > 0])
        known = Family(concatenated([empty, *subsets]), self.control)  # numbered as the lattice is

        numbers = known.numbers_of(patterns)
        lower = np.where(numbers == ABSENT, 0, known.counts[numbers])
        upper = np.where(numbers == ABSENT, self.min_count - 1, lower)
        for size in np.unique(sizes[numbers == ABSENT]):
            rows = np.flatnonzero((numbers == ABSENT) & (sizes == size))
            table = table_of(group=np.zeros(len(rows), np.int32), itemset=take(patterns, rows))
            links = known.numbers_of(whole(immediate_subsets(table)["itemset"])).reshape(-1, size)
            on_border = np.all(links != ABSENT, axis=1)
            deduced = self.levels.bounds(links[on_border])
            lower[rows[on_border]], upper[rows[on_border]] = (
                deduced.lower,
                np.minimum(deduced.upper, self.min_count - 1),
            )
        return table_of(itemset=patterns, lower_bound=lower.astype(np.int32), upper_bound=upper.astype(np.int32))


def expand_itemsets(job: Job) -> Result:
    summary = Summary(job.tables["summary"], job.control)
    return Result(summary.frequent_itemsets(job.options.get("max_results")), {"baskets": np.array([summary.baskets])})


def support_bounds(job: Job) -> Result:
    itemsets = whole(distinct(job.tables["patterns"], "itemset")["itemset"])
    return Result(Summary(job.tables["summary"], job.control).support_bounds(itemsets, job.n_items))
