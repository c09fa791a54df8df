"""Drive the kernel that searches for sequences: cut its work into tasks, give it memory, and take its rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.kernels.sequences import layout
from sqlmine.kernels.sequences.layout import (
    EXTENSION,
    FRAME,
    JOB,
    SLACK,
    Columns,
    Histories,
    Limits,
    Output,
    Path,
    Stacks,
)
from sqlmine.kernels.sequences.walk import search_sequences
from sqlmine.kernels.support.compiling import Record
from sqlmine.mining.runtime.arrays import Array, allocate, new_record, runs, to_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.sequences.histories import new_tallies
from sqlmine.mining.sequences.request import SequenceRequest
from sqlmine.mining.sequences.rows import sequence_table
from sqlmine.mining.sequences.top import Floors

FUEL = 10_000_000  # about 10 ms between looks at the stop flag
_FIRST_OUTPUT, _LARGEST_OUTPUT = 1 << 14, 1 << 21  # values in an output buffer
_MOST_CELLS = 1 << 23
_TASKS_PER_THREAD = 32


class Task(NamedTuple):
    """The roots from `first` to `end`, and one of `parts` shares of the children of each."""

    first: int
    end: int
    part: int = 0
    parts: int = 1


def plan_tasks(roots: Array, threads: int) -> list[Task]:
    """Light roots go several to a task. One that would keep the other threads waiting is shared by several tasks."""
    if threads == 1 or not len(roots):
        return [Task(0, len(roots))]
    weights = roots["count"].astype(float) ** 2  # subtrees grow much faster than their roots' counts
    shares = weights * (threads / weights.sum())
    parts = np.ceil(2 * shares).astype(int)
    is_shared = parts > 1
    batches = np.cumsum(shares + threads / len(roots)) * _TASKS_PER_THREAD // 2 + 2 * np.cumsum(is_shared) - is_shared
    return [Task(first, end, part, int(parts[first])) for first, end in runs(batches) for part in range(parts[first])]


def new_stacks(longest: int) -> Stacks:
    return Stacks(np.zeros(longest + 2, FRAME), np.empty(0, EXTENSION), np.empty(0, np.int64), np.empty(0, np.uint16))


def grown_stacks(stacks: Stacks, job: Record, control: Control) -> Stacks:
    """Give the stacks the room that a kernel asked for."""
    for name in ("extensions", "words", "cells"):
        stack, wanted = getattr(stacks, name), int(job[f"{name}_wanted"])
        if wanted > len(stack):
            longer = control.grown(stack, wanted * 3 // 2 + 1024)
            stacks, job[f"{name}_room"] = stacks._replace(**{name: longer}), len(longer)
    return stacks


class SequenceSearcher:
    """One thread's search. It must be given its tasks in order."""

    def __init__(self, histories: Histories, marks: Array, request: SequenceRequest, control: Control) -> None:
        self.histories, self.request, self.control = histories, request, control
        self._longest = longest = min(int(np.diff(histories.offsets).max(initial=0)), request.max_size)
        self.job = job = new_record(JOB)
        job["min_size"], job["max_size"], job["min_steps"] = request.min_size, longest, 1 + request.is_for_rules
        job["max_last_size"], job["required"], job["n_items"] = request.max_last_size, request.required, len(marks)
        job["has_gap"], job["looks_ahead"] = request.deadlines is not None, len(histories.marks_ahead) > 0
        job["most_cells"] = min(_MOST_CELLS, control.memory_limit // (64 * control.threads))
        self.limits = Limits(marks, request.min_counts.copy(), np.full_like(request.min_counts, longest))
        labels = np.arange(len(marks), dtype=np.int32) if request.labels is None else request.labels.copy()
        self.stacks, self._floors = new_stacks(longest), Floors(request.top or 0)
        self.scratch = (
            Path(labels, np.zeros(longest + SLACK, np.int32), np.zeros(longest + SLACK, np.int64)),
            new_tallies(2 * len(marks)),
            Columns(np.empty(len(marks) + 1, np.int64), np.zeros(len(marks), np.int32)),
        )
        start = self.stacks.frames[0]
        start["last_marks"], start["lacking"], start["words_top"] = layout.MAY_PRECEDE, request.required, 1
        self._renew_output(_FIRST_OUTPUT)

    def run(self, task: Task) -> Iterator[pa.Table | None]:
        job, start, status = self.job, self.stacks.frames[0], None
        start["cursor"], start["stop"], job["part"], job["parts"] = task
        while status != layout.FINISHED:
            job["fuel"] = FUEL
            status = search_sequences(job, self.histories, self.limits, self.stacks, *self.scratch, self.output)
            is_due = self.request.top or status in (layout.FINISHED, layout.OUTPUT_FULL)
            yield self._hand_over() if is_due and job["rows"] > self._first_row else None
            if status == layout.OUTPUT_FULL:
                self._renew_output(_FIRST_OUTPUT if self.request.top else min(4 * job["value_room"], _LARGEST_OUTPUT))
            elif status == layout.NEEDS_ROOM:
                self.stacks = grown_stacks(self.stacks, job, self.control)

    def _raise_floors(self, rows: pa.Table) -> None:
        """Want only rows that beat the best so far. This thread meets sequences in ascending order, so ties lose."""
        groups, counts, sizes = self._floors.after(rows)
        can_tie = sizes > self.request.min_size
        self.limits.min_counts[groups] = np.where(can_tie, counts, counts + 1)
        self.limits.tie_sizes[groups] = np.where(can_tie, sizes - 1, self._longest)
        self._floors.forget_before(int(self.job["group"]))

    def _renew_output(self, values: int) -> None:
        job, values = self.job, max(values, self._longest + 2 * SLACK)
        rows = values // 4
        self.output = Output(
            allocate(rows + 1, np.int64),
            allocate(values, np.int64),
            *(allocate(length, np.int32) for length in (values, rows, rows, rows)),
        )
        self.output.row_offsets[0] = job["rows"] = job["steps"] = job["values"] = self._first_row = 0
        job["row_room"], job["value_room"] = rows, values

    def _hand_over(self) -> pa.Table:
        output, job, rows = self.output, self.job, slice(self._first_row, int(self.job["rows"]))
        self._first_row = rows.stop
        steps = to_lists(output.step_offsets[: job["steps"] + 1], output.items)
        offsets = output.row_offsets[rows.start : rows.stop + 1]
        found = sequence_table(output.groups[rows], offsets, steps, output.counts[rows], output.antecedent_counts[rows])
        kept = self.request.sift(found)
        if self.request.top:
            self._raise_floors(kept)
        return kept
