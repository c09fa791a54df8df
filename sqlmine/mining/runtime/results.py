"""Where a search puts its rows: all of them in order, or the best few. And how much room they may take."""

import threading
from collections.abc import Callable

import pyarrow as pa

from sqlmine.mining.runtime.arrays import size_of
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.signals import OutOfMemory, PastMaxResults, TooManyResults

Place = tuple[int, ...]  # batches sort by it, into an order that does not depend on the threads
Sink = Callable[[Place, pa.Table], None]  # any thread may call it
Producer = Callable[[Sink], None]

_LEAST_ROW_BYTES = 12
_UNCOUNTED_SHARE, _LEAST_UNCOUNTED_BYTES = 1 / 8, 64 << 20
_ROWS_BETWEEN_RANKINGS = 1 << 16


class Allowance:
    """The rows and bytes that a result may still take. Threads share it."""

    def __init__(self, rows: int | None, size: int) -> None:
        self.rows, self.size = min(rows or size, size // _LEAST_ROW_BYTES), size
        self.is_users_limit = self.rows == rows
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy, here or on a worker, has what is left."""
        return Allowance, (None, self.size), {"rows": self.rows, "is_users_limit": self.is_users_limit}

    def spend(self, rows: int, size: int) -> None:
        with self._lock:
            self.rows, self.size = self.rows - rows, self.size - size
            if self.rows < 0 or self.size < 0:
                raise PastMaxResults if self.rows < 0 and self.is_users_limit else TooManyResults


def check_rows(rows: int, max_rows: int | None) -> None:
    """Refuse a result with too many rows, whatever their size."""
    Allowance(max_rows, 2**62).spend(rows, 0)


def check_size(size: int, max_size: int) -> None:
    """Give up on a step that takes too many bytes."""
    if size > max_size:
        raise TooManyResults


def _claim_for_result(control: Control, size: int, rows: pa.Table) -> None:
    try:
        control.claim(size, rows)
    except OutOfMemory:
        raise TooManyResults from None


class _Store:
    """Keeps batches up to `room` bytes. Past that it drops them all, and only counts."""

    def __init__(self, control: Control, allowance: Allowance, room: int) -> None:
        self.control, self.allowance, self.room = control, allowance, room
        self.batches: dict[Place, pa.Table] = {}
        self.is_counting, self._lock = False, threading.Lock()

    def put(self, place: Place, batch: pa.Table) -> None:
        size = size_of(batch)
        self.allowance.spend(len(batch), size)
        with self._lock:
            self.room -= size
            if self.room < 0:
                self.is_counting, self.control.progress = True, ("counting the rows before storing them", None)
                self.batches.clear()
                return
            self.batches[place] = batch
        _claim_for_result(self.control, size, batch)


def collect(
    produce: Producer, control: Control, no_rows: pa.Table, max_rows: int | None = None, max_bytes: int | None = None
) -> pa.Table:
    """Return all the rows in order, or raise TooManyResults. `no_rows` is the result if no batch comes.

    A large result is counted first, and produced again if it fits: so a runaway is refused in little memory."""
    max_bytes = max_bytes or control.result_bytes
    for room in (max(int(control.memory_limit * _UNCOUNTED_SHARE), _LEAST_UNCOUNTED_BYTES), max_bytes):
        store = _Store(control, Allowance(max_rows, max_bytes), room)
        try:
            produce(store.put)
            rows = pa.concat_tables([store.batches[place] for place in sorted(store.batches)] or [no_rows])
        finally:
            store.batches.clear()
        if not store.is_counting:
            _claim_for_result(control, room - store.room, rows)
            return rows
        return_free_memory()
    raise TooManyResults


class _Best:
    """A sink that keeps only the best rows. `choose` gives those of a table, best first, by a total order."""

    def __init__(self, choose: Callable[[pa.Table], pa.Table], control: Control) -> None:
        self._choose, self._max_bytes, self._lock = choose, control.result_bytes, threading.Lock()
        self._batches: list[pa.Table] = []
        self._rows, self._next_ranking = 0, _ROWS_BETWEEN_RANKINGS

    def put(self, place: Place, batch: pa.Table) -> None:
        with self._lock:
            self._batches.append(batch)
            self._rows += len(batch)
            if self._rows > self._next_ranking:
                self._rank()

    def _rank(self) -> None:
        best = self._choose(pa.concat_tables(self._batches))
        if best.nbytes > self._max_bytes:
            raise TooManyResults
        self._batches, self._rows, self._next_ranking = [best], len(best), 2 * len(best) + _ROWS_BETWEEN_RANKINGS

    def rows(self, no_rows: pa.Table) -> pa.Table:
        """The best rows so far, or `no_rows`."""
        with self._lock:
            if self._batches:
                self._rank()
            return self._batches[0] if self._batches else no_rows


def collect_best(
    produce: Producer, control: Control, no_rows: pa.Table, choose: Callable[[pa.Table], pa.Table]
) -> pa.Table:
    """Like `collect`, but keep only the rows that `choose` picks."""
    best = _Best(choose, control)
    produce(best.put)
    return best.rows(no_rows)
