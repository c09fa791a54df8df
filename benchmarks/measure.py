"""Time one contestant in a process of its own, within limits on time and memory."""

import multiprocessing
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

THREADS = 2
PEER_LIMIT = 15  # seconds
UNTIMED_LIMIT = 600  # seconds to prepare the input, or to check an answer
MEMORY_SHARE = 0.7  # of the machine's, past which a contestant is stopped


@dataclass(frozen=True)
class Trial:
    """A job whose input is ready. Only `run` is timed; `inspect` turns its result into fields of an Outcome."""

    run: Callable[[], Any]
    inspect: Callable[[Any], dict[str, Any]]


@dataclass(frozen=True)
class Outcome:
    seconds: float = float("inf")
    answer: tuple = ()  # the number of rows, then any other totals
    timed_out: bool = False  # `seconds` is then the limit
    error: str = ""
    label: str = ""
    base_memory: int = 0
    peak_memory: int = 0
    search_seconds: float = float("nan")
    result_bytes: int = 0
    facts: dict = field(default_factory=dict)  # those of sqlmine_last_run, and any others

    @property
    def finished(self) -> bool:
        return not (self.timed_out or self.error)


def program_trial(command: list, inspect: Callable[[str], dict], environment: dict[str, str]) -> Trial:
    """Run another program, whose peak memory is the one that counts. `inspect` gets its standard error."""

    def run() -> str:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | environment)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return done.stderr

    return Trial(run, lambda stderr: inspect(stderr) | {"peak_memory": _peak_memory_of(resource.RUSAGE_CHILDREN)})


def measure(prepare: Callable[[], Trial], runs: int = 4, limit: float = 120, label: str = "") -> Outcome:
    """Return the best time and the lowest peak of `runs` runs; with several, the first is the warm-up.

    `prepare` is sent to the new process, so it is a module-level function or a `partial` of one."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_contend, args=(prepare, runs, sender))
    process.start()
    sender.close()
    watched = psutil.Process(process.pid)
    try:
        return replace(_supervise(watched, receiver, limit), label=label)
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*watched.children(recursive=True), watched]:
                member.kill()
        process.join()


def _supervise(process: psutil.Process, receiver: Connection, limit: float) -> Outcome:
    most_memory = MEMORY_SHARE * psutil.virtual_memory().total
    timed = False
    while True:
        deadline = time.monotonic() + (limit if timed else UNTIMED_LIMIT)
        while not receiver.poll(0.1):
            if time.monotonic() > deadline:
                return Outcome(limit, timed_out=True) if timed else Outcome(error="stuck outside the timed part")
            if process.memory_info().rss > most_memory:
                return Outcome(error="out of memory")
        try:
            message = receiver.recv()
        except EOFError:
            return Outcome(error="crashed")
        if isinstance(message, Outcome):
            return message
        timed = message == "started"


def _contend(prepare: Callable[[], Trial], runs: int, sender: Connection) -> None:
    try:
        trial = prepare()
        base_memory = psutil.Process().memory_info().rss
        outcomes = [_run_once(trial, sender) for _ in range(runs)]
        best = min(outcomes, key=lambda outcome: outcome.seconds)
        if any(outcome.answer != best.answer for outcome in outcomes):
            raise RuntimeError("the answer changed between runs")
        peak_memory = min(outcome.peak_memory for outcome in outcomes)
        sender.send(replace(best, base_memory=base_memory, peak_memory=peak_memory))
    except Exception as error:
        sender.send(Outcome(error=f"{type(error).__name__}: {error}"))


def _run_once(trial: Trial, sender: Connection) -> Outcome:
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far, which is the preparation's
    sender.send("started")
    start = time.perf_counter()
    result = trial.run()
    measured = {"seconds": time.perf_counter() - start, "peak_memory": _own_peak_memory()}
    sender.send("stopped")
    return Outcome(**measured | trial.inspect(result))


def _own_peak_memory() -> int:
    with suppress(OSError):
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return _peak_memory_of(resource.RUSAGE_SELF)


def _peak_memory_of(who: int) -> int:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
