"""The columns of a source's rows, and how their values become numbers.

A row has a basket key, an item, perhaps a group, and any *carried* columns. Items, groups and labels are first numbered
in order of appearance, as *ids*. Once DuckDB has sorted the distinct values, ids become *codes*, which sort, and are
equal, as the values do in SQL.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.interner import Interner
from sqlmine.mining.runtime.arrays import Array, table_of
from sqlmine.options import Carried


class Disagreement(Exception):
    """The rows of one basket, or of one item, differ in a column that describes it."""

    def __init__(self, column: str, describes: str, key: object) -> None:
        """`key` is the basket's key, or the item's code."""
        super().__init__(column, describes, key)
        self.column, self.describes, self.key = column, describes, key


@dataclass(frozen=True)
class Coding:
    """For each column of ids, `codes` has the code of id i at i + 1, so that NULL, id -1, has one too.

    A NULL group has the last code. Any other NULL has the code -1, and an item with that code is no item."""

    codes: Mapping[str, Array]
    describes: Mapping[str, str]  # by carried column: a row, a basket or an item
    n_items: int
    n_groups: int

    def numbers(self, name: str, values: Array) -> Array:
        return self.codes[name][values + 1] if name in self.codes else values


class Encoder:
    """Turns batches of values into batches of basket keys and numbers. Not safe for two threads at once."""

    def __init__(self, carried: Mapping[str, Carried]) -> None:
        self._encodings = {name: column.encode for name, column in carried.items() if column.encode}
        self.interners = {name: Interner() for name in ("item", "group", *carried) if name not in self._encodings}

    def encode(self, names: Sequence[str], columns: Sequence[pa.Array]) -> pa.Table:
        """The first column holds the basket keys, of which none is NULL."""
        numbers = {
            name: self._encodings[name](values) if name in self._encodings else self.interners[name].ids(values)
            for name, values in zip(names[1:], columns[1:], strict=True)
        }
        return table_of(basket=columns[0], **numbers)


def one_value_each(owners: Array, values: Array, length: int) -> tuple[Array, int | None]:
    """Return the value of each owner's rows, and the first owner whose rows disagree, if there is one."""
    chosen = np.full(length, -1, values.dtype)
    chosen[owners] = values
    disagreeing = owners[chosen[owners] != values]
    return chosen, int(disagreeing.min()) if len(disagreeing) else None
