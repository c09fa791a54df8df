"""Make Ctrl-C end a mining call as it ends any other query.

DuckDB looks for a signal between its tasks, and then waits for the running ones without telling them. So a handler in
front of the program's own passes the interrupt on. And where Python would raise it inside one of our functions, which
DuckDB would report as an error of that function, the handler holds it back until DuckDB itself looks.

Only the main thread can set a handler, and notebooks reset it for every cell, so it is checked for each call planned.
"""

import _thread
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from traceback import walk_stack
from types import FrameType
from typing import Any

import duckdb

from sqlmine.engine.sessions import Session, all_sessions

_LONGEST_HOLD = 0.5  # seconds; if DuckDB has not looked by then, the interrupt is raised where it is


class _Tripwire:
    """`_TRIPWIRE[number]` marks that signal as arrived. Unlike after a call, Python does not then run its handler."""

    __getitem__ = staticmethod(_thread.interrupt_main)


_TRIPWIRE = _Tripwire()
_held: list[tuple[BaseException, float]] = []  # what the program's handler raised, and since when DuckDB could look


def is_interrupted() -> bool:
    """Whether a function of ours should return at once, so that DuckDB gets to look."""
    return bool(_held) and threading.get_ident() == threading.main_thread().ident


def shielded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap each function that DuckDB calls."""

    @wraps(function)
    def shield(*columns: Any) -> Any:
        result = function(*columns)
        if _held and is_interrupted():
            _TRIPWIRE[signal.SIGINT]
        return result

    return shield


_SHIELD = shielded(print).__code__


class _Handler:
    def __init__(self, previous: Callable[[int, FrameType | None], Any]) -> None:
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not _held:
            try:
                self.previous(number, frame)
                return  # a handler that returns wants the program to go on
            except BaseException as error:
                _held.append((error, float("inf")))
        elif _held[0][1] == float("inf"):
            _held[0] = _held[0][0], time.monotonic()
        is_inside = frame is not None and any(outer.f_code is _SHIELD for outer, _ in walk_stack(frame))
        if is_inside and time.monotonic() - _held[0][1] < _LONGEST_HOLD:
            return
        for session in all_sessions():
            if session.is_on_main_thread and session.is_running:
                _interrupt(session)
        raise _held.pop()[0]


def _interrupt(session: Session) -> None:
    session.cancel_runs()
    if connection := session.connection():
        with suppress(duckdb.ConnectionException):
            connection.interrupt()


def watch_for_ctrl_c(session: Session) -> None:
    """Call this on the thread that plans the query."""
    session.is_on_main_thread = threading.get_ident() == threading.main_thread().ident
    if session.is_on_main_thread:
        current = signal.getsignal(signal.SIGINT)
        if callable(current) and not isinstance(current, _Handler):
            signal.signal(signal.SIGINT, _Handler(current))
