"""Answer a question for findings: group by group if they do not fit together, and then size by size."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.findings.layout import Goal
from sqlmine.mining.data.census import Census, take_census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.shards import group_shards
from sqlmine.mining.findings.holdings import InMemory, OutOfCore
from sqlmine.mining.findings.judge import Judge, no_findings, strongest_first
from sqlmine.mining.findings.profiles import Profiler
from sqlmine.mining.findings.question import Question
from sqlmine.mining.findings.searcher import Searcher, describe_items, plan_tasks
from sqlmine.mining.findings.strata import KnownTargets, Strata, find_strata
from sqlmine.mining.findings.vocabulary import Vocabulary, make_vocabulary
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.results import Allowance
from sqlmine.mining.runtime.searching import run_search
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.search.request import NEVER

SMALL_BYTES = 56 << 20  # an index up to this size is tried in memory under any limit
_BYTES_PER_CODE = 256


def find(partitions: Partitions, census: Census, question: Question) -> pa.Table:
    """The census is of the baskets with `KnownTargets`. The rows are each group's best, best first."""
    control, sizes = partitions.control, _peak_bytes(census, question)
    is_small = (sizes > 0) & (sizes <= control.for_task(control.threads).input_bytes // 2)
    if fits_in_memory(sizes, control) or np.count_nonzero(is_small) < 2:
        return _find_together(partitions, census, question)
    control.facts["out of core"] = 1
    shards = group_shards(partitions, is_small * np.bincount(census.groups, census.counts, len(sizes)))
    tables = [
        _find_together(partitions, census, replace(question, min_counts=np.where(is_small, NEVER, question.min_counts)))
    ]
    allowance = Allowance(question.max_results, control.result_bytes // 2)
    allowance.spend(len(tables[0]), tables[0].nbytes)
    for table in shards.map("mining groups", _find_in_shard, question):
        allowance.spend(len(table), table.nbytes)
        tables.append(table)
    return strongest_first(pa.concat_tables(tables), question.top)


def _peak_bytes(census: Census, question: Question) -> Array:
    """By group."""
    codes = np.bincount(census.groups, census.is_frequent(question.min_counts), len(census.baskets))
    return census.peak_bytes(question.min_counts) + _BYTES_PER_CODE * codes


def fits_in_memory(sizes: Array, control: Control) -> bool:
    return bool(sizes.sum() <= max(control.input_bytes, SMALL_BYTES))


def _find_in_shard(shard: Partitions, number: int, question: Question) -> pa.Table:
    return _find_together(shard, take_census(shard, KnownTargets()), question)


def _find_together(partitions: Partitions, census: Census, question: Question) -> pa.Table:
    vocabulary = make_vocabulary(census, question, partitions.n_items)
    if not len(vocabulary):
        return no_findings()
    control, strata = partitions.control, find_strata(partitions, question.adjust_for_size)
    if fits_in_memory(_peak_bytes(census, question), control):
        with suppress(OutOfMemory):
            return _search(InMemory(partitions, strata, vocabulary), strata, vocabulary, question, control)
    return_free_memory()
    control.facts["out of core"] = 1
    return _search(OutOfCore(partitions, strata, vocabulary), strata, vocabulary, question, control)


def _search(
    holding: InMemory | OutOfCore, strata: Strata, vocabulary: Vocabulary, question: Question, control: Control
) -> pa.Table:
    """Smaller findings raise the floors for larger ones, and show which anchors have none."""
    profiler = Profiler(holding.count, strata, vocabulary)
    items = describe_items(question, vocabulary, profiler, control)
    judge = Judge(question, vocabulary, profiler, control, holding.is_out_of_core)
    may_grow = np.ones(len(vocabulary), np.int32)
    for size in question.sizes:
        judge.begin(size)
        anchors = vocabulary.anchors(question.required, size)
        anchors = anchors[may_grow[anchors] == 1]
        if size > 1:
            anchors = anchors[items.total_information[anchors] >= judge.floors[vocabulary.groups[anchors]]]
        if not len(anchors):
            break
        may_grow[anchors] = 0
        for index, own in holding.indexes(anchors):
            goal = Goal(own, may_grow, vocabulary.starts, question.min_counts, judge.floors)
            new_searcher = partial(Searcher, index, items, goal, question, size, judge.offer, control)
            run_search(control, plan_tasks(items.counts[own], control.threads), new_searcher, lambda place, rows: None)
            del index, new_searcher  # before the next is loaded
        judge.finish()
    return judge.best()
