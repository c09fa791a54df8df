"""Drive the search kernels: give each thread its memory, grow it on demand, and collect the rows."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.kernels.itemsets.closed import search_closed
from sqlmine.kernels.itemsets.frequent import search_frequent
from sqlmine.kernels.itemsets.maximal import search_maximal
from sqlmine.kernels.search import layout
from sqlmine.kernels.search.layout import FRAME, JOB, SLACK, Space
from sqlmine.mining.data.itemsets import concatenated
from sqlmine.mining.runtime.arrays import Array, allocate, grown, table_of, to_lists
from sqlmine.mining.runtime.control import Allowance, Control, OutOfMemory, Stopped
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.scheduling import Task, plan_tasks
from sqlmine.mining.search.sis import Sis

_KERNELS = {"frequent": search_frequent, "closed": search_closed, "maximal": search_maximal}
_FUEL = 20_000_000  # about 20 ms between looks at the stop flag
_FIRST_OUTPUT, _LARGEST_OUTPUT = 1 << 16, 1 << 23  # values in an output buffer
_GATHERED = ("gathered_starts", "gathered_items", "gathered_weights", "item_weights")


class Searcher:
    """One thread's search. It keeps a group's root from one task to the next."""

    row_bytes = 16

    def __init__(self, kernel: Callable[..., int], sis: Sis, request: Request, control: Control, allowance: Allowance):
        self.kernel, self.control, self.allowance = kernel, control, allowance
        vocabulary = sis.vocabulary
        slots = int(vocabulary.groups["required"].max(initial=0)) + SLACK
        top = request.top if request.top and request.top <= allowance.rows else 0
        self.job = job = np.zeros(1, JOB)[0]
        job["min_size"], job["max_size"] = max(request.min_size, 1), request.max_size
        job["max_rows"], job["top"], job["longest"] = allowance.rows, top, sis.longest
        job["tracks_excluded"], job["group"], job["branch"] = request.tracks_excluded, -1, -1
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

    def run(self, task: Task, failed: threading.Event) -> list[pa.Table]:
        self._begin(task)
        tables, status, job = [], None, self.job
        while status != layout.FINISHED:
            self.control.check()
            if failed.is_set():
                raise Stopped
            rows, values, job["fuel"], job["wanted"] = job["rows"], job["values"], _FUEL, 0
            status = self.step()
            self.allowance.spend(
                job["rows"] - rows, self.row_bytes * (job["rows"] - rows) + 4 * (job["values"] - values)
            )
            if status in (layout.FINISHED, layout.OUTPUT_FULL) and job["rows"] > self._first_row:
                tables.append(self._hand_over(task))
            self.respond(status)
        return tables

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
            self.allowance.spend(self.allowance.rows + 1, 0)
        if status == layout.OUTPUT_FULL:
            self.renew_output(
                max(min(4 * len(space.out_items), _LARGEST_OUTPUT), _FIRST_OUTPUT, 4 * (length + job["longest"]))
            )
        elif status == layout.NEEDS_WORDS:
            self._claim(8 * (length - len(space.words)))
            self.space, job["words_room"] = space._replace(words=grown(space.words, length)), length
        elif status == layout.NEEDS_INTS:
            self._claim(4 * (length - len(space.ints)))
            self.space, job["ints_room"] = space._replace(ints=grown(space.ints, length)), length
        elif status == layout.NEEDS_SCRATCH:
            self._claim(10 * (length - len(space.gathered_items)))
            scratch: dict[str, Any] = {name: allocate(length, np.int32) for name in _GATHERED}
            self.space, job["scratch_room"] = space._replace(**scratch), length
        elif status == layout.WAITING:
            time.sleep(0)

    def _claim(self, more: int) -> None:
        held = self.space.words.nbytes + self.space.ints.nbytes + 10 * len(self.space.gathered_items)
        if held + more > max(self.control.search_bytes // self.control.threads, 1 << 24):
            raise OutOfMemory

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


def run_search(
    sis: Sis,
    control: Control,
    new_searcher: Callable[[], Searcher],
    in_turns: bool = False,
    shares_children: bool = False,
) -> list[pa.Table]:
    """Let each thread take the next task until none is left. Returns the rows in task order."""
    began, tasks = time.perf_counter(), plan_tasks(sis, control.threads, in_turns, shares_children)
    found: list[list[pa.Table]] = [[] for _ in tasks]
    numbers, failed, lock = iter(range(len(tasks))), threading.Event(), threading.Lock()
    failures: list[BaseException] = []

    def work() -> None:
        try:
            searcher = new_searcher()
            for number in numbers:
                control.progress = "searching", number / len(tasks)
                found[number] = searcher.run(tasks[number], failed)
            with lock:
                control.facts["candidates"] += int(searcher.job["nodes"])
                control.facts["compactions"] += int(searcher.job["compactions"])
        except BaseException as error:
            failures.append(error)
            failed.set()

    helpers = [threading.Thread(target=work, name="sqlmine") for _ in range(min(control.threads, len(tasks)) - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if failures:
        found.clear()
        del failures[1:]
        raise failures.pop()
    control.facts["search_seconds"] += time.perf_counter() - began
    return [table for tables in found for table in tables]


def search(sis: Sis, request: Request, control: Control) -> pa.Table:
    """Find the frequent, closed or maximal itemsets. With `top`, these are some rows that include the best."""
    allowance = Allowance(None if request.top else request.max_rows, control.result_bytes)
    kernel, sis.vocabulary.groups["min_count"] = _KERNELS[request.kind], request.min_counts
    new_searcher = partial(Searcher, kernel, sis, request, control, allowance)
    # With `top`, each thread has a threshold of its own, and so its own idea of a child's tail.
    return concatenated(run_search(sis, control, new_searcher, shares_children=not request.top))
