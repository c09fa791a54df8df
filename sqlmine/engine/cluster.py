"""Let a Dask cluster's workers read Parquet themselves, so that no rows pass through the caller.

A task reads some row groups once, through the caller's own SQL, and splits the rows by a hash of the basket.
Dask moves each split to the task that sorts its partition into baskets. Only distinct values come to the caller.
"""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from sqlmine.engine.arguments import LEFT_OUT, Arguments
from sqlmine.engine.expressions import is_portable
from sqlmine.engine.macros import reading_macro
from sqlmine.engine.quoting import identifier, literal
from sqlmine.errors import InputError
from sqlmine.functions import TABLE_FUNCTIONS
from sqlmine.functions.declaration import TableFunction
from sqlmine.mining.data.columns import Coding, Encoder
from sqlmine.mining.data.intake import partitions_for
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.rows import Rows, as_one_batch, split_by_basket
from sqlmine.mining.runtime.arrays import Array, to_arrow, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.sites import Cluster

_RANGE_ROWS = 1 << 23  # the most that one task reads
_BATCH_ROWS = 1 << 17  # and splits at a time, within the cache
_ADDRESS_COLUMNS = {"file_index", "file_row_number"}  # DuckDB's own, unless the file has them


class RowRange(NamedTuple):
    file: int
    first: int
    end: int
    before: int  # the rows of all earlier ranges


@dataclass(frozen=True)
class ParquetSource:
    function: str
    path: str
    expressions: dict[str, str]
    sent: list[str]
    settings: Mapping[str, str]

    def connect(self, condition: str = "true") -> duckdb.DuckDBPyConnection:
        """Open a connection whose view `sent` has the columns that the sink would get, each after an underscore."""
        connection = duckdb.connect(config={"threads": 1})
        settings = "".join(f"SET {name} = {literal(value)};" for name, value in self.settings.items())
        return connection.execute(
            f"SET enable_progress_bar = false; {settings}"
            f"{reading_macro(TABLE_FUNCTIONS[self.function])};"
            f"CREATE TEMP VIEW chosen AS FROM {literal(self.path)} WHERE {condition};"
            f"CREATE TEMP VIEW sent AS FROM _sqlmine_read(chosen, {', '.join(self.expressions.values())})"
        )


class Survey(NamedTuple):
    """What has to be the same on the caller and on every worker."""

    version: str
    types: list[str]  # of the expressions
    row_groups: list[tuple[str, int, int, int]]  # each one's file, number, rows and bytes


def _survey(source: ParquetSource) -> Survey | None:
    """Return None if the files or the expressions mean nothing here, or if DuckDB has to number the baskets."""
    try:
        with source.connect() as connection:
            if connection.sql("SELECT _sqlmine_has_plain_key FROM sent LIMIT 1").fetchall() != [(True,)]:
                return None
            described = connection.sql(f"DESCRIBE SELECT {', '.join(source.expressions.values())} FROM chosen")
            row_groups = connection.execute(
                "SELECT file_name, row_group_id, any_value(row_group_num_rows), sum(total_compressed_size) "
                "FROM parquet_metadata($1) JOIN glob($1) WITH ORDINALITY ON file = file_name "
                "GROUP BY file_name, row_group_id, ordinality ORDER BY ordinality, row_group_id",
                [source.path],
            ).fetchall()
            ((files,),) = connection.execute("SELECT count(*) FROM glob(?)", [source.path]).fetchall()
            is_whole = files == len({name for name, *_ in row_groups})
            return (
                Survey(duckdb.__version__, [row[1] for row in described.fetchall()], row_groups) if is_whole else None
            )
    except duckdb.Error:
        return None


