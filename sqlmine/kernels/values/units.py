"""Read floating-point values as decimals of 15 digits, and count them in a decimal unit, which adds up exactly."""

import math

import numpy as np

from sqlmine.kernels.support.bits import high_half, low_half
from sqlmine.kernels.support.compiling import DoublesIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import view

LOWEST_EXPONENT, HIGHEST_EXPONENT = -1074, 1024  # of the power of two just above a value
FEWEST_PLACES, MOST_PLACES = -300, 300  # a value has 2 places if it is a whole number of hundredths

_DIGITS = 15  # what a double is sure to keep
_EXACT_INTEGERS = 2.0**53
_POWERS = np.array([float(f"1e{places}") for places in range(FEWEST_PLACES, MOST_PLACES + 1)])
_WHOLE_POWERS = 10 ** np.arange(19, dtype=np.int64)
_LOG10_OF_2 = math.log10(2)


@step
def _as_decimal(size: float, exponent: int) -> tuple[int, int]:
    """Return the digits of a positive value, and how many of them follow the point."""
    places = min(_DIGITS - 1 - math.floor((exponent - 1) * _LOG10_OF_2), MOST_PLACES)
    places -= size * _POWERS[places - FEWEST_PLACES] >= 10.0**_DIGITS
    if size <= _EXACT_INTEGERS:
        places = max(places, 0)
    return int(np.rint(size * _POWERS[places - FEWEST_PLACES])), places


@kernel
def sum_magnitudes(values: LongsIn) -> tuple[int, int]:
    """Add up integers without their signs. The high and the low halves have a sum each, which cannot overflow."""
    high = low = 0
    for value in values:
        size = abs(value)
        high, low = high + low_half(high_half(size)), low + low_half(size)  # the lowest integer keeps its sign
    return high, low


@kernel
def survey_floats(values: DoublesIn, by_exponent: Longs) -> int:
    """Count the values other than 0 by their exponent, from the lowest. Return the places that hold them all."""
    counts, needed = view(by_exponent, 0), FEWEST_PLACES
    for value in values:
        if value != 0:
            exponent = math.frexp(value)[1]
            counts[exponent - LOWEST_EXPONENT] += 1
            digits, places = _as_decimal(abs(value), exponent)
            while places > needed and digits % _WHOLE_POWERS[min(places - needed, 18)]:
                needed = max(needed + 1, places - 18)
    return needed


@kernel
def count_in_units(values: DoublesIn, unit_places: int, units: Longs) -> None:
    """Round each value to a whole number of units. The unit is coarse enough for that to fit."""
    for at in range(len(values)):
        digits, places = _as_decimal(abs(values[at]), math.frexp(values[at])[1])
        power = _WHOLE_POWERS[min(abs(places - unit_places), 18)]
        count = digits * power if places <= unit_places else (digits + power // 2) // power
        units[at] = count if values[at] > 0 else -count
