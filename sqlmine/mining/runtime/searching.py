"""Run the tasks of any depth-first search on our threads."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

import pyarrow as pa

from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Sink

Task = TypeVar("Task", contravariant=True)


class Searcher(Protocol, Generic[Task]):
    """One thread's search, which keeps its memory from task to task."""

    def run(self, task: Task) -> Iterator[pa.Table | None]:
        """Yield the task's rows in batches, and None every few milliseconds if there are none."""


def run_search(control: Control, tasks: Sequence[Task], new_searcher: Callable[[], Searcher[Task]], sink: Sink) -> None:
    """Let each thread take the next task until none is left."""
    began, numbers, finished = time.perf_counter(), iter(range(len(tasks))), list[int]()
    failures: list[BaseException] = []
    control.progress = "searching", None

    def work() -> None:
        try:
            searcher = new_searcher()
            for number in numbers:
                for at, batch in enumerate(searcher.run(tasks[number])):
                    control.check()
                    if failures:
                        return
                    if batch is not None:
                        sink((number, at), batch)
                finished.append(number)
                if control.progress[0] == "searching":
                    control.progress = "searching", len(finished) / len(tasks)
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
