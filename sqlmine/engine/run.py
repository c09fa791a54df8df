"""One call of a table function, from its first row in to its last row out."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.engine.arguments import Arguments
from sqlmine.engine.background import Background
from sqlmine.engine.batches import Batches
from sqlmine.engine.cluster import RemoteSource
from sqlmine.engine.dictionary import Decoder, Dictionary, Sorting, item_codes, make_dictionary
from sqlmine.engine.item_lists import ItemLists
from sqlmine.engine.list_input import ListInput
from sqlmine.engine.macros import sorted_columns
from sqlmine.errors import InputError, LimitError
from sqlmine.functions.declaration import TableFunction
from sqlmine.functions.running import run_job
from sqlmine.mining.data.columns import Coding, Disagreement
from sqlmine.mining.data.intake import Intake
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.job import Job
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.signals import Stopped
from sqlmine.options import TableInput

LOCAL, REMOTE, ASK_AGAIN = 1, 2, 0  # who reads the source


class Run:
    def __init__(self, function: TableFunction, options: dict[str, Any], arguments: Arguments, control: Control):
        self.function, self.options, self.arguments, self.control = function, options, arguments, control
        self.intake = Intake(control, arguments.sent, arguments.carried, options.get("partitions"))
        self.tables = {name: ListInput(table) for name, table in function.all_of(TableInput).items()}
        self.message = ""  # of its first failure
        self._remote: RemoteSource | None = None
        self._is_fed = self._is_cancelled = False
        self._began, self._lock = time.perf_counter(), threading.Lock()
        self._background: Background[Batches] | None = None
        control.gate, control.account.vacate = self._raise_if_cancelled, self._vacate

    @property
    def is_running(self) -> bool:
        return not self._is_cancelled and (self._background is None or self._background.is_working)

    def _raise_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise Stopped

    def sink(self, columns: Sequence[pa.ChunkedArray]) -> None:
        self.control.account.last_wanted = time.monotonic()
        self.intake.add([columns[at] for at in self.arguments.sent_positions])

    def keep(self, name: str, rows: pa.Array) -> None:
        with self._lock:
            self.tables[name].add(rows)

    def finish(self, rows_fed: int) -> bool:
        """All rows are in. Return False if SQL counted other than we did: several outer rows' data is mixed here."""
        self.intake.finish()
        if self._is_fed or rows_fed != self.intake.rows + sum(table.rows for table in self.tables.values()):
            return False
        self._is_fed = True
        for table in self.tables.values():
            table.finish()
        return True

    def delegate(self, path: str, settings: Mapping[str, str], own_functions: list[str]) -> int:
        """Leave reading to the cluster's workers if they would get the rows that we would."""
        self.control.account.last_wanted = time.monotonic()
        if self._remote is None:
            self._remote = RemoteSource(self.function, self.arguments, path, settings, own_functions, self.control)
        is_remote = self._remote.poll(self.intake.encoder, self.options.get("partitions"))
        if is_remote is None:
            return ASK_AGAIN
        self._remote = self._remote if is_remote else None
        return REMOTE if is_remote else LOCAL

    def interner(self, name: str) -> Interner:
        """That of a table argument, of the source's items, or of another of its columns."""
        if name in self.tables:
            return self.tables[name].items
        return self.intake.encoder.interners.get("item" if name == "source" else name) or Interner()

    def prepare(self, sortings: list[Sorting], item_type: str, lists: ItemLists) -> None:
        """Take the order in which DuckDB sorted each column's distinct values, and code everything."""
        inputs = {name: self.interner(name) for name in ["source"] * self.function.reads_source + [*self.tables]}
        by_column = dict(zip(sorted_columns(self.function), sortings, strict=True))
        items = make_dictionary(by_column.pop("item"), list(inputs.values()))
        *own, listed = np.split(items.codes, np.cumsum([interner.count for interner in inputs.values()]))
        codes = {name: item_codes(own, inputs[name], item_type) for name, own in zip(inputs, own, strict=True)}
        others = {name: make_dictionary(sorting, [self.interner(name)]) for name, sorting in by_column.items()}
        decoder, groups = Decoder(items, list(inputs.values())), Decoder(others["group"], [self.interner("group")])
        coding = self._coding(codes.get("source", np.empty(0, np.int32)), len(items.codes), others)
        job = Job(
            load=partial((self._remote or self.intake).partitions, coding),
            options=self.options | lists.coded(listed, item_type, self.interner("source"), coding.codes["item"]),
            control=self.control,
            n_items=coding.n_items,
            tables={name: table.coded(codes[name]) for name, table in self.tables.items()},
            types=self.arguments.types,
            labels=decoder.direct_labels(),
            is_grouped="group" in self.arguments.sent,
        )
        self.tables, self._remote, self.intake.encoder.interners = {}, None, {}
        with self._lock:
            self._raise_if_cancelled()
            self._background = Background(partial(self._compute, job, decoder, groups), self.control)

    def _coding(self, items: Array, n_items: int, others: dict[str, Dictionary]) -> Coding:
        null_group = len(others["group"].codes)  # which is also the one group of an ungrouped call
        codes = {
            name: np.append(np.int32(null_group if name == "group" else -1), others[name].codes) for name in others
        }
        describes = {name: column.describes for name, column in self.arguments.carried.items()}
        return Coding(codes | {"item": items}, describes, n_items, null_group + 1)

    def _compute(self, job: Job, items: Decoder, groups: Decoder) -> Batches:
        try:
            result = run_job(self.function, job)
        except Disagreement as error:
            raise InputError(self._disagreement(error, items)) from None
        finally:
            self.control.facts["seconds"] = time.perf_counter() - self._began
        self.intake.close()
        self.control.facts["rows"] = len(result.rows)
        return Batches(result, self.function.columns.fields, self.control, items, groups)

    def _disagreement(self, error: Disagreement, items: Decoder) -> str:
        is_item = error.describes == "item"
        key: Any = items.decode(np.array([error.key]))[0].as_py() if is_item else error.key
        key = key.decode(errors="replace") if isinstance(key, bytes) else str(key)
        which = f"the {error.describes} {key[:80]}" if key.isprintable() else f"one {error.describes}"
        return (
            f"{error.column} describes {'an item' if is_item else 'a basket'}, but the rows of {which} disagree on it: "
            f"give it one value for each, or make it a part of the {error.describes}."
        )

    def wait(self) -> int:
        """Return the number of tickets to fetch, or 0 if the work is not done within a moment."""
        if self._background is None:
            raise Stopped
        batches = self._background.wait()
        return batches.tickets if batches else 0

    def fetch(self, tickets: Array) -> pa.Array:
        self.control.account.last_wanted = time.monotonic()
        if not (self._background and (batches := self._background.outcome)):
            raise Stopped
        return batches.fetch(tickets)

    def _vacate(self) -> None:
        """Another call needs the memory that this one holds and is not using. What cannot go to disk stays."""
        with suppress(LimitError):
            if self._background is None:
                self.intake.spill()
            elif batches := self._background.outcome:
                batches.spill()
            else:
                self._background.drop()

    def cancel(self) -> None:
        """This takes no lock, so a signal handler may call it."""
        self._is_cancelled = True
        if self._background:
            self._background.cancel()

    def close(self) -> None:
        with self._lock:
            self.cancel()
            if not (self._background and self._background.is_working):
                was_fed, self.tables, self._remote = self._background is not None, {}, None
                self.intake.close()
                self.control.account.close()
                if not was_fed:
                    return_free_memory()
            self.control.account.vacate = None
