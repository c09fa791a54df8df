"""Let a Dask cluster's workers read Parquet themselves, so that no rows pass through the caller.

Each worker runs the same SQL as the caller would, and keeps the baskets whose hash falls in its partition.
"""

import os
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import pyarrow as pa

from sqlmine.engine.arguments import Arguments
from sqlmine.engine.macros import reading_macro
from sqlmine.engine.quoting import literal
from sqlmine.engine.registration import register
from sqlmine.errors import InputError
from sqlmine.mining.data.baskets import Baskets, Coding, Rows
from sqlmine.mining.data.intake import Intake, partitions_for
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import table_of, whole
from sqlmine.mining.runtime.control import Control


@dataclass(frozen=True)
class ParquetSource:
    function: str
    path: str
    arguments: Arguments
    settings: dict[str, str]

    def connect(self) -> duckdb.DuckDBPyConnection:
        """Open a connection on which `wired` has the columns key, item and grp, as the sink would get them."""
        connection = duckdb.connect(config={"threads": 1})
        for name, value in self.settings.items():
            connection.execute(f"SET {name} = {literal(value)}")
        register(connection)
        connection.execute(reading_macro(self.function))
        arguments = ", ".join([literal(self.path), self.arguments.basket, self.arguments.item, self.arguments.per])
        return connection.execute(f"CREATE TEMP VIEW wired AS FROM _sqlmine_read({arguments})")


def _survey(source: ParquetSource) -> list[tuple[str, int, int]] | None:
    """List the files with their rows and sizes, or return None if they, or the expressions, mean nothing here."""
    try:
        with source.connect() as connection:
            files = "SELECT file_name, num_rows, file_size_bytes FROM parquet_file_metadata(?) ORDER BY ALL"
            return connection.execute(files, [source.path]).fetchall()
    except duckdb.Error:
        return None


def _distinct_values(source: ParquetSource) -> list[pa.Array]:
    with source.connect() as connection:
        queries = (f"SELECT DISTINCT {name} FROM wired WHERE {name} IS NOT NULL" for name in ("item", "grp"))
        return [whole(connection.sql(query).to_arrow_table()[0]) for query in queries]


def _read_partition(
    source: ParquetSource, values: list[pa.Array], coding: Coding, number: int, partitions: int
) -> Baskets:
    rows, items, groups = Rows(), Interner(), Interner()
    items.ids(values[0])
    groups.ids(values[1])
    with source.connect() as connection:
        for batch in connection.sql(f"FROM wired WHERE hash(key) % {partitions} = {number}").to_arrow_reader():
            rows.add(table_of(basket=batch["key"], item=items.ids(batch["item"]), group=groups.ids(batch["grp"])))
    if (items.count, groups.count) != tuple(map(len, values)):
        raise InputError(f"{source.path} changed while it was being read: run the query again.")
    return rows.to_baskets(coding)


class RemoteSource:
    """Starts by finding the distinct items and groups, which the caller's DuckDB has to sort."""

    def __init__(self, source: ParquetSource, control: Control, partitions: int) -> None:
        self._source, self._control, self._partitions = source, control, partitions
        self._values: Future[list[pa.Array]] = control.executor.submit(_distinct_values, source, pure=False)

    @staticmethod
    def if_reachable(source: ParquetSource, control: Control, partitions: int | None) -> "RemoteSource | None":
        if not source.path.lower().endswith(".parquet"):
            return None
        source = source if "://" in source.path else replace(source, path=os.path.abspath(source.path))
        files = _survey(source)
        if not files or any(seen != files for seen in control.executor.run(_survey, source).values()):
            return None
        return RemoteSource(source, control, partitions or partitions_for(sum(rows for _, rows, _ in files), control))

    def fill(self, intake: Intake) -> bool:
        """Give the intake the distinct values if they have come, in the order in which the workers will number them."""
        if not self._values.done():
            return False
        for interner, values in zip((intake.items, intake.groups), self._values.result(), strict=True):
            interner.ids(values)
        return True

    def partitions(self, coding: Coding) -> Partitions:
        """The partitions stay on the workers, and Dask reads one again if its worker dies."""
        control, count = self._control, self._partitions
        shared: Any = control.executor.submit(_same, coding, pure=False)
        parts = [
            control.executor.submit(_read_partition, self._source, self._values, shared, number, count, pure=False)
            for number in range(count)
        ]
        control.facts["partitions"] = count
        return Partitions(parts, coding.n_groups, coding.n_items, control, is_remote=True)


def _same(value: Coding) -> Coding:
    """Sends a value to the cluster once, for many tasks."""
    return value
