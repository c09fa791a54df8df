"""One call of a table function, from its first row in to its last row out."""

import threading
import time
import traceback
import weakref
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.engine.arguments import LEFT_OUT, Arguments
from sqlmine.engine.batches import Batches
from sqlmine.engine.cluster import ParquetSource, RemoteSource
from sqlmine.engine.dictionary import Decoder, item_codes, listed_codes, make_dictionary
from sqlmine.engine.jobs import JOBS, Call
from sqlmine.engine.shapes import LIST_COLUMNS, LIST_INPUTS, REPORTS_BASKETS, SHAPE_OF, input_columns
from sqlmine.mining.arrays import Array, starts_of, table_of, to_numpy, whole
from sqlmine.mining.baskets import Coding
from sqlmine.mining.control import Control, Stopped, return_free_memory
from sqlmine.mining.intake import Intake
from sqlmine.mining.interner import Interner
from sqlmine.mining.itemsets import normalised
from sqlmine.options import FUNCTIONS, ITEM_LISTS, Options

_PATIENCE = 0.15  # seconds without DuckDB waiting for us, after which the query is taken to be over


class ListInput:
    """A table of patterns, rules or summary rows, with its items interned."""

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


class Run:
    def __init__(self, function: str, options: Options, arguments: Arguments | None, control: Control) -> None:
        self.function, self.options, self.control = function, options, control
        self.intake = Intake(control, options.partitions)
        self.arguments, inputs = arguments, FUNCTIONS[function].arguments
        self.lists = {name: ListInput() for name in inputs if name in LIST_INPUTS}
        self.interners = {"source": self.intake.items} if "source" in inputs else {}
        self.interners |= {name: table.items for name, table in self.lists.items()}
        self.remote: RemoteSource | None = None
        self.batches: Batches | None = None
        self.failure: BaseException | None = None
        self.message = ""
        self.is_finished = False
        self.is_grouped = function in REPORTS_BASKETS or (arguments is not None and arguments.per != LEFT_OUT)
        self._began, self._lock, self._done = time.perf_counter(), threading.Lock(), threading.Event()
        self._worker: threading.Thread | None = None
        self._waits, self._settled = 0, threading.Event()

    @property
    def is_running(self) -> bool:
        return not (self._done.is_set() or self.control.is_cancelled)

    def keep(self, name: str, rows: pa.Array) -> None:
        with self._lock:
            self.lists[name].batches.append(rows)
            self.lists[name].rows += len(rows)

    def finish(self, rows_fed: int) -> bool:
        """All rows are in. Return False if SQL counted other than we did: several outer rows' data is mixed here."""
        self.intake.finish()
        if self.is_finished or rows_fed != self.intake.rows + sum(table.rows for table in self.lists.values()):
            return False
        self.is_finished = True
        for table in self.lists.values():
            table.finish()
        return True

    def delegate(self, path: str, settings: dict[str, str]) -> int:
        """Leave reading to the cluster's workers if all can do it. Return 1 if not, 2 if so, and 0 for "ask again"."""
        if self.remote is None and self.arguments:
            source = ParquetSource(self.function, path, self.arguments, settings)
            self.remote = RemoteSource.if_reachable(source, self.control, self.options.partitions)
        if self.remote is None:
            return 1
        time.sleep(0.02)
        return 2 * self.remote.fill(self.intake)

    def interner(self, name: str) -> Interner:
        return self.intake.groups if name == "groups" else self.interners[name]

    def prepare(
        self,
        items: tuple[Array, Array],
        groups: tuple[Array, Array],
        item_type: str,
        lists: list[dict[str, Any]],
        casts: list[str | None],
    ) -> None:
        """Take the order in which DuckDB sorted the items and groups, each with its ties, and code everything."""
        interners = list(self.interners.values())
        dictionary = make_dictionary(*items, interners)
        *own_codes, listed = np.split(dictionary.codes, np.cumsum([interner.count for interner in interners]))
        codes = {
            name: item_codes(own, self.interners[name], item_type)
            for name, own in zip(self.interners, own_codes, strict=True)
        }
        for option, given in zip(
            [name for name in ITEM_LISTS if name in FUNCTIONS[self.function].options], lists, strict=False
        ):
            if (texts := given["texts"]) is not None:
                found = listed_codes(option, given["type"], texts, casts[: len(texts)], listed[: len(texts)], item_type)
                self.options = replace(self.options, **{option: found})  # type: ignore[arg-type]
                casts, listed = casts[len(texts) :], listed[len(texts) :]
        group_dictionary, items_decoder = make_dictionary(*groups, [self.intake.groups]), Decoder(dictionary, interners)
        n_items, group_codes, labels = len(dictionary.codes), group_dictionary.codes, items_decoder.direct_labels()
        self._decoders = items_decoder, Decoder(group_dictionary, [self.intake.groups])
        n_groups = len(group_codes) + 1  # the last is NULL, which is also the one group of an ungrouped call
        coding = Coding(
            codes.get("source", np.empty(0)), np.append(np.int32(n_groups - 1), group_codes), n_items, n_groups
        )
        self._call = Call(
            function=self.function,
            options=self.options,
            control=self.control,
            n_items=n_items,
            labels=labels,
            is_grouped=self.is_grouped,
            load=lambda: self.remote.partitions(coding) if self.remote else self.intake.partitions(coding),
            tables={
                name: table.coded(input_columns(self.function, name), codes[name]) for name, table in self.lists.items()
            },
        )

    def wait(self, rows: int) -> Array:
        """Start the work if need be, and wait a moment. Return the number of slots to fetch, or 0 if not done."""
        if self.control.is_cancelled:
            raise Stopped
        slots = np.zeros(rows, np.int64)
        with self._lock:
            self._answer, self._waits = weakref.ref(slots), self._waits + 1
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="sqlmine", daemon=True)
                self._worker.start()
                threading.Thread(target=self._watch, name="sqlmine", daemon=True).start()
        if self._done.wait(0.02):
            self._worker.join()
            self._settled.set()
            if self.batches is None:
                failure, self.failure = self.failure, None
                raise failure or Stopped
            slots[:] = self.batches.slots
        return slots

    def fetch(self, slots: Array) -> pa.Array:
        if self.batches is None:
            raise Stopped
        return self.batches.fetch(slots)

    def _work(self) -> None:
        try:
            result = JOBS[self.function](self._call)
            self.batches = Batches(result, SHAPE_OF[self.function], self.control.threads, *self._decoders)
            self.control.facts["rows"] = len(result.rows)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)
            self.failure = error
        finally:
            self.control.facts["seconds"] = time.perf_counter() - self._began
            self._release_input()
            if self.control.is_cancelled:
                self.batches = None
            if self.batches is None:
                return_free_memory()
            self._done.set()

    def _watch(self) -> None:
        """Stop if the query is gone. DuckDB holds our last answer while it lives, however long it is kept waiting."""
        waits = 0
        while not self._settled.wait(_PATIENCE):
            if self._waits == waits and self._answer() is None:
                self.close()
            waits = self._waits

    def _release_input(self) -> None:
        self.intake.close()
        self.__dict__.pop("_call", None)
        self.lists, self.interners, self.remote = {}, {}, None
        self.__dict__.pop("_decoders", None)

    def close(self) -> None:
        self.control.cancel()
        self.batches = None
        self._settled.set()
        if self._worker is None:
            self._release_input()
            return_free_memory()
