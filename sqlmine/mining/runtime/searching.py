"""Run the tasks of any depth-first search on our threads."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

import pyarrow as pa

from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Sink

Task = TypeVar("Task")
Given = TypeVar("Given", contravariant=True)
Join = Callable[[Task, Task], Task | None]  # one task in place of two neighbours, if there is one

_LEAST_SECONDS = 0.002  # handing over the rows of a task takes a tenth of this, and holds the GIL
_MOST_JOINED = 8  # a task after some quick ones may be a slow one


class Searcher(Protocol, Generic[Given]):
    """One thread's search, which keeps its memory from task to task."""

    def run(self, task: Given) -> Iterator[pa.Table | None]:
        """Yield the task's rows in batches, and None every few milliseconds if there are none."""


class _Dealer(Generic[Task]):
    """Gives out tasks in order, and several as one to a thread that gets through them quickly."""

    def __init__(self, tasks: Sequence[Task], threads: int, join: Join[Task] | None) -> None:
        self.finished = 0
        self._tasks, self._threads, self._join = tasks, threads, join
        self._next, self._lock = 0, threading.Lock()

    def for_one_thread(self) -> Iterator[tuple[int, Task]]:
        wanted = 1
        while dealt := self._take(wanted):
            (number, count, task), began = dealt, time.perf_counter()
            yield number, task
            self.finished += count
            wanted = min(2 * count, _MOST_JOINED) if time.perf_counter() - began < _LEAST_SECONDS else -(-count // 2)

    def _take(self, wanted: int) -> tuple[int, int, Task] | None:
        with self._lock:
            number, left = self._next, len(self._tasks) - self._next
            if not left:
                return None
            task, count = self._tasks[number], 1
            while self._join and count < min(wanted, left // self._threads):
                if (joined := self._join(task, self._tasks[number + count])) is None:
                    break
                task, count = joined, count + 1
            self._next += count
        return number, count, task


def run_search(
    control: Control,
    tasks: Sequence[Task],
    new_searcher: Callable[[], Searcher[Task]],
    sink: Sink,
    join: Join[Task] | None = None,
) -> None:
    """Let each thread take the next task until none is left."""
    began, dealer = time.perf_counter(), _Dealer(tasks, control.threads, join)
    failures: list[BaseException] = []
    control.progress = "searching", None

    def work() -> None:
        try:
            searcher = new_searcher()
            for number, task in dealer.for_one_thread():
                if control.progress[0] == "searching":
                    control.progress = "searching", dealer.finished / len(tasks) or None
                for at, batch in enumerate(searcher.run(task)):
                    control.check()
                    if failures:
                        return
                    if batch is not None:
                        sink((number, at), batch)
        except BaseException as error:
            failures.append(error)

    helpers = [threading.Thread(target=work, name="sqlmine") for _ in range(min(control.threads, len(tasks)) - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    control.facts["search_seconds"] += time.perf_counter() - began
    if failures:
        del failures[1:]
        raise failures.pop()
