"""A table argument whose rows hold lists of items: patterns, rules or a summary."""

from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.engine.shapes import LIST_COLUMNS
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.itemsets import normalised
from sqlmine.mining.runtime.arrays import Array, starts_of, table_of, to_numpy, whole


class ListInput:
    def __init__(self) -> None:
        self.items, self.batches, self.rows = Interner(), list[pa.Array](), 0

    def finish(self) -> None:
        rows = pa.Table.from_struct_array(pa.concat_arrays(self.batches)) if self.batches else pa.table({})
        lists = [name for name in rows.column_names if name in LIST_COLUMNS]
        self.columns: dict[str, Any] = {name: whole(rows[name]) for name in rows.column_names}
        for name in lists:
            offsets = starts_of(to_numpy(self.columns[name].value_lengths()))
            self.columns[name] = offsets, self.items.ids(self.columns[name].flatten())

    def coded(self, names: tuple[str, ...], codes: Array) -> pa.Table:
        columns = {}
        for name in names:
            if name in LIST_COLUMNS:
                offsets, ids = self.columns.get(name, (np.zeros(1, np.int64), np.empty(0, np.int32)))
                columns[name] = normalised(offsets, codes[ids + 1])
            else:
                columns[name] = self.columns.get(name, pa.nulls(0, pa.float64()))
        return table_of(**columns)
