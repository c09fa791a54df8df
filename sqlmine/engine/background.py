"""Work on a thread of its own, which SQL waits for a moment at a time, and which stops when nobody waits."""

import threading
import traceback
import weakref
from collections import deque
from collections.abc import Callable

import numpy as np

from sqlmine.engine.batches import Batches
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control, Stopped, return_free_memory

_WAIT = 0.02  # seconds; DuckDB looks for an interrupt between two waits
_LOOK_EVERY = 0.1  # seconds


class Background:
    def __init__(self, work: Callable[[], Batches], control: Control) -> None:
        self.batches: Batches | None = None
        self.done = threading.Event()
        self._control, self._is_settled = control, threading.Event()
        self._failure: BaseException | None = None
        self._answers: deque[weakref.ref[Array]] = deque(maxlen=2)
        self._work: Callable[[], Batches] | None = work
        # Neither is joined: that would enter DuckDB's thread in Python's list of threads, for good.
        for target in (self._run, self._watch):
            threading.Thread(target=target, name="sqlmine", daemon=True).start()

    def wait(self, rows: int) -> Array:
        """Return, for each row, the number of slots to fetch, or 0 if the work is not done."""
        slots = np.zeros(rows, np.int64)
        if self.done.wait(_WAIT):
            self._is_settled.set()
            if self.batches is None:
                failure, self._failure = self._failure, None
                raise failure or Stopped
            slots[:] = self.batches.slots
        return slots

    def answer(self, slots: Array) -> Array:
        """Note an array that DuckDB is about to get, and will hold until the same expression is next evaluated."""
        self._answers.append(weakref.ref(slots))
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
        """Two expressions of the waiting loop take turns to get an answer, so DuckDB always holds one of the last two,
        however long it is kept from calling, until the query is torn down."""
        while not self._is_settled.wait(_LOOK_EVERY):
            answers = self._answers.copy()
            if len(answers) == 2 and not any(answer() is not None for answer in answers) and answers == self._answers:
                self.stop()
