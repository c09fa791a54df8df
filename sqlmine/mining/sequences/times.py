"""Times as *ticks*: 64-bit integers that sort, and are equal, as the times do. A *deadline* is a time plus the gap."""

import re
import sys
from fractions import Fraction
from functools import partial
from math import floor

import numpy as np
import pyarrow as pa

from sqlmine.errors import InputError, OptionError
from sqlmine.mining.runtime.arrays import Array, to_numpy
from sqlmine.mining.sequences.gaps import DAY, Gap, Interval
from sqlmine.mining.sequences.request import Deadlines

_SIGN, _WIDEST = np.uint64(2**63), 2**64 - 1
_MOST_MONTHS = 2**31  # no two dates are further apart
_TICKS_PER_DAY = {
    "DATE": 1,
    "TIMESTAMP_S": DAY,
    "TIMESTAMP_MS": DAY * 10**3,
    "TIMESTAMP": DAY * 10**6,
    "TIMESTAMP WITH TIME ZONE": DAY * 10**6,
    "TIMESTAMP_NS": DAY * 10**9,
    "TIMESTAMPTZ_NS": DAY * 10**9,
}


def ticks_of(times: pa.Array) -> Array:
    """Encode a batch of times, none of which is NULL."""
    kind = times.type
    if pa.types.is_date32(kind) or pa.types.is_timestamp(kind):
        return to_numpy(times.view(pa.int32() if kind.bit_width == 32 else pa.int64())).astype(np.int64, copy=False)
    if pa.types.is_uint64(kind):
        return (to_numpy(times) ^ _SIGN).view(np.int64)
    if pa.types.is_integer(kind):
        return to_numpy(times).astype(np.int64, copy=False)
    if pa.types.is_decimal(kind):
        return _decimal_ticks(times.cast(pa.decimal128(38, kind.scale)))
    reals = to_numpy(times.cast(pa.float64())) + 0.0  # which turns -0.0 into 0.0
    if np.isnan(reals).any():
        raise InputError("A time is NaN, which cannot be ordered: leave those rows out with nullif(..., 'NaN').")
    return _in_order_of_reals(reals.view(np.int64))


def _decimal_ticks(times: pa.Array) -> Array:
    low, high = np.frombuffer(times.buffers()[1] or b"", np.int64, 2 * len(times), 16 * times.offset).reshape(-1, 2).T
    if len(too_long := np.flatnonzero(high != low >> 63)):
        raise InputError(
            f"The time {times[too_long[0]].as_py()} has more than 18 digits: "
            "cast the column to a DECIMAL with fewer places, or to DOUBLE."
        )
    return low.copy()


def _in_order_of_reals(bits: Array) -> Array:
    """The bits of negative doubles sort backwards. Flipping all but their sign mends that, and is its own inverse."""
    return bits ^ (bits >> 63 & (2**63 - 1))


def _later_real(gap: float, ticks: Array) -> Array:
    with np.errstate(over="ignore"):
        return _in_order_of_reals((_in_order_of_reals(ticks).view(np.float64) + gap).view(np.int64))


def _later(gap: int | Array, ticks: Array) -> Array:
    """Add, but stop at the last tick."""
    deadlines = ticks.view(np.uint64) ^ _SIGN
    np.minimum(deadlines, _WIDEST - gap, out=deadlines)
    deadlines += gap
    deadlines ^= _SIGN
    return deadlines.view(np.int64)


def _months_later(months: int, ticks_per_day: int, gap: int, ticks: Array) -> Array:
    """Go to the same day of a later month, or its last if it is too short, as DuckDB does. Then add the gap."""
    days = (ticks // ticks_per_day).astype("datetime64[D]")
    month = days.astype("datetime64[M]")
    first, next_first = ((month + months + more).astype("datetime64[D]") for more in (0, 1))
    shift = (np.minimum(first + (days - month), next_first - 1) - days).astype(np.uint64)
    return _later(gap, _later(np.minimum(shift, _WIDEST // ticks_per_day) * ticks_per_day, ticks))


def _whole_ticks(gap: Fraction) -> int:
    return min(floor(gap), _WIDEST)


def deadlines_for(time_type: str, gap: Gap) -> Deadlines:
    """`time_type` is the name of the times' type in SQL."""
    ticks_per_day = _TICKS_PER_DAY.get(time_type)
    if isinstance(gap, Interval):
        if not ticks_per_day:
            raise OptionError(
                f"max_gap is an INTERVAL, but the times are {time_type}: "
                "give it as a number in their unit, such as max_gap := 14, or make the times dates or timestamps."
            )
        ticks = _whole_ticks(gap.seconds * ticks_per_day / DAY)
        if gap.months:
            return partial(_months_later, min(gap.months, _MOST_MONTHS), ticks_per_day, ticks)
        return partial(_later, ticks)
    if ticks_per_day and time_type != "DATE":
        raise OptionError(
            f"max_gap is a number, but the times are {time_type}: give it a unit, as in max_gap := INTERVAL 14 DAY."
        )
    if time_type in ("FLOAT", "DOUBLE"):
        return partial(_later_real, float(min(gap, Fraction(sys.float_info.max))))
    places = re.fullmatch(r"DECIMAL\(\d+, ?(\d+)\)", time_type)
    return partial(_later, _whole_ticks(gap * 10 ** int(places[1] if places else 0)))
