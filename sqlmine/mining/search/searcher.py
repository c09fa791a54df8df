"""Drive a search kernel on one thread: give it its memory, grow that on demand, and hand over the rows."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from sqlmine.kernels.search import layout
from sqlmine.kernels.search.layout import SLACK, Database, Gathered, Output, Rows, Scratch, Stacks, Workspace
from sqlmine.mining.runtime.arrays import Array, allocate, new_record, table_of, to_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.scheduling import Task
from sqlmine.mining.search.sis import Sis

_NANOSECONDS_BETWEEN_PAUSES = 20_000_000
_FIRST_OUTPUT, _LARGEST_OUTPUT = 1 << 16, 1 << 23  # values in an output buffer
_NO_INTS = np.empty(0, np.int32)


def new_workspace(sis: Sis, request: Request, tracks_excluded: bool, most_rows: int) -> Workspace:
    """The stacks, the gathered rows and the output start empty."""
    vocabulary = sis.vocabulary
    columns = int(vocabulary.groups["required"].max(initial=0)) + SLACK
    top = request.top if request.top and request.top <= most_rows else 0
    goal = new_record(
        layout.GOAL,
        min_size=max(request.min_size, 1),
        max_size=request.max_size,
        max_rows=2**62 if request.is_streamed else most_rows,
        top=top,
        tracks_excluded=tracks_excluded,
        ignores_rarer=request.ignores_rarer,
        longest=sis.longest,
    )
    labels = vocabulary.items if request.labels is None else request.labels[vocabulary.items]
    path = np.zeros(sis.longest + 4, layout.NODE)
    path[0]["width"], path[0]["step"] = layout.GROUPS, 1
    counts, seen, new_columns, old_columns, perfect, picks = np.zeros((6, columns), np.int32)
    rows, group_rows = Rows(sis.offsets, sis.items, sis.weights), np.zeros(len(vocabulary.groups), np.int64)
    return Workspace(
        goal,
        new_record(layout.TASK),
        new_record(layout.POSITION, group=-1, branch=-1),
        path,
        perfect,
        picks,
        Database(vocabulary.groups, labels, vocabulary.counts, rows, sis.tid_starts, sis.tids),
        Stacks(np.empty(0, np.int64), _NO_INTS, new_record(layout.STACK_SIZES)),
        Gathered(Rows(_NO_INTS, _NO_INTS, _NO_INTS), _NO_INTS, new_record(layout.GATHERED_SIZES)),
        Scratch(allocate(columns, np.int64), counts, seen, new_columns, old_columns, np.zeros(64, np.int64)),
        Output(
            np.zeros(1, np.int64),
            _NO_INTS,
            _NO_INTS,
            group_rows,
            np.empty(top, np.int64),
            new_record(layout.OUTPUT_SIZES),
        ),
    )


def _with_margin(sizes: np.void) -> int:
    return max(int(sizes["asked"]) * 3 // 2, 1 << 14)


class Searcher:
    """It keeps a group's root from one task to the next."""

    def __init__(self, kernel: Callable[..., int], sis: Sis, request: Request, control: Control, tracks_excluded: bool):
        self.kernel, self.control = kernel, control
        self._allowance = Allowance(None if request.top else request.max_results, control.result_bytes)
        self._largest_output = min(max(control.memory_limit // 200 // control.threads, _FIRST_OUTPUT), _LARGEST_OUTPUT)
        self.work = new_workspace(sis, request, tracks_excluded, self._allowance.rows)
        self._first_row = 0  # of the rows not yet handed over

    def step(self) -> int:
        return self.kernel(self.work)

    def run(self, task: Task) -> Iterator[pa.Table | None]:
        self._begin(task)
        status, position, output = None, self.work.position, self.work.output.sizes
        while status != layout.FINISHED:
            position["nanoseconds_left"] = _NANOSECONDS_BETWEEN_PAUSES
            status = self.step()
            has_batch = status in (layout.FINISHED, layout.OUTPUT_FULL) and output["rows"] > self._first_row
            yield self._hand_over(task) if has_batch else None
            self.respond(status)
        self.control.facts["candidates"] += int(position["nodes"])
        self.control.facts["compactions"] += int(position["compactions"])
        position["nodes"] = position["compactions"] = 0

    def _begin(self, task: Task) -> None:
        position, (groups, root) = self.work.position, self.work.path[:2]
        for field in task._fields[1:]:
            self.work.task[field] = getattr(task, field)
        groups["cursor"] = task.last_group - task.first_group
        if position["group"] == task.first_group == task.last_group:
            groups["cursor"], position["depth"] = -1, 1
            root["cursor"] = min(position["root_cursor"], root["tail"] + task.highest)
            root["stop"] = root["tail"] + task.lowest

    def respond(self, status: int) -> None:
        """Do what the kernel paused for."""
        if status == layout.TOO_MANY:
            self._allowance.spend(self._allowance.rows + 1, 0)
        elif status == layout.OUTPUT_FULL:
            output = self.work.output
            needed = 4 * (_with_margin(output.sizes) + self.work.goal["longest"])
            self.renew_output(max(min(4 * len(output.items), self._largest_output), _FIRST_OUTPUT, needed))
        elif status in (layout.NEEDS_WORDS, layout.NEEDS_INTS):
            self._grow_stack("words" if status == layout.NEEDS_WORDS else "ints")
        elif status == layout.NEEDS_SCRATCH:
            self._renew_gathered()
        elif status == layout.WAITING:
            time.sleep(0)

    def _grow_stack(self, name: str) -> None:
        stacks = self.work.stacks
        longer = self.control.grown(getattr(stacks, name), _with_margin(stacks.sizes))
        stacks.sizes[name] = len(longer)
        self.work = self.work._replace(stacks=stacks._replace(**{name: longer}))

    def _renew_gathered(self) -> None:
        sizes = self.work.gathered.sizes
        sizes["room"] = length = _with_margin(sizes)
        starts, items, weights, item_weights = (allocate(length, np.int32) for _ in range(4))
        self.work = self.work._replace(gathered=Gathered(Rows(starts, items, weights), item_weights, sizes))
        self.control.claim(6 * length, items)  # rows are few beside their items, and a third is the margin

    def renew_output(self, values: int) -> None:
        output, rows = self.work.output, values // 4
        offsets, sizes = allocate(rows + 1, np.int64), output.sizes
        offsets[0] = sizes["rows"] = sizes["values"] = sizes["asked"] = self._first_row = 0
        sizes["row_room"], sizes["value_room"] = rows, values
        items, counts = allocate(values, np.int32), allocate(rows, np.int32)
        self.work = self.work._replace(output=output._replace(offsets=offsets, items=items, counts=counts))

    def extra_columns(self, first: int, end: int) -> dict[str, Array]:
        return {}

    def _hand_over(self, task: Task) -> pa.Table:
        output = self.work.output
        first, end = self._first_row, int(output.sizes["rows"])
        self._first_row, rows_by_group = end, output.group_rows[task.first_group : task.last_group + 1]
        groups = np.zeros(end - first, np.int32)  # untouched pages cost nothing
        if task.last_group:
            groups = np.repeat(np.arange(task.first_group, task.last_group + 1, dtype=np.int32), rows_by_group)
        rows_by_group[:] = 0
        itemsets = to_lists(output.offsets[first : end + 1], output.items)
        return table_of(
            group=groups, itemset=itemsets, count=output.counts[first:end], **self.extra_columns(first, end)
        )
