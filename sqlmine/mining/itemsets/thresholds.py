"""Help choosing a threshold: how many itemsets each gives, and one that fits when the user's does not."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import isqrt

from sqlmine.mining.runtime.control import Control, OutOfMemory, Stopped, TooManyResults

_SECONDS = 3.0
TRIAL_ROWS = 5_000_000  # nobody picks a threshold for giving more, and the rows of a trial take memory

Trial = Callable[[int], int]  # from a min_count to the number of rows that it gives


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


def fitting_threshold(trial: Trial, too_low: int, commonest: int, control: Control) -> tuple[int, int]:
    """Return the lowest min_count that was seen to fit, and its number of rows.

    Trials come down from the commonest item's count, since those that fit are cheap and those that do not are not."""
    fits, rows = commonest + 1, 0
    with _briefly(control):
        while fits - too_low > max(1, fits // 10):
            min_count = max(isqrt(fits * too_low), fits // 2, too_low + 1)
            found = _rows_if_fitting(trial, min_count)
            too_low, fits, rows = (min_count, fits, rows) if found is None else (too_low, min_count, found)
    return fits, rows


def _falling_supports(baskets: int) -> Iterator[tuple[float, int]]:
    """Round supports, in small steps at first, where dense data explodes; each with a count that the last lacked."""
    steps = [(tenths, 10) for tenths in range(10, 1, -1)] + [(15, 100)]
    steps += [(digit, 10**power) for power in range(2, 12) for digit in (10, 7, 5, 3, 2)]
    last = 0
    for numerator, denominator in steps:
        if (min_count := -(-numerator * baskets // denominator)) != last:
            yield numerator / denominator, (last := min_count)


def support_profile(trial: Trial, baskets: int, commonest: int, control: Control) -> list[tuple[float, int, int]]:
    """Return min_support, min_count and rows at falling thresholds, until time is up or a trial is too large."""
    profile = []
    trial(baskets + 1)  # compiles the kernels, if need be, before the clock starts
    with _briefly(control):
        for support, min_count in _falling_supports(baskets):
            if min_count > commonest:
                continue
            if (rows := _rows_if_fitting(trial, min_count)) is None:
                break
            profile.append((support, min_count, rows))
    return profile
