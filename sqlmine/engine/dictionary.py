"""From the order in which DuckDB sorted the distinct values, to the codes that mining uses and the labels it writes."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa

from sqlmine.errors import OptionError
from sqlmine.mining.arrays import Array, to_numpy
from sqlmine.mining.interner import Interner

_NUMBERS = ("INT", "FLOAT", "DOUBLE", "DECIMAL", "BIGNUM")
_NOT_A_NUMBER = (b"nan", b"-nan")


@dataclass(frozen=True)
class Dictionary:
    """The values are those of some interners, end to end, and then perhaps some that only DuckDB has.

    A value's code is a position in the sorted list. Equal values share the position of the one that stands for them."""

    codes: Array
    order: Array  # by position in the sorted list: the value's number


def make_dictionary(order: Array, ties: Array, interners: list[Interner]) -> Dictionary:
    """`order` is DuckDB's, counting from 1, and `ties` says where a sorted value equals the next."""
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


def direct_labels(dictionary: Dictionary, interners: list[Interner]) -> Array | None:
    """Return each code's value if all are 32-bit integers, so that results need no decoding."""
    values = np.zeros(len(dictionary.codes), np.int64)
    known = np.concatenate([to_numpy(interner.keys()) for interner in interners])
    values[: len(known)] = known
    labels = values[dictionary.order]
    return labels.astype(np.int32) if np.array_equal(labels, labels.astype(np.int32)) else None


def _family(sql_type: str) -> str:
    if sql_type.startswith(("VARCHAR", "ENUM")):
        return "text"
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return "moment"
    is_number = sql_type != "INTERVAL" and any(word in sql_type for word in _NUMBERS)
    return "number" if is_number else sql_type


def _is_same_number(typed: str, cast: str, item_type: str) -> bool:
    """Did the cast keep the value? Floating types round whatever is written for them, so that is no change."""
    return item_type in ("FLOAT", "DOUBLE") or Decimal(typed) == Decimal(cast)


def listed_codes(
    option: str, list_type: str, texts: list[str | None], casts: list[str | None], codes: Array, item_type: str
) -> tuple[int, ...]:
    """Code an option's items. `casts` is how each reads once DuckDB has cast it to the item's type, if it could."""
    given, wanted = _family(list_type.partition("[")[0]), _family(item_type)
    if wanted == '"NULL"':
        return (-1,) * len(texts)
    found = []
    for text, cast, code in zip(texts, casts, codes.tolist(), strict=True):
        if text is None:
            continue
        if given != wanted and (given != "text" or wanted == "number" or cast is None):
            raise OptionError(
                f"{option} has {text[:40]!r}, of type {list_type.partition('[')[0]}, which cannot be compared with "
                f"the items, of type {item_type[:40]}: write it, or cast it, as that type."
            )
        is_exact = cast is not None and (wanted != "number" or _is_same_number(text, cast, item_type))
        found.append(code if is_exact else -1)
    return tuple(found)
