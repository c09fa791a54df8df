"""Work that ends between any two steps of a wait still gives its outcome, and runs once."""

import sys
import threading
from types import SimpleNamespace

import pytest

from sqlmine.engine import sessions
from sqlmine.engine.background import Background
from sqlmine.mining.runtime.control import Control


@pytest.mark.parametrize("step", range(50))
def test_work_may_end_at_any_step_of_a_wait(step):
    may_end, calls, steps = threading.Event(), [], iter(range(10_000))

    def work():
        calls.append(may_end.wait())
        return "rows"

    def end_work_at_the_step(frame, event, argument):
        if frame.f_code is not Background.wait.__code__:
            return None
        frame.f_trace_opcodes = True
        if next(steps) == step:
            may_end.set()
            worker.join()
        return end_work_at_the_step

    background, before = Background(work, Control(1, 1 << 30)), set(threading.enumerate())
    assert background.wait() is None
    (worker,) = set(threading.enumerate()) - before
    previous = sys.gettrace()
    sys.settrace(end_work_at_the_step)
    try:
        background.wait()
    finally:
        sys.settrace(previous)
    may_end.set()
    worker.join()
    assert background.wait() == "rows"
    assert calls == [True]


def test_a_call_that_opens_while_another_closes_the_last_query_is_kept():
    session, closed = sessions.Session(0), []

    def run(name, on_close=lambda: None):
        return SimpleNamespace(control=None, close=lambda: (closed.append(name), on_close()))

    session.add(1, run("old", on_close=lambda: session.add(2, run("second"))))
    session.add(2, run("first"))
    assert closed == ["old"]
    session.close_runs()
    assert sorted(closed) == ["first", "old", "second"]
