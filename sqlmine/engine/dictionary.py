"""From the order in which DuckDB sorted the distinct values, to the codes that mining uses and the labels it writes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.interner import Interner
from sqlmine.mining.runtime.arrays import Array, to_numpy

_NOT_A_NUMBER = (b"nan", b"-nan")


@dataclass(frozen=True)
class Dictionary:
    """The values are those of some interners, end to end, and then perhaps some that only DuckDB has.

    A value's code is a position in the sorted list. Equal values share the position of the one that stands for them."""

    codes: Array
    order: Array  # by position in the sorted list: the value's number


class Sorting(NamedTuple):
    """How DuckDB sorted a list of values."""

    order: Array  # by position in the sorted list: the value's number, from 1
    ties: Array  # 1 where a sorted value equals the next


def make_dictionary(sorting: Sorting, interners: list[Interner]) -> Dictionary:
    order, ties = sorting
    order, positions = order - 1, np.arange(len(order), dtype=np.int32)
    if len(tied := np.flatnonzero(ties | np.roll(ties, 1))):
        # Of equal values, the first input's bytewise smallest spelling stands for all.
        runs, starts = (
            np.cumsum(1 - np.roll(ties, 1))[tied],
            np.cumsum([0, *(interner.count for interner in interners)]),
        )
        inputs = np.searchsorted(starts, order[tied], "right") - 1
        spelling = np.concatenate(
            [*(_spelling_ranks(interner) for interner in interners), np.zeros(len(order) - starts[-1])]
        )
        best_first = tied[np.lexsort((spelling[order[tied]], inputs, runs))]
        positions[tied] = best_first[np.searchsorted(runs, runs)]
    codes = np.empty(len(order), np.int32)
    codes[order] = positions
    return Dictionary(codes, order)


def _spelling_ranks(interner: Interner) -> Array:
    import pyarrow.compute as pc

    return to_numpy(pc.rank(interner.keys())) if interner.holds_texts else np.zeros(interner.count)


def item_codes(codes: Array, interner: Interner, item_type: str) -> Array:
    """Return one input's codes as `Coding` wants them: NULL first, and -1 for what is no item."""
    codes = np.append(np.int32(-1), codes)
    if item_type in ("FLOAT", "DOUBLE") and interner.holds_texts:
        import pyarrow.compute as pc

        for spelling in _NOT_A_NUMBER:
            codes[pc.index(interner.keys(), pa.scalar(spelling, pa.large_binary())).as_py() + 1] = -1
    return codes


class Decoder:
    """Turns codes into the values as they came, integers or texts, for DuckDB to cast to their type."""

    def __init__(self, dictionary: Dictionary, interners: list[Interner]) -> None:
        keys = [interner.keys() for interner in interners]
        # Values that only DuckDB has are in no result, so any stand-in will do for them.
        numbers = np.minimum(dictionary.order, sum(map(len, keys)))
        self._text: list[pa.Buffer] | None = None
        if any(interner.holds_texts for interner in interners):
            texts = pa.concat_arrays(
                [*(values.cast(pa.large_string()) for values in keys), pa.nulls(1, pa.large_string())]
            )
            views = texts.cast(pa.string_view())  # 16 bytes each, which refer to the text instead of copying it
            self._text = views.buffers()[2:]
            self._values = np.frombuffer(views.buffers()[1], np.complex128, len(views))[numbers]
        else:
            values = np.concatenate([*map(to_numpy, keys), [0]])[numbers]
            self._values = values.astype(np.int32) if np.array_equal(values.astype(np.int32), values) else values

    def direct_labels(self) -> Array | None:
        """Return the values if all are 32-bit integers: kernels can then write them in place of codes."""
        return self._values if self._values.dtype == np.int32 else None

    def decode(self, codes: Array) -> pa.Array:
        """The code after the last stands for NULL."""
        if not len(self._values):
            return pa.nulls(len(codes), pa.int64())
        values, validity = self._values.take(codes, mode="clip"), None
        if codes.max(initial=0) >= len(self._values):
            validity = pa.py_buffer(np.packbits(codes < len(self._values), bitorder="little"))
        kind = pa.from_numpy_dtype(values.dtype) if self._text is None else pa.string_view()
        return pa.Array.from_buffers(kind, len(codes), [validity, pa.py_buffer(values), *(self._text or ())])
