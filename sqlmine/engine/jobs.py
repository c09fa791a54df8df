"""What each table function computes, once its inputs are coded."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from sqlmine.engine.batches import Result
from sqlmine.errors import LimitError, OptionError
from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.itemsets import distinct
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.miner import mine
from sqlmine.mining.itemsets.thresholds import TRIAL_ROWS, fitting_threshold, support_profile
from sqlmine.mining.matching import patterns
from sqlmine.mining.ndi.summary import Summary
from sqlmine.mining.rules.association import association_rules
from sqlmine.mining.runtime.arrays import Array, table_of, take, to_numpy, whole
from sqlmine.mining.runtime.control import Allowance, Control, OutOfMemory, PastMaxResults, TooManyResults
from sqlmine.mining.search.request import Request
from sqlmine.options import FUNCTIONS, Options

_SMALLER = {
    "frequent_itemsets": "top := 1000, max_size := 3, or a condensed form such as closed_itemsets or maximal_itemsets",
    "closed_itemsets": "top := 1000, max_size := 3, or the more condensed maximal_itemsets",
    "maximal_itemsets": "max_size := 3, or top := 1000 with closed_itemsets",
    "nonderivable_itemsets": "maximal_itemsets, or top := 1000 or max_size := 3 with closed_itemsets",
    "association_rules": "top := 1000 or max_size := 3, or look at closed_itemsets, a condensed form",
    "expand_itemsets": "support_bounds for the itemsets that you need",
}


@dataclass
class Call:
    function: str
    options: Options
    control: Control
    n_items: int
    labels: Array | None
    is_grouped: bool
    load: Callable[[], Partitions]
    tables: dict[str, pa.Table]

    @cached_property
    def partitions(self) -> Partitions:
        return self.load()

    @cached_property
    def census(self) -> Census:
        return take_census(self.partitions, Selection(self.options.containing))

    @property
    def groups(self) -> Array:
        """The groups to report on: those that have baskets, or without `per`, the one group in any case."""
        return np.flatnonzero((self.census.baskets > 0) | (not self.is_grouped))

    def allowance(self) -> Allowance:
        return Allowance(self.options.max_results, self.control.result_bytes)

    def request(self, kind: str, options: Options) -> Request:
        sizes, which = np.unique(self.census.baskets, return_inverse=True)
        return Request(
            kind=kind,
            min_counts=np.array([options.threshold(size) for size in sizes.tolist()], np.int64)[which],
            min_size=options.min_size,
            max_size=options.max_size,
            top=options.top,
            max_rows=options.max_results,
            containing=options.containing,
            excluding=options.excluding,
            max_rule_depth=options.max_rule_depth,
            labels=self.labels,
        )


def _itemsets(call: Call, options: Options) -> Result:
    rows = mine(call.partitions, call.census, call.request(call.function.removesuffix("_itemsets"), options))
    return Result(rows, {"baskets": call.census.baskets}, call.labels is not None)


def _summary(call: Call, options: Options) -> Result:
    request = call.request("nonderivable", options)
    baskets = call.census.baskets
    spare = len(baskets) - len(call.groups)  # a group code that no basket has gives an empty itemset too
    rows = mine(call.partitions, call.census, replace(request, max_rows=request.max_rows and request.max_rows + spare))
    if call.is_grouped:
        order = np.argsort(groups := to_numpy(rows["group"]), kind="stable")
        rows = take(rows, order[baskets[groups[order]] > 0])
    summary_rows = np.bincount(to_numpy(rows["group"]), minlength=len(baskets))
    return Result(
        rows,
        {"baskets": baskets, "min_count": request.min_counts, "summary_rows": summary_rows},
        call.labels is not None,
    )


def _rules(call: Call, options: Options) -> Result:
    rows = association_rules(call.partitions, call.census, call.request("frequent", options), options)
    return Result(rows, {"baskets": call.census.baskets})


def _too_large(call: Call, error: Exception) -> str:
    if isinstance(error, OutOfMemory):
        return f"{call.function} needs more working memory than memory_limit allows"
    if isinstance(error, PastMaxResults) and call.options.max_results:
        return f"{call.function} finds more rows than max_results, {call.options.max_results:,}"
    return f"{call.function} finds more rows than fit in memory_limit, {call.control.memory_limit / 2**30:.2g} GiB"


def _for_trial(options: Options, min_count: int) -> Options:
    return replace(options, min_count=min_count, max_results=min(options.max_results or TRIAL_ROWS, TRIAL_ROWS))


def _suggestion(call: Call, job: Callable[[Call, Options], Result]) -> str:
    """Try higher thresholds for a few seconds, and name one that was seen to fit."""
    options, census = call.options, call.census
    call.control.progress = "looking for a threshold that fits", None
    too_low = options.threshold(int(census.baskets[call.groups].min()))
    commonest = max(int(census.counts.max(initial=0)), too_low)
    count, rows = fitting_threshold(
        lambda count: len(job(call, _for_trial(options, count)).rows), too_low, commonest, call.control
    )
    return f"min_count := {count} fits, {f'giving {rows:,}' if rows else 'but leaves no rows'}. Or use"


def _guarded(job: Callable[[Call, Options], Result]) -> Callable[[Call], Result]:
    """Turn a result that is too large into advice."""

    def guarded(call: Call) -> Result:
        try:
            return job(call, call.options)
        except (TooManyResults, OutOfMemory) as error:
            problem = _too_large(call, error)
        advice = _suggestion(call, job) if "min_count" in FUNCTIONS[call.function].options else "Use"
        raise LimitError(f"{problem}. {advice} {_SMALLER.get(call.function, 'fewer patterns or baskets at a time')}.")

    return guarded


def _count_itemsets(call: Call, options: Options) -> Result:
    rows = patterns.count_itemsets(call.partitions, call.groups, call.tables["patterns"], call.allowance())
    return Result(rows, {"baskets": call.census.baskets})


def _score_rules(call: Call, options: Options) -> Result:
    rows = patterns.score_rules(call.partitions, call.groups, call.tables["rules"], call.allowance())
    return Result(rows, {"baskets": call.census.baskets})


def _matching_baskets(call: Call, options: Options) -> Result:
    return Result(patterns.matching_baskets(call.partitions, call.tables["patterns"], call.allowance()))


def _recommend(call: Call, options: Options) -> Result:
    return Result(patterns.recommend(call.partitions, call.tables["rules"], options.top or 3, call.allowance()))


def _expand_itemsets(call: Call, options: Options) -> Result:
    summary = Summary(call.tables["summary"], call.control)
    rows = summary.frequent_itemsets(options.max_results)
    return Result(rows, {"baskets": np.array([summary.baskets])})


def _support_bounds(call: Call, options: Options) -> Result:
    itemsets = whole(distinct(call.tables["patterns"], "itemset")["itemset"])
    rows = Summary(call.tables["summary"], call.control).support_bounds(itemsets, call.n_items)
    return Result(rows)


def _support_profile(call: Call, options: Options) -> Result:
    if options.kind == "nonderivable" and options.max_size != Options.max_size:
        raise OptionError("max_size does not apply to the kind 'nonderivable': leave one of them out.")

    def trial(min_count: int) -> int:
        return len(mine(call.partitions, call.census, call.request(options.kind, _for_trial(options, min_count))))

    profile = support_profile(trial, int(call.census.baskets[0]), int(call.census.counts.max(initial=0)), call.control)
    supports, counts, itemsets = np.array(profile, float).reshape(-1, 3).T
    return Result(table_of(min_support=supports, min_count=counts.astype(np.int32), itemsets=itemsets.astype(np.int32)))


JOBS = {
    name: _guarded(job)
    for name, job in {
        "frequent_itemsets": _itemsets,
        "closed_itemsets": _itemsets,
        "maximal_itemsets": _itemsets,
        "nonderivable_itemsets": _summary,
        "association_rules": _rules,
        "count_itemsets": _count_itemsets,
        "score_rules": _score_rules,
        "matching_baskets": _matching_baskets,
        "recommend": _recommend,
        "expand_itemsets": _expand_itemsets,
        "support_bounds": _support_bounds,
        "support_profile": _support_profile,
    }.items()
}
