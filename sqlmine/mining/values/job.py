"""From a call's options to a request and its rows, and to a threshold that fits when the rows are too many."""

import re
from collections.abc import Callable
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction

import numpy as np

from sqlmine.mining.job import Job, Result
from sqlmine.mining.runtime.arrays import flags, to_numpy
from sqlmine.mining.thresholds import fitting_threshold
from sqlmine.mining.values.encoding import travels_as_double
from sqlmine.mining.values.miner import mine
from sqlmine.mining.values.request import Request
from sqlmine.mining.values.rows import no_rows
from sqlmine.mining.values.units import Unit, choose_unit
from sqlmine.mining.values.weights import weigh

_ADVICE = Context(prec=3, rounding=ROUND_CEILING)


def _unit(job: Job) -> Unit:
    if job.types["value"] in ("FLOAT", "DOUBLE"):
        return choose_unit(job.partitions, scale=None, is_float=True)
    precision, scale = map(int, re.findall(r"\d+", job.types["value"]) or (0, 0))
    return choose_unit(job.partitions, scale, travels_as_double(precision, scale))


def _request(job: Job) -> Request:
    census, options, unit = job.census, job.options, _unit(job)
    min_counts, containing = job.min_counts(census.baskets), tuple(sorted(set(options.get("containing", ()))))
    is_frequent = flags(census.items[census.is_frequent(min_counts)], job.n_items)
    is_wanted = is_frequent & ~flags(options.get("excluding", ()), job.n_items)
    floors = np.full(len(min_counts), unit.least_reaching(options["min_value"]) if "min_value" in options else 1)
    # One row past max_results is enough to refuse the call.
    top = options.get("top") and min(options["top"], options.get("max_results", options["top"]) + 1)
    return job.settings(
        Request,
        unit=unit,
        floors=floors,
        min_counts=min_counts,
        is_excluded=1 - is_wanted,
        containing=containing,
        top=top,
        labels=job.labels,
    )


def _is_impossible(request: Request) -> bool:
    required = request.containing
    return len(required) > request.max_size or any(item < 0 or request.is_excluded[item] for item in required)


def valuable_itemsets(job: Job) -> Result:
    request = _request(job)
    unit, floor = request.unit, int(request.floors[0])
    if not request.top:
        unit.check_resolves(floor)
    rows = no_rows() if _is_impossible(request) else mine(job.partitions, job.census, request)
    if request.top:
        is_full = len(rows) == request.top * len(job.groups) > 0
        unit.check_resolves(int(to_numpy(rows["value"]).min()) if is_full else floor)
    by_group = {"baskets": job.census.baskets, "factor": np.full(len(request.floors), unit.factor)}
    return Result(rows, by_group, is_decoded=job.labels is not None)


def fitting_min_value(job: Job, trial: Callable[..., int]) -> str:
    """Try thresholds of three digits, and name the lowest that was seen to fit."""
    if "top" in job.options:
        return "Lower top."
    request = _request(job)

    def as_typed(count: int) -> Decimal:
        return _ADVICE.scaleb(Decimal(count), -request.unit.places).normalize()

    ceiling = int(weigh(job.partitions, request).ceilings(len(request.floors)).max())
    too_low = int(request.floors[0])
    count, rows, _ = fitting_threshold(
        lambda count: trial(min_value=Fraction(as_typed(count))), too_low, max(ceiling, too_low), job.control
    )
    return f"min_value := {as_typed(count):f} fits, giving {rows:,}." if rows else ""
