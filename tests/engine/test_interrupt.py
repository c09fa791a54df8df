"""Ctrl-C and `con.interrupt()` stop a search, and its threads."""

import os
import signal
import threading
import time

import duckdb
import pytest
from support import call, create_sales, in_subprocess, mine, random_baskets

import sqlmine

# Takes days and fills no memory: the baskets have about 150 items each, but no 100 of them share 25.
ENDLESS = call("closed_itemsets", min_count=100, min_size=25)


@pytest.fixture
def con(own_database):
    return own_database


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


def is_idle():
    before = time.process_time()
    time.sleep(0.2)
    return time.process_time() - before < 0.01


def stop_a_search(how, threads):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    con = sqlmine.connect(config={"threads": threads})
    create_sales(con, random_baskets(1, 3000, 300, 0.5))
    expected = mine(con, "closed_itemsets", min_support=0.6)
    busy_from = time.process_time() + 0.5

    def stop_once_busy():
        wait_until(lambda: time.process_time() > busy_from)
        if how == "ctrl-c":
            os.kill(os.getpid(), signal.SIGINT)
        else:
            con.interrupt()

    threading.Thread(target=stop_once_busy, daemon=True).start()
    with pytest.raises((KeyboardInterrupt, RuntimeError) if how == "ctrl-c" else duckdb.InterruptException) as stopped:
        con.execute(ENDLESS).fetchall()
    assert "interrupt" in repr(stopped.value).lower()
    wait_until(is_idle)
    assert mine(con, "closed_itemsets", min_support=0.6) == expected


@pytest.mark.parametrize("how", ["ctrl-c", "interrupt"])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_search_stops_and_the_connection_goes_on(how, threads):
    in_subprocess(stop_a_search, how, threads, timeout=120)


@pytest.mark.parametrize(("stall", "starts"), [(0.35, 1), (1.2, 2)], ids=["paused", "dropped"])
def test_a_query_that_is_kept_from_waiting_still_gets_its_rows(con, monkeypatch, stall, starts):
    """On a busy machine, DuckDB's thread can stand still for any time."""
    from sqlmine.engine import run

    create_sales(con, "a b")
    expected, run_job, wait, jobs, waits = mine(con, min_count=1), run.run_job, run.Run.wait, [], []

    def slow_job(function, job):
        jobs.append(job)
        for _ in range(50):
            job.control.check()
            time.sleep(0.01)
        return run_job(function, job)

    def stall_once(own):
        waits.append(own)
        time.sleep(stall if len(waits) == 2 else 0)
        return wait(own)

    monkeypatch.setattr(run, "run_job", slow_job)
    monkeypatch.setattr(run.Run, "wait", stall_once)
    assert mine(con, min_count=1) == expected
    assert len(jobs) >= starts


def press_ctrl_c_repeatedly():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    con = sqlmine.connect(config={"threads": 2})
    con.execute("SET enable_progress_bar = false")
    create_sales(con, random_baskets(1, 3000, 300, 0.5))
    con.execute("CREATE VIEW endless AS SELECT range % 9 AS basket, 1 AS item FROM range(1000000000000)")
    mine(con, "closed_itemsets", min_support=0.6)
    for query in [ENDLESS, call("closed_itemsets", "endless, basket, item", min_count=1)] * 6:
        threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises((RuntimeError, KeyboardInterrupt)):
            con.execute(query).fetchall()


def test_ctrl_c_never_raises_an_error_that_a_program_would_swallow():
    in_subprocess(press_ctrl_c_repeatedly, timeout=120)
