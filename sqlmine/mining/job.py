"""A job: data, options and a control go in, and Arrow batches come out. It knows nothing of SQL or of macros."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import ceil
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Census, Selection, take_census
from sqlmine.mining.data.columns import Disagreement, one_value_each
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.kind import Kind
from sqlmine.mining.itemsets.miner import mine
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance
from sqlmine.mining.search.request import NEVER, Request

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Result:
    rows: pa.Table
    by_group: dict[str, Array] = field(default_factory=dict)  # further columns, which depend on the group alone
    is_decoded: bool = False  # the lists hold the items themselves, not their codes


@dataclass
class Job:
    load: Callable[[], Partitions]  # it is called once, if the job reads baskets
    options: Mapping[str, Any]  # those that were given or have a default, checked, with lists of items as codes
    control: Control
    n_items: int
    tables: Mapping[str, pa.Table] = field(default_factory=dict)  # the other table arguments, with items as codes
    types: Mapping[str, str] = field(default_factory=dict)  # the SQL type of each column argument that was given
    labels: Array | None = None  # by code: the items, if they are 32-bit integers, which a kernel can write itself
    is_grouped: bool = False

    @staticmethod
    def over(partitions: Partitions, options: Mapping[str, Any]) -> "Job":
        return Job(lambda: partitions, options, partitions.control, partitions.n_items)

    def with_options(self, **options: Any) -> "Job":
        """The same data, already loaded and counted, under other thresholds or limits."""
        job = replace(self, options={**self.options, **options})
        job.partitions, job.census = self.partitions, self.census
        return job

    @cached_property
    def partitions(self) -> Partitions:
        return self.load()

    @cached_property
    def census(self) -> Census:
        census = take_census(self.partitions, Selection(self.options.get("containing", ())))
        self.control.facts.update(
            baskets=int(census.baskets.sum()), items=int(np.count_nonzero(np.bincount(census.items)))
        )
        return census

    @property
    def groups(self) -> Array:
        """The groups to report on: those that have baskets, or without `per`, the one group in any case."""
        return np.flatnonzero((self.census.baskets > 0) | (not self.is_grouped))

    def by_item(self, name: str) -> Array:
        """A carried column that describes the items: its value for each code."""
        known = self.partitions.map(f"reading {name}", _by_item, name)
        items, values = map(np.concatenate, zip(*known, strict=True))
        values, odd = one_value_each(items, values, self.n_items)
        if odd is not None:
            raise Disagreement(name, "item", odd)
        return values

    def allowance(self) -> Allowance:
        return Allowance(self.options.get("max_results"), self.control.result_bytes)

    def settings(self, settings: type[Settings], **others: Any) -> Settings:
        """Fill a dataclass with the options that it has fields for."""
        names = (field.name for field in fields(settings))  # type: ignore[arg-type]
        return settings(**{name: self.options[name] for name in names if name in self.options} | others)

    def min_counts(self, baskets: Array) -> Array:
        """The least count that is frequent in each group, given its number of baskets."""
        min_count, min_support = self.options.get("min_count", 1), self.options.get("min_support", 0)
        sizes, which = np.unique(baskets, return_inverse=True)
        return np.array([min(max(min_count, ceil(min_support * n)), NEVER) for n in sizes.tolist()], np.int64)[which]

    def request(self) -> Request:
        return self.settings(Request, min_counts=self.min_counts(self.census.baskets), labels=self.labels)

    def itemsets(self, kind: Kind) -> Result:
        """Rows that a kernel cannot label keep their codes: decoding them as they are fetched takes all threads."""
        request = self.request() if kind.is_final_in_kernel else replace(self.request(), labels=None)
        return self.result(mine(kind, self.partitions, self.census, request), request.labels is not None)

    def result(self, rows: pa.Table, is_decoded: bool = False) -> Result:
        """Rows with a `group`, to which each group's N is added as `baskets`."""
        return Result(rows, {"baskets": self.census.baskets}, is_decoded)


def _by_item(baskets: Baskets, name: str) -> tuple[Array, Array]:
    values, is_seen = np.empty(baskets.n_items, baskets.by_row[name].dtype), np.zeros(baskets.n_items, bool)
    values[baskets.items], is_seen[baskets.items] = baskets.by_row[name], True
    return np.flatnonzero(is_seen), values[is_seen]
