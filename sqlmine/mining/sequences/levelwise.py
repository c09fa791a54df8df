"""Search histories that do not fit in memory together: a pass over the partitions for each size, as in GSP.

A sequence without its first item, its *suffix*, is at least as frequent, with a gap too. So the candidate extensions of
a sequence are the frequent extensions of its suffix. A pass takes as many candidates as there is memory to count.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sqlmine.kernels.sequences.counting import Frontier, count_candidates
from sqlmine.kernels.sequences.layout import FIRST_REQUIRED, JOB, MAY_FOLLOW, MAY_PRECEDE, ROOT, Histories
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, new_record, pair, runs, starts_of, sum_by_key, to_lists, unpair
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance, Sink
from sqlmine.mining.sequences.histories import BYTES_PER_ROW, histories_for, new_tallies, sorted_events
from sqlmine.mining.sequences.request import SequenceRequest
from sqlmine.mining.sequences.rows import sequence_table
from sqlmine.mining.sequences.searcher import FUEL, grown_stacks, new_stacks
from sqlmine.mining.sequences.top import Floors

_BYTES_PER_CANDIDATE = 16  # for each task that runs or waits to be added up


@dataclass(frozen=True)
class _Level:
    """The frequent sequences of one size, in ascending order."""

    codes: Array  # a row for each, as in the kernel's frontier
    counts: Array
    antecedent_counts: Array
    first_candidates: Array  # candidate_codes[first_candidates[row] : end_candidates[row]] may extend a row
    end_candidates: Array
    candidate_codes: Array
    suffixes: Array  # by candidate: the row that is the suffix of what it makes


def _prepared(baskets: Baskets, marks: Array, request: SequenceRequest, control: Control) -> Iterator[Histories]:
    """Yield the histories of a partition, in slices that fit in a task's memory."""
    request = replace(request, min_counts=np.ones_like(request.min_counts))
    for part in baskets.slices(BYTES_PER_ROW * len(baskets.items) // control.input_bytes + 1):
        yield histories_for(sorted_events(part, control), part.groups, marks, request, control)


def _count_items(baskets: Baskets, marks: Array, request: SequenceRequest, control: Control) -> Array:
    return np.concatenate([histories.roots for histories in _prepared(baskets, marks, request, control)])


def _count_extensions(
    baskets: Baskets, roots: Array, frontier: Frontier, marks: Array, request: SequenceRequest, control: Control
) -> Array:
    """`roots` has the group and item of each root's number, in pairs."""
    job, total = new_record(JOB), np.zeros(frontier.count_offsets[-1], np.int32)
    job["n_items"], counts = len(marks), np.empty_like(total)
    stacks, tallies = new_stacks(frontier.size), new_tallies(2 * len(marks))
    frontier = Frontier(frontier.size, *map(np.array, frontier[1:]))  # on a worker, the arrays arrive read-only
    for histories in _prepared(baskets, marks, request, control):
        numbered, row = np.zeros(len(roots), ROOT), 0
        own = pair(histories.roots["group"], histories.roots["item"])
        _, numbers, places = np.intersect1d(roots, own, assume_unique=True, return_indices=True)
        numbered[numbers] = histories.roots[places]
        while row < len(frontier.first_candidates):
            control.check()
            job["fuel"] = FUEL + 20 * len(histories.items)  # each call starts again from the row's root
            row = count_candidates(job, histories._replace(roots=numbered), stacks, tallies, frontier, row, counts)
            stacks = grown_stacks(stacks, job, control)
        total += counts
    return total


class LevelwiseSearch:
    def __init__(self, partitions: Partitions, request: SequenceRequest) -> None:
        self._partitions, self._request, self._n_items = partitions, request, partitions.n_items
        self._marks, self._floors = request.marks(partitions.n_items), request.min_counts.copy()
        self._roots, self._root_counts = self._frequent_items()
        self._groups, self._items = unpair(self._roots)

    def run(self, sink: Sink) -> None:
        """Give the rows to `sink`, by size."""
        request, level, best = self._request, self._first_level(), Floors(self._request.top or 0)
        while len(level.counts):
            size, rows = level.codes.shape[1], request.sift(self._wanted_rows(level))
            sink((size,), rows)
            if request.top:
                groups, counts, _ = best.after(rows)
                self._floors[groups] = counts + 1  # what comes later is longer, and so loses a tie
            if size == request.max_size:
                return
            level = self._next_level(level)

    def _pass_arguments(self, marks: Array) -> tuple[Array, SequenceRequest, Control]:
        return marks, replace(self._request, judge=None), self._partitions.task_control()

    def _frequent_items(self) -> tuple[Array, Array]:
        keys = counts = np.empty(0, np.int64)
        for roots in self._partitions.map("counting items", _count_items, *self._pass_arguments(self._marks)):
            keys = np.append(keys, pair(roots["group"], roots["item"]))
            keys, counts = sum_by_key(keys, np.append(counts, roots["count"]))
        is_frequent = counts >= self._floors[keys >> 32]
        return keys[is_frequent], counts[is_frequent].astype(np.int32)

    def _first_level(self) -> _Level:
        """Any of a group's items may follow one, as a new step or joined."""
        numbers, groups = np.arange(len(self._roots), dtype=np.int32), self._groups
        order = np.argsort(np.tile(groups, 2), kind="stable")
        codes = np.append(self._items, self._items + self._n_items)[order]
        first, end = 2 * np.searchsorted(groups, groups, "left"), 2 * np.searchsorted(groups, groups, "right")
        counts = self._root_counts
        return _Level(numbers[:, None], counts, np.zeros_like(counts), first, end, codes, np.tile(numbers, 2)[order])

    def _next_level(self, level: _Level) -> _Level:
        control, size = self._partitions.control, level.codes.shape[1] + 1
        lengths = (level.end_candidates - level.first_candidates) * (level.counts >= self._floors_of(level.codes))
        rows = np.flatnonzero(lengths)
        room = control.input_bytes // (_BYTES_PER_CANDIDATE * control.threads) + 1
        found, allowance = [np.empty((3, 0), np.int64)], Allowance(None, control.result_bytes)
        for first, end in runs(np.cumsum(lengths[rows]) // room):
            found.append(self._frequent_extensions(level, rows[first:end], lengths[rows[first:end]]))
            allowance.spend(found[-1].shape[1], found[-1].shape[1] * (16 * size + 80))
        parents, candidates, counts = np.concatenate(found, axis=1)
        codes, suffixes = level.candidate_codes[candidates], level.suffixes[candidates]
        return _Level(
            codes=np.column_stack([level.codes[parents], codes]),
            counts=counts.astype(np.int32),
            antecedent_counts=np.where(codes < self._n_items, level.counts[parents], level.antecedent_counts[parents]),
            first_candidates=np.searchsorted(parents, suffixes, "left"),
            end_candidates=np.searchsorted(parents, suffixes, "right"),
            candidate_codes=codes,
            suffixes=np.arange(len(codes)),
        )

    def _floors_of(self, codes: Array) -> Array:
        return self._floors[self._groups[codes[:, 0]]]

    def _frequent_extensions(self, level: _Level, rows: Array, lengths: Array) -> Array:
        """Make one pass. Return the row, the candidate and the count of each frequent extension of these rows."""
        codes, first, offsets = level.codes[rows], level.first_candidates[rows], starts_of(lengths)
        frontier = Frontier(codes.shape[1], codes.ravel(), level.candidate_codes, first, offsets)
        marks = self._marks * np.isin(np.arange(self._n_items), self._items)
        stage, counts = f"counting sequences of {frontier.size + 1} items", np.zeros(offsets[-1], np.int32)
        for more in self._partitions.map(stage, _count_extensions, self._roots, frontier, *self._pass_arguments(marks)):
            counts += more
        self._partitions.control.facts["candidates"] += len(counts)
        frequent = np.flatnonzero(counts >= np.repeat(self._floors_of(codes).astype(np.uint32), lengths))
        owners = np.searchsorted(offsets, frequent, "right") - 1
        return np.array([rows[owners], first[owners] + frequent - offsets[owners], counts[frequent]])

    def _wanted_rows(self, level: _Level) -> pa.Table:
        """The other sequences were needed only as suffixes and beginnings."""
        request, size = self._request, level.codes.shape[1]
        items, starts_step = level.codes % self._n_items, level.codes < self._n_items
        items[:, 0], starts_step[:, 0] = self._items[level.codes[:, 0]], True
        last_size = np.argmax(starts_step[:, ::-1], axis=1) + 1
        marks, is_in_last = self._marks[items], np.arange(size) >= size - last_size[:, None]
        is_wanted = np.all(marks & np.where(is_in_last, MAY_FOLLOW, MAY_PRECEDE), axis=1)
        is_wanted &= np.bitwise_or.reduce(marks, axis=1) & -FIRST_REQUIRED == request.required
        is_wanted &= (size >= request.min_size) & (last_size <= min(request.max_last_size, size - request.is_for_rules))
        starts_step = starts_step[is_wanted]
        steps = to_lists(np.append(np.flatnonzero(starts_step), starts_step.size), items[is_wanted].ravel())
        groups, offsets = self._groups[level.codes[is_wanted, 0]], starts_of(starts_step.sum(axis=1))
        return sequence_table(groups, offsets, steps, level.counts[is_wanted], level.antecedent_counts[is_wanted])
