"""One call of a table function, from its first row in to its last row out."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.engine.arguments import LEFT_OUT, Arguments
from sqlmine.engine.background import Background
from sqlmine.engine.batches import Batches
from sqlmine.engine.cluster import ParquetSource, RemoteSource
from sqlmine.engine.dictionary import Decoder, item_codes, listed_codes, make_dictionary
from sqlmine.engine.jobs import JOBS, Call
from sqlmine.engine.list_input import ListInput
from sqlmine.engine.shapes import LIST_INPUTS, REPORTS_BASKETS, SHAPE_OF, input_columns
from sqlmine.mining.data.baskets import Coding
from sqlmine.mining.data.intake import Intake
from sqlmine.mining.data.interner import Interner
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control, Stopped, return_free_memory
from sqlmine.options import FUNCTIONS, ITEM_LISTS, Options


class Run:
    def __init__(self, function: str, options: Options, arguments: Arguments | None, control: Control) -> None:
        self.function, self.options, self.control = function, options, control
        self.intake = Intake(control, options.partitions)
        self.arguments, inputs = arguments, FUNCTIONS[function].arguments
        self.lists = {name: ListInput() for name in inputs if name in LIST_INPUTS}
        self.interners = {"source": self.intake.items} if "source" in inputs else {}
        self.interners |= {name: table.items for name, table in self.lists.items()}
        self.remote: RemoteSource | None = None
        self.message = ""
        self.is_finished = False
        self.is_grouped = function in REPORTS_BASKETS or (arguments is not None and arguments.per != LEFT_OUT)
        self._began, self._lock = time.perf_counter(), threading.Lock()
        self._work: Callable[[], Batches] | None = None
        self._background: Background | None = None

    @property
    def is_running(self) -> bool:
        return not (self.control.is_cancelled or (self._background and self._background.done.is_set()))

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
        self._code_item_lists(lists, casts, listed, item_type)
        group_dictionary = make_dictionary(*groups, [self.intake.groups])
        decoders = Decoder(dictionary, interners), Decoder(group_dictionary, [self.intake.groups])
        null_group = len(group_dictionary.codes)  # which is also the one group of an ungrouped call
        group_codes = np.append(np.int32(null_group), group_dictionary.codes)
        coding = Coding(codes.get("source", np.empty(0)), group_codes, len(dictionary.codes), null_group + 1)
        call = Call(
            function=self.function,
            options=self.options,
            control=self.control,
            n_items=coding.n_items,
            labels=decoders[0].direct_labels(),
            is_grouped=self.is_grouped,
            load=partial((self.remote or self.intake).partitions, coding),
            tables={
                name: table.coded(input_columns(self.function, name), codes[name]) for name, table in self.lists.items()
            },
        )
        self._work = partial(self._compute, call, *decoders)

    def _code_item_lists(
        self, lists: list[dict[str, Any]], casts: list[str | None], codes: Array, item_type: str
    ) -> None:
        """`casts` and `codes` have the items of all the list options, end to end."""
        names = [name for name in ITEM_LISTS if name in FUNCTIONS[self.function].options]
        coded: dict[str, Any] = {}
        for name, given in zip(names, lists, strict=False):
            if (texts := given["texts"]) is not None:
                coded[name] = listed_codes(
                    name, given["type"], texts, casts[: len(texts)], codes[: len(texts)], item_type
                )
                casts, codes = casts[len(texts) :], codes[len(texts) :]
        self.options = replace(self.options, **coded)

    def _compute(self, call: Call, items: Decoder, groups: Decoder) -> Batches:
        try:
            result = JOBS[self.function](call)
        finally:
            self.control.facts["seconds"] = time.perf_counter() - self._began
            self._release_input()
        self.control.facts["rows"] = len(result.rows)
        return Batches(result, SHAPE_OF[self.function], self.control.threads, items, groups)

    def wait(self, rows: int) -> Array:
        """Start the work if need be, and wait a moment."""
        with self._lock:
            if self._work:
                self._background, self._work = Background(self._work, self.control), None
        if self._background is None or self.control.is_cancelled:
            raise Stopped
        return self._background.wait(rows)

    def hold(self, slots: Array) -> Array:
        return self._background.answer(slots.copy()) if self._background else slots

    def fetch(self, slots: Array) -> pa.Array:
        if not (self._background and (batches := self._background.batches)):
            raise Stopped
        return batches.fetch(slots)

    def _release_input(self) -> None:
        self.intake.close()
        self.lists, self.interners, self.remote, self._work = {}, {}, None, None

    def close(self) -> None:
        self.control.cancel()
        with self._lock:
            if self._background:
                self._background.stop()
            else:
                self._release_input()
                return_free_memory()
