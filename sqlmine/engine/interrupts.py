"""Make Ctrl-C reach a mining call.

On KeyboardInterrupt DuckDB waits for its running tasks without telling them, and ours would wait for the search. So a
handler in front of the program's own passes the interrupt on. Only the main thread can set one, and notebooks reset
it for every cell, so it is checked whenever the main thread plans a call.
"""

import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

import duckdb

from sqlmine.engine.sessions import Session, all_sessions


class _Handler:
    def __init__(self, previous: Callable[[int, FrameType | None], Any]) -> None:
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.previous(number, frame)
        except BaseException:  # a handler that returns wants the program to go on
            for session in all_sessions():
                if session.is_on_main_thread and session.is_running:
                    _interrupt(session)
            raise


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
