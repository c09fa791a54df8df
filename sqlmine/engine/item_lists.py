"""The options that list items, such as `containing`: from what the user typed to codes."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.errors import OptionError
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.runtime.arrays import Array, flags

_NUMBERS = ("INT", "FLOAT", "DOUBLE", "DECIMAL", "BIGNUM")


@dataclass(frozen=True)
class ItemLists:
    names: list[str]
    given: list[dict[str, Any]]  # for each option: its SQL `type`, and its items as `texts`, or None if left out
    casts: list[str | None]  # all their items, end to end, as each reads once cast to the items' type, if it could be

    def coded(self, codes: Array, item_type: str, source: Interner, source_codes: Array) -> dict[str, tuple[int, ...]]:
        """`codes` runs parallel to `casts`. `source_codes` are those of the source's own items, after NULL's."""
        coded, first = {}, 0
        for name, given in zip(self.names, self.given, strict=False):
            if (texts := given["texts"]) is not None:
                own, first = slice(first, first + len(texts)), first + len(texts)
                listed = list(zip(texts, self.casts[own], codes[own].tolist(), strict=True))
                coded[name] = _listed_codes(name, given["type"].partition("[")[0], listed, item_type)
                if source.holds_texts and _family(item_type) == "text":
                    is_known = flags(source_codes, max(codes.max(initial=0), source_codes.max()) + 1)
                    absent = [text for text, cast, code in listed if text and (cast is None or not is_known[code])]
                    _refuse_near_misses(name, absent, source)
        return coded


def _family(sql_type: str) -> str:
    if sql_type.startswith(("VARCHAR", "ENUM")):
        return "text"
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return "moment"
    is_number = sql_type != "INTERVAL" and any(word in sql_type for word in _NUMBERS)
    return "number" if is_number else sql_type


def _clock_reading(moment: str) -> str:
    """Without a time zone's offset, and without the zeros that only a finer type spells out."""
    return re.sub(r"(?<=:\d\d)(\.\d+)?[+-][\d:]+$", r"\1", moment).rstrip(" :.0")


def _is_unchanged(typed: str, cast: str, given: str, item_type: str) -> bool:
    """Did the cast keep the value? Floating types round whatever is written for them, so that is no change."""
    if given == "moment":
        return _clock_reading(typed) == _clock_reading(cast)
    return given != "number" or item_type in ("FLOAT", "DOUBLE") or Decimal(typed) == Decimal(cast)


def _listed_codes(
    option: str, list_type: str, listed: list[tuple[str | None, str | None, int]], item_type: str
) -> tuple[int, ...]:
    given, wanted = _family(list_type), _family(item_type)
    if wanted == '"NULL"':
        return (-1,) * len(listed)
    found = []
    for text, cast, code in listed:
        if text is None:
            continue
        if given != wanted and (given != "text" or wanted == "number" or cast is None):
            raise OptionError(
                f"{option} has {text[:40]!r}, of type {list_type}, which cannot be compared with "
                f"the items, of type {item_type[:40]}: write it, or cast it, as that type."
            )
        found.append(code if cast is not None and _is_unchanged(text, cast, given, item_type) else -1)
    return tuple(found)


def _refuse_near_misses(option: str, absent: list[str], source: Interner) -> None:
    """An item that the data has only in another letter case, spacing or Unicode form was surely meant."""
    if not absent:
        return
    import pyarrow.compute as pc

    def folded(texts: pa.Array) -> pa.Array:
        plain = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
        return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(plain)).cast(pa.list_(pa.string())), " ")

    items = source.keys().view(pa.large_string())
    meant = pc.index_in(folded(pa.array(absent, pa.large_string())), folded(items)).fill_null(-1).to_pylist()
    for at in np.flatnonzero(np.array(meant) >= 0)[:1]:
        raise OptionError(
            f"{option} has {absent[at][:80]!r}, which no basket holds, but the data has {items[meant[at]].as_py()!r}: "
            "spell it as the data does."
        )
