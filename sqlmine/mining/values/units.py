"""The unit in which values are counted. Sums of whole numbers are exact, so no order of adding can change them."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sqlmine.errors import InputError
from sqlmine.kernels.values import units
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate
from sqlmine.mining.values.encoding import too_many_digits

MOST_UNITS = 2**63 - 2  # in all rows together, without their signs
_DECIMAL_UNITS = 10**38  # what the widest DECIMAL holds
_EXACT_POWERS = 22  # of ten, as doubles
_FEW_UNITS, _MANY_UNITS = 10**6, 10**9


@dataclass(frozen=True)
class Unit:
    places: int  # it is 1 in this place after the point
    scale: int | None = None  # that of the column's type: 0 for integers, and None for floating point
    is_coarse: bool = False  # most values were rounded to a few digits, to make room for far larger ones

    def counted(self, values: Array) -> Array:
        if values.dtype == np.float64:
            counts = allocate(len(values), np.int64)
            units.count_in_units(values, self.places, counts)
            return counts
        values = values.astype(np.int64, copy=False)
        return values // int(self.factor) if self.scale and self.scale != self.places else values

    @property
    def factor(self) -> float:
        """How SQL gets values from units: the units in 1 for a double, and a decimal's last places in a unit."""
        return float(f"1e{self.places if self.scale is None else self.scale - self.places}")

    def least_reaching(self, value: Fraction) -> int:
        """The fewest units that the user sees as this value or more."""
        if self.scale is not None:
            return min(math.ceil(value * Fraction(10) ** self.places), MOST_UNITS + 1)
        wanted, factor = float(min(value, Fraction(np.finfo(float).max))), self.factor
        return bisect_left(range(MOST_UNITS + 1), True, 1, key=lambda count: float(count) / factor >= wanted)

    def check_resolves(self, count: int) -> None:
        """Refuse an answer that reaches down to so few units that rounding would show in it."""
        if self.is_coarse and count < _MANY_UNITS:
            raise InputError(
                f"value overflows, as some rows are so large that the others count only to the nearest "
                f"{10.0**-self.places:g}: leave those rows out, or round the value to that."
            )


def _survey_integers(baskets: Baskets) -> int:
    values = baskets.by_row["value"].astype(np.int64, copy=False)
    high, low = units.sum_magnitudes(values)
    return (high << 32) + low


def _common_divisor(baskets: Baskets) -> int:
    return int(np.gcd.reduce(baskets.by_row["value"]))


def _integer_unit(partitions: Partitions, scale: int) -> Unit:
    """The type's last place, or if the sums would then overflow, the last place that is in use."""
    total, zeros = sum(partitions.map("adding up values", _survey_integers)), 0
    if total > MOST_UNITS:
        divisor = math.gcd(*partitions.map("adding up values", _common_divisor))
        while zeros < scale and divisor % 10 ** (zeros + 1) == 0:
            zeros += 1
    if total // 10**zeros > MOST_UNITS:
        raise too_many_digits("its total has")
    return Unit(scale - zeros, scale)


def _survey_floats(baskets: Baskets) -> tuple[int, Array]:
    by_exponent = np.zeros(units.HIGHEST_EXPONENT - units.LOWEST_EXPONENT + 1, np.int64)
    return units.survey_floats(baskets.by_row["value"].astype(np.float64, copy=False), by_exponent), by_exponent


def _float_unit(partitions: Partitions, scale: int | None) -> Unit:
    """The last place that is in use, or if the sums could then overflow, the last that leaves them room."""
    needs, tallies = zip(*partitions.map("adding up values", _survey_floats), strict=True)
    needed, by_exponent = max(*needs, 0), np.sum(tallies, axis=0)
    exponents = np.flatnonzero(by_exponent)
    sizes = [Fraction(2) ** (exponent + units.LOWEST_EXPONENT) for exponent in exponents.tolist()]  # rounded up
    counts = by_exponent[exponents].tolist()
    total = sum(size * count for size, count in zip(sizes, counts, strict=True))
    if total > Fraction(np.finfo(float).max):
        raise InputError(
            "value overflows, as its total is too large for a DOUBLE: divide it, or leave out the largest rows."
        )
    places = needed if scale is None else max(needed, scale - _EXACT_POWERS)
    while total * Fraction(10) ** places > MOST_UNITS // 2:
        places -= 1
    if scale is not None and (places < needed or total * 10**scale >= _DECIMAL_UNITS):
        raise too_many_digits("its total has")
    if places >= needed:
        return Unit(places, scale)
    median = sizes[int(np.searchsorted(np.cumsum(counts), sum(counts) / 2))]
    return Unit(places, scale, is_coarse=median * Fraction(10) ** places < _FEW_UNITS)


def choose_unit(partitions: Partitions, scale: int | None, is_float: bool) -> Unit:
    """It depends on the values alone, not on how they are partitioned. `is_float` tells how they were encoded."""
    return _float_unit(partitions, scale) if is_float or scale is None else _integer_unit(partitions, scale)
