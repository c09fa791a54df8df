"""What Ctrl-C does."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 128 + signal.SIGINT
_SECONDS_TO_TIDY_UP = 0.6
_leaving = threading.Event()


def _leave(*_: object) -> None:
    _leaving.set()
    # DuckDB waits for a UDF that cannot be stopped, such as one that is compiling a kernel.
    deadline = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def leave_on_interrupt() -> None:
    signal.signal(signal.SIGINT, _leave)


def stay_on_interrupt() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` on Ctrl-C, before whatever else it does."""

    def handle(number: int, frame: FrameType | None) -> None:
        stop()
        if callable(previous):
            previous(number, frame)

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def is_interrupt(error: BaseException) -> bool:
    """DuckDB turns a KeyboardInterrupt during a query into an error of its own."""
    return _leaving.is_set() or isinstance(error, KeyboardInterrupt) or str(error) == "Query interrupted"
