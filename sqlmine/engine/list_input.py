"""A table argument whose rows hold lists of items: patterns, rules or a summary."""

from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.itemsets import normalised
from sqlmine.mining.runtime.arrays import Array, starts_of, table_of, to_numpy, whole
from sqlmine.options import TableInput


class ListInput:
    def __init__(self, declared: TableInput) -> None:
        self.items, self.rows = Interner(), 0
        self._declared, self._batches = declared, list[pa.Array]()
        self._columns: dict[str, Any] = {}

    def add(self, rows: pa.Array) -> None:
        self._batches.append(rows)
        self.rows += len(rows)

    def finish(self) -> None:
        rows = pa.Table.from_struct_array(pa.concat_arrays(self._batches)) if self._batches else pa.table({})
        self._columns, self._batches = {name: whole(rows[name]) for name in rows.column_names}, []
        for name in self._declared.lists if self._columns else ():
            lists = self._columns[name]
            self._columns[name] = starts_of(to_numpy(lists.value_lengths())), self.items.ids(lists.flatten())

    def coded(self, codes: Array) -> pa.Table:
        columns = {}
        for name in self._declared.lists:
            offsets, ids = self._columns.get(name, (np.zeros(1, np.int64), np.empty(0, np.int32)))
            columns[name] = normalised(offsets, codes[ids + 1])
        numbers = {name: self._columns.get(name, pa.nulls(0, pa.float64())) for name, _ in self._declared.numbers}
        return table_of(**columns, **numbers)
