"""Work on a thread of its own, which SQL waits for a moment at a time.

DuckDB does not say when a query has ended, so all we know is when it last waited. Work that nobody waits for pauses,
and then is dropped to free its memory. If it is waited for after all, it carries on or starts again: a wrong guess
costs time, and never fails a query.
"""

import threading
import time
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.signals import Stopped

Outcome = TypeVar("Outcome")

_WAIT, _LONGEST_WAIT = 0.02, 0.08  # seconds; DuckDB looks for an interrupt between two waits
_PAUSE_AFTER, _DROP_AFTER = 0.2, 0.5  # seconds without a wait, and then seconds of pause
_PATIENCE = 0.1  # longer work pauses for this share of its time before it is dropped


class Background(Generic[Outcome]):
    def __init__(self, work: Callable[[], Outcome], control: Control) -> None:
        self.outcome: Outcome | None = None
        self._work: Callable[[], Outcome] | None = work
        self._control, self._lock, self._ended = control, threading.Lock(), threading.Event()
        self._failure: BaseException | None = None
        self._is_cancelled = self._is_dropped = False
        self._starts, self._began = 0, 0.0
        self._ended.set()
        control.gate = self._gate

    @property
    def is_working(self) -> bool:
        return not self._ended.is_set()

    def wait(self) -> Outcome | None:
        """Start the work if need be, and return its outcome if that comes within a moment."""
        self._control.account.last_wanted = time.monotonic()
        with self._lock:
            if self._ended.is_set() and self._work:  # in this order: until it has ended, the work may yet be done
                self._start()
        moment = min(
            _WAIT * max(time.monotonic() - self._began, 1), _LONGEST_WAIT
        )  # each wait costs half a millisecond
        if self._ended.wait(moment) and not self._work and self.outcome is None:
            failure, self._failure = self._failure, None
            raise failure or Stopped
        return self.outcome

    def drop(self) -> None:
        self._is_dropped = True

    def cancel(self) -> None:
        self._is_cancelled, self._work, self.outcome = True, None, None

    def _start(self) -> None:
        self._is_dropped, self._starts, self._began = False, self._starts + 1, time.monotonic()
        self._ended.clear()
        # It is not joined: that would enter DuckDB's thread in Python's list of threads, for good.
        threading.Thread(target=self._run, name="sqlmine", daemon=True).start()

    def _gate(self) -> None:
        """Only time that was spent pausing counts, so that a process that was suspended loses nothing."""
        account, paused = self._control.account, 0.0
        while account.idle_seconds > _PAUSE_AFTER and not (self._is_cancelled or self._is_dropped):
            worked = account.last_wanted - self._began
            if paused > max(_DROP_AFTER * 4 ** (self._starts - 1), _PATIENCE * worked):
                self.drop()
            time.sleep(_WAIT)
            paused += _WAIT
        if self._is_cancelled or self._is_dropped:
            raise Stopped

    def _run(self) -> None:
        try:
            self.outcome = self._work() if self._work else None
            self._work = None  # it holds the input
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)
            if not (self._is_dropped and isinstance(error, Stopped)):
                self._failure, self._work = error, None
        if self._is_cancelled:
            self.outcome = None
        if self.outcome is None:
            self._control.account.close()
            return_free_memory()
        self._ended.set()
