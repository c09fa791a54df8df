"""What one call may use (threads, memory, disk, a cluster), and how it reports progress and is stopped."""

import ctypes
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from sqlmine.mining.runtime.arrays import Array, allocate
from sqlmine.mining.runtime.budget import Account, Budget
from sqlmine.mining.runtime.signals import Stopped
from sqlmine.mining.runtime.spool import Spool, TempSettings

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


@dataclass
class Control:
    threads: int = 1
    memory_limit: int = 2**60
    temp: TempSettings = field(default_factory=TempSettings)
    executor: Any = None  # a Dask client
    budget: Budget = field(default_factory=Budget)
    gate: Callable[[], None] = lambda: None  # called every few milliseconds: it may block, or raise Stopped
    deadline: float = float("inf")
    facts: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    progress: tuple[str, float | None] = ("reading", None)  # the stage, and the fraction of it that is done
    stage: str | None = None  # of steps whose number is unknown: shown in place of their progress

    def __post_init__(self) -> None:
        self.account = Account(self.budget, self.memory_limit)

    def __reduce__(self) -> tuple[Any, ...]:
        """On a worker, a task has a budget and a folder of its own."""
        return Control, (self.threads, self.memory_limit, replace(self.temp, directory=None))

    @property
    def input_bytes(self) -> int:
        """Past this, rows are spooled, and distinct baskets are mined by partitions."""
        return self.memory_limit // 3

    @property
    def result_bytes(self) -> int:
        return self.memory_limit * 2 // 5

    @property
    def candidate_bytes(self) -> int:
        """Past this, itemsets on the way to a result are sifted as they come instead of being held together."""
        return max(self.memory_limit // 20, min(self.memory_limit // 8, 128 << 20), 8 << 20)

    def for_task(self, at_once: int) -> "Control":
        """What each of that many tasks may use. Here they draw on this call's account."""
        share = replace(self, threads=max(self.threads // at_once, 1), executor=None, facts=defaultdict(float))
        share.memory_limit, share.account = 2 * self.memory_limit // max(at_once, 2), self.account
        return share

    def check(self) -> None:
        self.gate()
        if time.monotonic() > self.deadline:
            raise Stopped

    def claim(self, size: int, owner: object) -> None:
        """Count `size` bytes against the budget for as long as `owner` lives. May wait, or raise OutOfMemory."""
        self.account.claim(size, owner, self.check)

    def allocate(self, length: int, dtype: DTypeLike) -> Array:
        """An array that is counted against the budget for as long as it, or a view of it, lives."""
        values = allocate(length, dtype)
        self.claim(values.nbytes, values.base if isinstance(values.base, np.ndarray) else values)
        return values

    def grown(self, values: Array, length: int) -> Array:
        """A longer copy, counted likewise."""
        longer = self.allocate(length, values.dtype)
        longer.view(np.uint8)[: values.nbytes] = values.view(np.uint8)  # for records, far quicker than field by field
        return longer

    def spool(self) -> Spool:
        return Spool(self.temp, self.budget)

    def map(
        self, function: Callable[[Task], Outcome], tasks: Iterable[Task], at_once: int | None = None
    ) -> Iterator[Outcome]:
        """Apply `function` on our threads and yield in order, never more than a few tasks ahead of the reader."""
        threads = at_once or self.threads
        if threads == 1 or (isinstance(tasks, list) and len(tasks) < 2):
            for task in tasks:
                self.check()
                yield function(task)
            return
        has_failed = threading.Event()

        def unless_failed(task: Task) -> Outcome:
            if has_failed.is_set():
                raise Stopped  # unseen: the task that failed comes before it
            try:
                return function(task)
            except BaseException:
                has_failed.set()
                raise

        with ThreadPoolExecutor(threads, "sqlmine") as pool:
            yield from self.in_order((pool.submit(unless_failed, task) for task in tasks), threads + 1)

    def each(self, function: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """Call `function` on our threads, for its effect."""
        deque(self.map(function, tasks), maxlen=0)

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

    @contextmanager
    def in_stage(self, stage: str) -> Iterator[None]:
        outer, self.stage = self.stage, self.stage or stage
        try:
            yield
        finally:
            self.stage = outer

    def tracking(self, stage: str, outcomes: Iterable[Outcome], total: int) -> Iterator[Outcome]:
        self.progress = stage, 0.0
        for done, outcome in enumerate(outcomes, 1):
            self.progress = stage, done / total
            yield outcome


def return_free_memory() -> None:
    """Allocators keep freed memory for reuse, which after large work would look like a leak, and count as one."""
    pa.default_memory_pool().release_unused()
    # Not the system pool's method: on any pool, PyArrow releases the default one.
    with suppress(AttributeError, TypeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)
