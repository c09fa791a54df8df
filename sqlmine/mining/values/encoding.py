"""Turn a batch of the `value` column into 64-bit integers or doubles, or refuse it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.mining.runtime.arrays import Array, is_valid, to_arrow, to_numpy

_DOUBLE_DIGITS = 15


def travels_as_double(precision: int, scale: int) -> bool:
    """Whether a decimal type, such as DECIMAL(38, 18), leaves too few of 64 bits for the digits before the point."""
    return precision > 18 and scale > 10


def too_many_digits(what: str) -> InputError:
    return InputError(
        f"value overflows, as {what} more digits than can be summed exactly: "
        "round it to fewer decimal places, or cast it to DOUBLE."
    )


def _filled(values: pa.Array) -> Array:
    """NULL counts as 0."""
    numbers = to_numpy(values)
    return numbers if not values.null_count else np.where(is_valid(values), numbers, 0)


def _floats(values: pa.Array) -> Array:
    numbers = _filled(values).astype(np.float64, copy=False)
    if not np.isfinite(numbers).all():
        raise InputError(
            f"value is {numbers[~np.isfinite(numbers)][0]} in some row, and cannot be summed: "
            "correct or leave out the rows where it is NOT isfinite(...)."
        )
    return numbers


def _integers(values: pa.Array) -> Array:
    """A decimal is read as a whole number of its last place."""
    if pa.types.is_decimal(values.type):
        values = values.cast(pa.decimal128(38, values.type.scale)).view(pa.decimal128(38, 0))
    try:
        return _filled(values.cast(pa.int64()))
    except pa.ArrowInvalid:
        raise too_many_digits("some row has") from None


def _fine_decimals(values: pa.Array) -> Array:
    """Their last places are mostly zeros, so doubles hold all of their digits."""
    numbers = _floats(values.cast(pa.float64()))
    for exponent in np.unique(exponents := np.floor(np.log10(np.abs(numbers[numbers != 0])))):
        alike = values.take(to_arrow(np.flatnonzero(numbers)[exponents == exponent]))
        if not alike.equals(pc.round(alike, _DOUBLE_DIGITS - 1 - int(exponent), round_mode="towards_zero")):
            raise too_many_digits("some row has")
    return numbers


def encode(values: pa.Array) -> Array:
    kind = values.type
    if pa.types.is_floating(kind):
        return _floats(values)
    if pa.types.is_decimal(kind) and travels_as_double(kind.precision, kind.scale):
        return _fine_decimals(values)
    return _integers(values)
