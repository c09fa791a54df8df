"""Drive the search kernels: give each thread its memory, grow it on demand, and collect the rows."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.kernels.search import layout
from sqlmine.kernels.search.layout import FRAME, JOB, SLACK, Space
from sqlmine.mining.runtime.arrays import Array, allocate, table_of, to_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.scheduling import Task
from sqlmine.mining.search.sis import Sis

_FUEL = 20_000_000  # about 20 ms between looks at the stop flag
_FIRST_OUTPUT, _LARGEST_OUTPUT = 1 << 16, 1 << 23  # values in an output buffer
_GATHERED = ("gathered_starts", "gathered_items", "gathered_weights", "item_weights")


class Searcher:
    """One thread's search. It keeps a group's root from one task to the next."""

    def __init__(self, kernel: Callable[..., int], sis: Sis, request: Request, control: Control, tracks_excluded: bool):
        self.kernel, self.control = kernel, control
        self._allowance = allowance = Allowance(None if request.top else request.max_results, control.result_bytes)
        self._largest_output = min(max(control.memory_limit // 200 // control.threads, _FIRST_OUTPUT), _LARGEST_OUTPUT)
        vocabulary = sis.vocabulary
        slots = int(vocabulary.groups["required"].max(initial=0)) + SLACK
        top = request.top if request.top and request.top <= allowance.rows else 0
        self.job = job = np.zeros(1, JOB)[0]
        job["min_size"], job["max_size"] = max(request.min_size, 1), request.max_size
        job["max_rows"], job["top"], job["longest"] = 2**62 if request.is_streamed else allowance.rows, top, sis.longest
        job["tracks_excluded"], job["group"], job["branch"] = tracks_excluded, -1, -1
        empty = np.empty(0, np.int32)
        self.space = Space(
            job=job,
            frames=np.zeros(sis.longest + 4, FRAME),
            words=np.empty(0, np.int64),
            ints=empty,
            groups=vocabulary.groups,
            labels=vocabulary.items if request.labels is None else request.labels[vocabulary.items],
            item_counts=vocabulary.counts,
            row_starts=sis.offsets,
            row_items=sis.items,
            row_weights=sis.weights,
            tid_starts=sis.tid_starts,
            tids=sis.tids,
            counts=np.zeros(slots, np.int32),
            new_slots=np.zeros(slots, np.int32),
            keys=allocate(slots, np.int64),
            perfect=np.empty(slots, np.int32),
            classes=np.zeros(64, np.int64),
            heap=np.empty(top, np.int64),
            **dict.fromkeys(_GATHERED, empty),
            out_offsets=np.zeros(1, np.int64),
            out_items=empty,
            out_counts=empty,
            group_rows=np.zeros(len(vocabulary.groups), np.int64),
        )
        self.space.frames[0]["width"], self.space.frames[0]["step"] = layout.GROUPS, 1
        self._first_row = 0  # of the rows not yet handed over

    def step(self) -> int:
        return self.kernel(self.space)

    def run(self, task: Task) -> Iterator[pa.Table | None]:
        self._begin(task)
        status, job = None, self.job
        while status != layout.FINISHED:
            job["fuel"], job["wanted"] = _FUEL, 0
            status = self.step()
            has_batch = status in (layout.FINISHED, layout.OUTPUT_FULL) and job["rows"] > self._first_row
            yield self._hand_over(task) if has_batch else None
            self.respond(status)
        self.control.facts["candidates"] += int(job["nodes"])
        self.control.facts["compactions"] += int(job["compactions"])
        job["nodes"] = job["compactions"] = 0

    def _begin(self, task: Task) -> None:
        job, (groups, root, *_) = self.job, self.space.frames[:2]
        for field in task._fields[1:]:
            job[field] = getattr(task, field)
        groups["cursor"] = task.last_group - task.first_group
        if job["group"] == task.first_group == task.last_group:
            groups["cursor"], job["depth"] = -1, 1
            root["cursor"], root["stop"] = (
                min(job["root_cursor"], root["tail"] + task.highest),
                root["tail"] + task.lowest,
            )

    def respond(self, status: int) -> None:
        """Do what the kernel paused for."""
        space, job = self.space, self.job
        length = max(int(job["wanted"]) * 3 // 2, 1 << 14)
        if status == layout.TOO_MANY:
            self._allowance.spend(self._allowance.rows + 1, 0)
        if status == layout.OUTPUT_FULL:
            larger = min(4 * len(space.out_items), self._largest_output)
            self.renew_output(max(larger, _FIRST_OUTPUT, 4 * (length + job["longest"])))
        elif status == layout.NEEDS_WORDS:
            self.space, job["words_room"] = space._replace(words=self._grown(space.words, length)), length
        elif status == layout.NEEDS_INTS:
            self.space, job["ints_room"] = space._replace(ints=self._grown(space.ints, length)), length
        elif status == layout.NEEDS_SCRATCH:
            scratch: dict[str, Any] = {name: allocate(length, np.int32) for name in _GATHERED}
            self.space, job["scratch_room"] = space._replace(**scratch), length
            del space
            self.control.claim(6 * length, scratch["gathered_items"])  # rows are few, and a third is to spare
        elif status == layout.WAITING:
            time.sleep(0)

    def _grown(self, stack: Array, length: int) -> Array:
        longer = self.control.allocate(length, stack.dtype)
        longer[: len(stack)] = stack
        return longer

    def renew_output(self, values: int) -> None:
        job, rows = self.job, values // 4
        offsets = allocate(rows + 1, np.int64)
        offsets[0] = job["rows"] = job["values"] = self._first_row = 0
        job["row_room"], job["value_room"] = rows, values
        items, counts = allocate(values, np.int32), allocate(rows, np.int32)
        self.space = self.space._replace(out_offsets=offsets, out_items=items, out_counts=counts)

    def extra_columns(self, first: int, end: int) -> dict[str, Array]:
        return {}

    def _hand_over(self, task: Task) -> pa.Table:
        space, first, end = self.space, self._first_row, int(self.job["rows"])
        self._first_row, rows_by_group = end, space.group_rows[task.first_group : task.last_group + 1]
        groups = np.zeros(end - first, np.int32)  # untouched pages cost nothing
        if task.last_group:
            groups = np.repeat(np.arange(task.first_group, task.last_group + 1, dtype=np.int32), rows_by_group)
        rows_by_group[:] = 0
        itemsets = to_lists(space.out_offsets[first : end + 1], space.out_items)
        return table_of(
            group=groups, itemset=itemsets, count=space.out_counts[first:end], **self.extra_columns(first, end)
        )
