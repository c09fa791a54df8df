"""Drive the kernel: give each thread its memory, grow it on demand, and hand over the rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sqlmine.kernels.support.labels import NO_LABEL
from sqlmine.kernels.values import layout
from sqlmine.kernels.values.layout import Database, Output, Roots, Scratch, Search, Subsets
from sqlmine.kernels.values.walk import search_values
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.runtime.arrays import Array, allocate, from_lists, new_record, table_length, take, to_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Sink
from sqlmine.mining.runtime.searching import run_search
from sqlmine.mining.values.request import NEVER, OverBudget, Request
from sqlmine.mining.values.roots import build_roots, goal_of, new_database
from sqlmine.mining.values.rows import rows_of
from sqlmine.mining.values.tasks import Task, plan_tasks

_FUEL = 10_000_000  # about 10 ms between looks at the stop flag
_FIRST_OUTPUT, _LARGEST_OUTPUT = 1 << 16, 1 << 21  # items in an output buffer
_ITEMS_PER_ROW = 4  # that a buffer is shaped for
_FIRST_STACK = 1 << 12
_FREE_LINES = 100_000  # a search's effort is reckoned as if it had this many more
_FUEL_PER_BEST_ROW = 3 * layout.RANKING_FUEL  # and it gets this much for each row that is asked for


def _new_output(items: int) -> Output:
    fill, rows = new_record(layout.FILL), items // _ITEMS_PER_ROW
    fill["most_rows"], fill["most_items"] = rows, items
    offsets = allocate(rows + 1, np.int64)
    offsets[0] = 0
    return Output(
        fill=fill,
        offsets=offsets,
        items=allocate(items + layout.SLACK, np.int32),
        values=allocate(rows, np.int64),
        counts=allocate(rows, np.int32),
        groups=allocate(rows, np.int32),
        heap=allocate(rows, np.int64),
    )


def _new_scratch(roots: Roots, longest: int, control: Control) -> Scratch:
    slots = int((roots.nodes["end_column"] - roots.nodes["first_column"]).max(initial=0)) + 1
    most_rows = int(roots.database.columns["count"].max(initial=0))
    tallies = control.allocate(slots, layout.TALLY)
    tallies[:] = 0
    return Scratch(
        tallies=tallies,
        kept=control.allocate(slots, np.int64),
        row_table=control.allocate(2 * table_length(most_rows), np.int32),
        largest=allocate(longest, np.int64),
        lanes=allocate(layout.SLACK, np.int64),
        origins=allocate(layout.MOST_DENSE_COLUMNS, np.int64),
    )


def _new_subsets(head: Array, longest: int) -> Subsets:
    itemset = allocate(longest + layout.SLACK, np.int32)
    itemset[:], itemset[: len(head)] = NO_LABEL, head
    return Subsets(new_record(layout.CHOICE), itemset, *np.zeros((5, longest + layout.SLACK), np.int64))


class Searcher:
    """One thread's search. All threads draw on the one number in `fuel_left`."""

    def __init__(self, roots: Roots, request: Request, control: Control, fuel_left: Array) -> None:
        self.control, self.fuel_left, self.handed_over = control, fuel_left, 0
        self.longest = longest = int(roots.database.rows["length"].max(initial=0)) + len(roots.head)
        self.search = Search(
            goal=goal_of(request),
            cursor=new_record(layout.CURSOR),
            roots=roots,
            path=allocate(longest + 2, layout.NODE),
            stack=new_database(control, _FIRST_STACK, _FIRST_STACK, _FIRST_STACK),
            scratch=_new_scratch(roots, longest, control),
            subsets=_new_subsets(roots.head, longest),
            output=_new_output(_FIRST_OUTPUT),
        )
        self.search.cursor["group"] = -1

    def run(self, task: Task) -> Iterator[pa.Table | None]:
        cursor, status = self.search.cursor, None
        for field, value in task._asdict().items():
            cursor[field] = value
        cursor["depth"], cursor["nodes"] = -1, 0
        while status != layout.FINISHED:
            status = self._step()
            yield self._hand_over() if status in (layout.FINISHED, layout.OUTPUT_FULL) else None
            if status == layout.OUTPUT_FULL:
                self._renew_output()
            elif status == layout.STACK_FULL:
                self._grow_stack()
        self.control.facts["candidates"] += int(cursor["nodes"])

    def _step(self) -> int:
        if self.fuel_left[0] < 0:
            raise OverBudget
        cursor, stack = self.search.cursor, self.search.stack
        cursor["fuel"], cursor["most_rows"] = _FUEL, len(stack.rows)
        cursor["most_entries"], cursor["most_columns"] = len(stack.values), len(stack.columns)
        status = search_values(self.search)
        self.fuel_left[0] -= _FUEL - cursor["fuel"]
        return status

    def _hand_over(self) -> pa.Table | None:
        output, first = self.search.output, self.handed_over
        self.handed_over = end = int(output.fill["rows"])
        if first == end:
            return None
        itemsets = to_lists(output.offsets[first : end + 1], output.items)
        rows = rows_of(output.groups[first:end], itemsets, output.values[first:end], output.counts[first:end])
        return take(rows, output.counts[first:end] > 0) if self.search.goal["top"] else rows

    def _renew_output(self) -> None:
        """Start a new buffer. With `top`, it begins with the best rows so far, for later ones to be ranked against."""
        old = self.search.output
        best = old.heap[: old.fill["ranked"]]
        offsets, items = from_lists(take(to_lists(old.offsets[: old.fill["rows"] + 1], old.items), best))
        needed = 2 * (max(len(items), _ITEMS_PER_ROW * (len(best) + 1)) + self.longest)
        new = _new_output(max(min(4 * len(old.items), _LARGEST_OUTPUT), needed))
        self.handed_over = new.fill["rows"] = new.fill["ranked"] = rows = len(best)
        new.offsets[: rows + 1], new.items[: len(items)] = offsets, items
        new.values[:rows], new.heap[:rows] = old.values[best], np.arange(rows)
        self.search = self.search._replace(output=new)

    def _grow_stack(self) -> None:
        cursor, stack = self.search.cursor, self.search.stack
        rows, entries, columns = (int(cursor[f"wanted_{part}"]) for part in ("rows", "entries", "columns"))
        self.search = self.search._replace(
            stack=Database(
                rows=self._at_least(stack.rows, rows),
                slots=self._at_least(stack.slots, entries),
                values=self._at_least(stack.values, entries),
                occurrences=self._at_least(stack.occurrences, entries),
                columns=self._at_least(stack.columns, columns),
            )
        )

    def _at_least(self, array: Array, length: int) -> Array:
        return array if length <= len(array) else self.control.grown(array, length * 3 // 2)


class InMemory:
    """Answers any number of requests that differ from the first only in higher floors and in effort."""

    def __init__(self, baskets: Baskets, request: Request, control: Control) -> None:
        self._roots, self._control = build_roots(baskets, request, control), control

    def search(self, request: Request, sink: Sink) -> None:
        roots, control = self._roots._replace(floors=request.floors.copy()), self._control
        lines = len(roots.database.values) + _FREE_LINES
        for_rows = _FUEL_PER_BEST_ROW * (request.top or 0) * int(np.count_nonzero(request.floors < NEVER))
        fuel_left = np.array([request.effort * lines + for_rows if request.effort else np.inf], float)
        run_search(
            control,
            plan_tasks(roots, control.threads, request.is_longest_first),
            lambda: Searcher(roots, request, control, fuel_left),
            sink,
        )
