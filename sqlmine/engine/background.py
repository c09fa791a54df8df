"""Work on a thread of its own, which SQL waits for a moment at a time, and which stops when nobody waits."""

import threading
import traceback
import weakref
from collections.abc import Callable

import numpy as np

from sqlmine.engine.batches import Batches
from sqlmine.mining.arrays import Array
from sqlmine.mining.control import Control, Stopped, return_free_memory

_WAIT = 0.02  # seconds; DuckDB looks for an interrupt between two waits
_PATIENCE = 0.15  # seconds without being waited for, after which the query is taken to be over


class Background:
    def __init__(self, work: Callable[[], Batches], control: Control) -> None:
        self.batches: Batches | None = None
        self.done = threading.Event()
        self._control, self._waits, self._is_settled = control, 0, threading.Event()
        self._failure: BaseException | None = None
        self._answer: Callable[[], Array | None] = lambda: None
        self._work: Callable[[], Batches] | None = work
        self._worker = threading.Thread(target=self._run, name="sqlmine", daemon=True)
        self._worker.start()
        threading.Thread(target=self._watch, name="sqlmine", daemon=True).start()

    def wait(self, rows: int) -> Array:
        """Return, for each row, the number of slots to fetch, or 0 if the work is not done."""
        slots = np.zeros(rows, np.int64)
        self._answer, self._waits = weakref.ref(slots), self._waits + 1
        if self.done.wait(_WAIT):
            self._worker.join()
            self._is_settled.set()
            if self.batches is None:
                failure, self._failure = self._failure, None
                raise failure or Stopped
            slots[:] = self.batches.slots
        return slots

    def stop(self) -> None:
        self._control.cancel()
        self.batches = None
        self._is_settled.set()

    def _run(self) -> None:
        try:
            self.batches = self._work() if self._work else None
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)
            self._failure = error
        self._work = None  # it holds the input
        if self._control.is_cancelled:
            self.batches = None
        if self.batches is None:
            return_free_memory()
        self.done.set()

    def _watch(self) -> None:
        """DuckDB holds our last answer for as long as the query lives, even while it is busy with something else."""
        waits = 0
        while not self._is_settled.wait(_PATIENCE):
            if self._waits == waits and self._answer() is None:
                self.stop()
            waits = self._waits
