"""What one call may use (threads, memory, disk, a cluster), and how it reports progress and is stopped."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyarrow as pa

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Stopped(Exception):
    """The call was cancelled, or ran past its deadline."""


class TooManyResults(Exception):
    """The result has more rows than fit in memory."""


class PastMaxResults(TooManyResults):
    """The result has more rows than the user allows."""


class OutOfMemory(Exception):
    """Working memory would pass its share of the limit."""


@dataclass
class Control:
    """DuckDB needs memory too, to scan the source and to store the result, so each use gets a share of the limit."""

    threads: int = 1
    memory_limit: int = 2**62
    temp_directory: str | None = None
    executor: Any = None  # a Dask client
    deadline: float = float("inf")
    cancelled: threading.Event | None = field(default_factory=threading.Event)
    facts: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    progress: tuple[str, float | None] = ("reading", None)

    @property
    def input_bytes(self) -> int:
        return self.memory_limit // 3

    @property
    def search_bytes(self) -> int:
        return self.memory_limit // 3

    @property
    def result_bytes(self) -> int:
        return self.memory_limit * 2 // 5

    def cancel(self) -> None:
        if self.cancelled:
            self.cancelled.set()

    @property
    def is_cancelled(self) -> bool:
        return self.cancelled is not None and self.cancelled.is_set()

    def check(self) -> None:
        if self.is_cancelled or time.monotonic() > self.deadline:
            raise Stopped

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """Apply `function` on our threads and yield in order, never more than a few tasks ahead of the reader."""
        with ThreadPoolExecutor(self.threads, "sqlmine") as pool:
            yield from self.in_order((pool.submit(function, task) for task in tasks), self.threads + 1)

    def in_order(self, futures: Iterable[Future[Outcome]], ahead: int) -> Iterator[Outcome]:
        running: deque[Future[Outcome]] = deque()
        try:
            for future in futures:
                running.append(future)
                if len(running) >= ahead:
                    yield self._result(running)
            while running:
                yield self._result(running)
        finally:
            for future in running:
                future.cancel()

    def _result(self, running: deque[Future[Outcome]]) -> Outcome:
        done = threading.Event()
        running[0].add_done_callback(lambda _: done.set())
        self.check()
        while not done.wait(0.05):
            self.check()
        return running.popleft().result()


def return_free_memory() -> None:
    """Allocators keep freed memory for reuse, which after large work would look like a leak, and count as one."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


class Allowance:
    """The rows and bytes that a result may still take. Threads share it."""

    def __init__(self, rows: int | None, size: int) -> None:
        self.rows, self.size = min(rows or size, size // 12), size
        self.is_users_limit = self.rows == rows
        self._lock = threading.Lock()

    def spend(self, rows: int, size: int) -> None:
        with self._lock:
            self.rows, self.size = self.rows - rows, self.size - size
            if self.rows < 0 or self.size < 0:
                raise PastMaxResults if self.rows < 0 and self.is_users_limit else TooManyResults


def check_rows(rows: int, max_rows: int | None) -> None:
    """Refuse a result with too many rows, whatever their size."""
    Allowance(max_rows, 2**62).spend(rows, 0)


def check_size(size: int, max_size: int) -> None:
    """Refuse a step on the way to a result that takes too many bytes."""
    Allowance(None, max_size).spend(0, size)
