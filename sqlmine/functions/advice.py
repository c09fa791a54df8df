"""Advice for the functions whose threshold is a count."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlmine.functions.declaration import Advice

if TYPE_CHECKING:
    from sqlmine.mining.job import Job

TOP, MAX_SIZE = "top := 1000", "max_size := 3"


def _fitting_min_count(job: Job, trial: Callable[..., int]) -> str:
    from sqlmine.mining.thresholds import fitting_threshold

    too_low = int(job.min_counts(job.census.baskets)[job.groups].min())
    commonest = max(int(job.census.counts.max(initial=0)), too_low)
    count, rows, lowest_refused = fitting_threshold(
        lambda count: trial(min_count=count), too_low, commonest, job.control
    )
    if rows:
        return f"min_count := {count} fits, giving {rows:,}."
    return f"Only min_count := {count} or more fits, and that leaves no rows." if lowest_refused == count - 1 else ""


def raising_min_count(*options: str, otherwise: str = "") -> Advice:
    return Advice(options, otherwise, _fitting_min_count)
