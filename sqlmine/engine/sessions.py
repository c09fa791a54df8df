"""The runs of each registered connection, and when they are let go."""

import itertools
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlmine.errors import InputError
from sqlmine.mining.runtime.budget import Budget
from sqlmine.mining.runtime.control import Control

if TYPE_CHECKING:
    from sqlmine.engine.run import Run

_numbers = itertools.count(1)
_sessions: dict[int, "Session"] = {}
_by_connection: weakref.WeakKeyDictionary[Any, "Session"] = weakref.WeakKeyDictionary()
_runs: dict[int, "Run"] = {}
_budgets: weakref.WeakValueDictionary[str, Budget] = weakref.WeakValueDictionary()  # by database


@dataclass
class Session:
    """DuckDB tells us nothing when a query ends early, so what one leaves is freed when the next one starts."""

    number: int
    budget: Budget = field(default_factory=Budget)
    executor: Any = None
    connection: Callable[[], Any] = lambda: None  # a weak reference
    is_on_main_thread: bool = False
    runs: dict[int, int] = field(default_factory=dict)  # by number: the run's query
    latest: Control | None = None

    def add(self, query: int, run: "Run") -> int:
        """Several calls of one query may come at once."""
        number = next(_numbers)
        self.latest, _runs[number], self.runs[number] = run.control, run, query
        self.close_runs(sparing=query)
        return number

    @property
    def is_running(self) -> bool:
        return any(run.is_running for run in self._open_runs())

    def cancel_runs(self) -> None:
        for run in self._open_runs():
            run.cancel()
            # Not here: a signal handler may have interrupted the very thread that holds the run's locks.
            threading.Thread(target=run.close, name="sqlmine").start()

    def _open_runs(self) -> list["Run"]:
        return [run for number in list(self.runs) if (run := _runs.get(number))]

    def close_runs(self, sparing: int | None = None) -> None:
        for number, query in self.runs.copy().items():
            if query != sparing and (run := _runs.pop(number, None)):
                del self.runs[number]
                run.close()


def session_of(connection: Any, number: int | None = None) -> Session:
    """Tie a session to this Python object. DuckDB's default connection outlives its objects, and so has a number."""
    if connection not in _by_connection:
        session = _by_connection[connection] = numbered_session(number or next(_numbers))
        session.connection = weakref.ref(connection)
        weakref.finalize(connection, _forget, session)
    return _by_connection[connection]


def budget_of(database: str) -> Budget:
    return _budgets.setdefault(database, Budget())


def _forget(session: Session) -> None:
    session.close_runs()
    if session.executor is None:
        _sessions.pop(session.number, None)


def numbered_session(number: int) -> Session:
    return _sessions.setdefault(number, Session(number))


def all_sessions() -> list[Session]:
    return list(_sessions.values())


def numbered_run(number: int) -> "Run":
    if (run := _runs.get(number)) is None:
        raise InputError("The mining call was interrupted, or replaced by a later query: run it again.")
    return run


def fail_run(number: int, message: str) -> str:
    """End a run, and return its first failure's message: other threads only trip over what that left."""
    if (run := _runs.get(number)) is None:
        return message
    run.message = run.message or message
    run.close()
    return run.message


def progress(connection: Any) -> tuple[str, float | None] | None:
    """Return the stage of the call that is running on this connection, and the fraction done if known."""
    session = _by_connection.get(connection)
    if not (session and (control := session.latest) and session.is_running):
        return None
    return (control.stage, None) if control.stage else control.progress
