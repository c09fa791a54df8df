"""Help choosing a threshold: how many itemsets each gives, and one that fits when the user's does not."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil, isqrt

import numpy as np

from sqlmine.mining.job import Job, Result
from sqlmine.mining.runtime.arrays import table_of
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.signals import OutOfMemory, Stopped, TooManyResults

_SECONDS = 3.0
_FEW_ROWS = 100_000
_TRIAL_ROWS = 5_000_000  # nobody picks a threshold for giving more, and the rows of a trial take memory

Trial = Callable[[int], int]  # from a min_count to the number of rows that it gives


def trial_of(job: Job, compute: Callable[[Job], Result]) -> Callable[..., int]:
    """Return a function that runs the job with some options changed, and counts the rows."""
    most = min(job.options.get("max_results", _TRIAL_ROWS), _TRIAL_ROWS)
    return lambda **options: len(compute(job.with_options(max_results=most, **options)).rows)


@contextmanager
def _briefly(control: Control) -> Iterator[None]:
    """Give trials a few seconds in all, ending quietly when those are up."""
    control.deadline = time.monotonic() + _SECONDS
    try:
        yield
    except Stopped:
        control.deadline = float("inf")
        control.check()
    finally:
        control.deadline = float("inf")


def _rows_if_fitting(trial: Trial, min_count: int) -> int | None:
    try:
        return trial(min_count)
    except (TooManyResults, OutOfMemory):
        return None


def fitting_threshold(trial: Trial, too_low: int, commonest: int, control: Control) -> tuple[int, int, int]:
    """Return the lowest min_count that was seen to fit, its number of rows, and the highest that was seen not to.

    Trials come down from the commonest item's count, since those that fit are cheap and those that do not are not.
    Their steps start small, for dense data, and grow for as long as the results stay small."""
    fits, rows, share = commonest + 1, 0, 1 / 64
    with _briefly(control):
        while fits - too_low > max(1, fits // 20 if rows else 0):
            min_count = max(isqrt(fits * too_low), fits - ceil(fits * share), too_low + 1)
            if (found := _rows_if_fitting(trial, min_count)) is None:
                too_low = min_count
            else:
                share = min(2 * share, 1 / 2) if found < _FEW_ROWS else share
                fits, rows = min_count, found
    return fits, rows, too_low


def _falling_supports(baskets: int) -> Iterator[tuple[float, int]]:
    """Round supports, in small steps at first, where dense data explodes; each with a count that the last lacked."""
    steps = [(tenths, 10) for tenths in range(10, 1, -1)] + [(15, 100)]
    steps += [(digit, 10**power) for power in range(2, 12) for digit in (10, 7, 5, 3, 2)]
    last = 0
    for numerator, denominator in steps:
        if (min_count := -(-numerator * baskets // denominator)) != last:
            yield numerator / denominator, (last := min_count)


def profile(job: Job, compute: Callable[[Job], Result]) -> Result:
    """Count the rows at falling thresholds, until time is up or a trial is too large."""
    baskets, commonest, trial = int(job.census.baskets[0]), job.census.counts.max(initial=0), trial_of(job, compute)
    found = []
    trial(min_count=baskets + 1)  # compiles the kernels, if need be, before the clock starts
    with _briefly(job.control):
        for support, min_count in _falling_supports(baskets):
            if min_count > commonest:
                continue
            if (rows := _rows_if_fitting(lambda count: trial(min_count=count), min_count)) is None:
                break
            found.append((support, min_count, rows))
    supports, counts, itemsets = np.array(found, float).reshape(-1, 3).T
    return Result(table_of(min_support=supports, min_count=counts.astype(np.int32), itemsets=itemsets.astype(np.int32)))
