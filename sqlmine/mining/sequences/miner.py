"""Answer requests for sequences: depth first if the histories fit in memory, and level by level if they do not."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.sequences.histories import Events
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.itemsets import relabelled
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.top import lowering_thresholds
from sqlmine.mining.job import Job
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import return_free_memory
from sqlmine.mining.runtime.results import Producer, check_rows, collect, collect_best
from sqlmine.mining.runtime.searching import run_search
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.sequences.histories import BYTES_PER_ROW, TIME, histories_for, sorted_events
from sqlmine.mining.sequences.levelwise import LevelwiseSearch
from sqlmine.mining.sequences.request import SequenceRequest
from sqlmine.mining.sequences.rows import ascending, best_first, no_sequences
from sqlmine.mining.sequences.searcher import SequenceSearcher, plan_tasks
from sqlmine.mining.sequences.times import deadlines_for
from sqlmine.mining.sequences.top import Floors

SMALL_BYTES = 64 << 20  # histories of this size are searched in memory under any limit
_LOWERING_FACTOR = 1 / 3
_LONGEST_SHORT = 3  # items

Completion = Callable[[SequenceRequest], SequenceRequest]  # adds to a request what depends on its thresholds


def request_of(job: Job, **others: object) -> SequenceRequest:
    gap = job.options.get("max_gap")
    deadlines = None if gap is None else deadlines_for(job.types[TIME], gap)
    return job.settings(SequenceRequest, min_counts=job.min_counts(job.census.baskets), deadlines=deadlines, **others)


def _useful_rows(baskets: Baskets, is_useful: Array) -> pa.RecordBatch:
    kept = baskets.keeping(is_useful[baskets.items])
    return kept.excerpt(np.flatnonzero(np.diff(kept.offsets))).to_batch()


def _in_one_piece(partitions: Partitions, is_useful: Array) -> Baskets:
    """Return the rows of the useful items at least, or raise OutOfMemory."""
    most_rows = max(2 * partitions.control.input_bytes, SMALL_BYTES) // BYTES_PER_ROW
    if partitions.resident is not None and len(partitions.resident.items) <= most_rows:
        return partitions.resident
    batches, rows = [], 0
    for batch in partitions.map("gathering the histories", _useful_rows, is_useful):
        batches.append(batch)
        rows += len(batch["items"].values)
        if rows > most_rows:
            raise OutOfMemory
    return Baskets.from_batches(batches, partitions.n_groups, partitions.n_items)


class SequenceMiner:
    """Keeps the sorted histories for any number of requests."""

    def __init__(self, job: Job) -> None:
        self._partitions, self._census, self._control = job.partitions, job.census, job.control
        self._events: Events | None = None
        self._groups, self._is_loaded = np.empty(0, np.int64), np.zeros(job.n_items, bool)

    def rows(self, request: SequenceRequest) -> pa.Table:
        """All rows in ascending order, whatever the threads, partitions and memory."""
        gather = partial(collect, control=self._control, no_rows=request.sift(no_sequences()))
        return self._search(request, partial(gather, max_rows=request.max_results))

    def best_rows(self, request: SequenceRequest, complete: Completion) -> pa.Table:
        """The `top` rows, best first. Short sequences are quick to rank, and their counts are a floor for the rest."""
        short_size = max(request.min_size, len(request.containing), 2)
        if short_size < request.max_size and short_size <= _LONGEST_SHORT:
            short = self._ranked(replace(request, max_size=short_size), complete)
            groups, counts, _ = Floors(request.top or 0).after(short)
            request = replace(request, min_counts=request.min_counts.copy())
            request.min_counts[groups] = counts
        rows = best_first(self._ranked(request, complete))
        check_rows(len(rows), request.max_results)
        return rows

    def _ranked(self, request: SequenceRequest, complete: Completion) -> pa.Table:
        def attempt(min_counts: Array, may_give_up: bool) -> pa.Table:
            def keep_best(produce: Producer) -> pa.Table:
                choose = partial(best_first, top=request.top)
                return collect_best(produce, self._control, lowered.sift(no_sequences()), choose)

            with self._control.in_stage("lowering the threshold for top"):
                lowered = complete(replace(request, min_counts=min_counts))
                return self._search(lowered, keep_best)

        ceilings = np.minimum(self._census.commonest(), self._census.selected)
        return lowering_thresholds(attempt, ceilings, request.min_counts, request.top or 0, _LOWERING_FACTOR)

    def _search(self, request: SequenceRequest, gather: Callable[[Producer], pa.Table]) -> pa.Table:
        with suppress(OutOfMemory):
            return gather(self._depth_first(request))
        self._events = None
        return_free_memory()
        self._control.facts["out of core"] = 1
        rows = gather(LevelwiseSearch(self._partitions, replace(request, labels=None)).run)
        return rows if request.top else relabelled(ascending(rows), request.labels)

    def _depth_first(self, request: SequenceRequest) -> Producer:
        control, marks = self._control, request.marks(self._partitions.n_items)
        histories = histories_for(self._events_for(request, marks), self._groups, marks, request, control)
        new_searcher = partial(SequenceSearcher, histories, marks, request, control)
        return partial(run_search, control, plan_tasks(histories.roots, control.threads), new_searcher)

    def _events_for(self, request: SequenceRequest, marks: Array) -> Events:
        census, is_useful = self._census, np.zeros(len(marks), bool)
        is_useful[census.items[census.is_frequent(request.min_counts)]] = True
        if self._events is None or np.any(is_useful & ~self._is_loaded):
            self._events = None
            baskets = _in_one_piece(self._partitions, is_useful)
            self._is_loaded = is_useful | (baskets is self._partitions.resident)
            self._events, self._groups = sorted_events(baskets, self._control), baskets.groups
        return self._events


def frequent_sequences(job: Job) -> tuple[pa.Table, bool]:
    """Return the rows, and whether they hold the items themselves."""
    request = request_of(job)
    if request.top:
        return SequenceMiner(job).best_rows(request, lambda lowered: lowered), False
    return SequenceMiner(job).rows(replace(request, labels=job.labels)), job.labels is not None