def _row_ranges(row_groups: list[tuple[str, int, int, int]], workers: int) -> list[RowRange]:
    """Cut each file between row groups, into ranges that give each worker about the same number of rows."""
    total = sum(rows for _, _, rows, _ in row_groups)
    step, ranges, before = total / (workers * -(-total // (workers * _RANGE_ROWS))), [], 0
    for file, (_, own) in enumerate(groupby(row_groups, lambda row_group: row_group[0])):
        ends = np.cumsum([rows for _, _, rows, _ in own])
        cuts = ends[np.flatnonzero(np.diff((before + ends - 1) // step, append=-1))].tolist()
        ranges += [RowRange(file, first, end, before + first) for first, end in zip([0, *cuts], cuts, strict=False)]
        before += cuts[-1]
    return ranges


def _read(source: ParquetSource, rows: RowRange, partitions: int) -> list[Any]:
    """Return the range's rows for each partition, with ids of its own, and last the values that those stand for."""
    function = TABLE_FUNCTIONS[source.function]
    encoder = Encoder({name: function.declared[name] for name in source.sent[2:] if name != "group"})  # type: ignore[misc]
    condition = f"file_index = {rows.file} AND file_row_number >= {rows.first} AND file_row_number < {rows.end}"
    columns = [identifier(f"_{name}") for name in source.sent]
    if source.expressions[function.role("basket") or ""] == LEFT_OUT:
        columns[0] += f" + {rows.before}"
    with source.connect(condition) as connection:
        found = connection.sql(f"SELECT {', '.join(columns)} FROM sent")

        def split(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
            return split_by_basket(as_one_batch([encoder.encode(source.sent, batch.columns)]), partitions)

        by_batch = list(map(split, found.to_arrow_reader(max(_BATCH_ROWS, 1024 * partitions))))
        by_batch = by_batch or [split(pa.RecordBatch.from_pylist([], found.limit(0).to_arrow_table().schema))]
    widest = pa.unify_schemas([own[0].schema for own in by_batch], promote_options="permissive")  # of the basket keys
    by_batch = [own if own[0].schema == widest else [piece.cast(widest) for piece in own] for own in by_batch]
    splits = [pa.concat_batches(pieces) for pieces in zip(*by_batch, strict=True)]
    return [*splits, {name: interner.keys() for name, interner in encoder.interners.items()}]


def _sorted_partition(splits: list[pa.RecordBatch], shared: tuple[list[dict[str, Array]], Coding]) -> pa.RecordBatch:
    """Each split has the ids of its own range: `ids` has the caller's for them, after that of NULL."""
    rows, (ids, coding) = Rows(sum(map(len, splits)) // 16), shared
    for split, own in zip(splits, ids, strict=True):
        for name in own.keys() & split.column_names:
            split = split.set_column(
                split.column_names.index(name), name, to_arrow(own[name][to_numpy(split[name]) + 1])
            )
        rows.add(split)
    return rows.to_baskets(coding).to_batch()


class RemoteSource:
    def __init__(
        self,
        function: TableFunction,
        arguments: Arguments,
        path: str,
        settings: Mapping[str, str],
        own_functions: list[str],
        control: Control,
    ) -> None:
        columns = {name.lower() for name in arguments.columns}
        labels_rows = function.reports_baskets and arguments.expressions[function.role("basket") or ""] == LEFT_OUT
        self._is_possible = (
            path.lower().endswith(".parquet")
            and columns.isdisjoint(_ADDRESS_COLUMNS)
            and not labels_rows
            and all(is_portable(expression, columns, own_functions) for expression in arguments.expressions.values())
        )
        path = path if "://" in path else os.path.abspath(os.path.expanduser(path))
        self._source = ParquetSource(function.name, path, arguments.expressions, arguments.sent, settings)
        self._types, self._control, self._cluster = arguments.types, control, Cluster(control)
        self._splits: list[list[Any]] = []  # futures, by range and then by partition
        self._values: list[Any] = []  # futures, by range
        self._ids: list[dict[str, Array]] = []

    def poll(self, encoder: Encoder, partitions: int | None) -> bool | None:
        """Return whether the workers read the source, once that is known and `encoder` has the distinct values."""
        if self._is_possible and not self._values:
            if not self._cluster.client.nthreads():
                self._cluster.say_waiting()
                time.sleep(0.1)
                return None
            self._start(partitions)
        for future in self._values[len(self._ids) :]:
            if not future.done():
                time.sleep(0.05)
                return None
            values = self._result(future).items()
            self._ids.append({name: np.append(np.int32(-1), encoder.interners[name].ids(own)) for name, own in values})
            self._control.progress = "reading on the workers", len(self._ids) / len(self._values)
        return bool(self._values)

    def _result(self, future: Any) -> dict[str, pa.Array]:
        try:
            return future.result()
        except duckdb.Error as error:
            raise InputError(str(error)) from None

    def _start(self, partitions: int | None) -> None:
        cluster, survey, self._is_possible = self._cluster, _survey(self._source), False
        if not survey or any(seen != survey for seen in cluster.client.run(_survey, self._source).values()):
            return
        types = dict(zip(self._source.expressions, survey.types, strict=True))
        if any(types[name] != own for name, own in self._types.items()):
            return
        ranges = _row_ranges(survey.row_groups, cluster.workers)
        partitions = partitions or partitions_for(ranges[-1].before + ranges[-1].end - ranges[-1].first, self._control)
        reads = [cluster.submit(_read, self._source, rows, partitions) for rows in ranges]
        for *splits, values in cluster.members(reads, partitions + 1):
            self._splits.append(splits)
            self._values.append(values)

    def partitions(self, coding: Coding) -> Partitions:
        """The partitions stay on the workers. If one dies, Dask makes its partitions again from the files."""
        cluster, control = self._cluster, self._control
        shared = cluster.shared((self._ids, coding))
        parts = [[cluster.submit(_sorted_partition, list(own), shared)] for own in zip(*self._splits, strict=True)]
        self._splits, self._values = [], []
        control.facts["partitions"], control.facts["passes"] = len(parts), 2  # the files, and the shuffled rows
        return Partitions(parts, coding.n_groups, coding.n_items, control)
