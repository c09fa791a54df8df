"""The baskets of one source, as partitions that tasks visit one at a time, on our threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.sites import Part, site_of
from sqlmine.mining.runtime.spool import Piece, loaded

Outcome = TypeVar("Outcome")
_SLICE_ROWS = 1 << 21


class _Format(NamedTuple):
    """What a task has to know to read a partition."""

    n_groups: int
    n_items: int
    item_of: Array | None

    def read(self, part: Part) -> Baskets:
        return Baskets.from_batches(list(map(loaded, part)), *self)


@dataclass(frozen=True)
class Partitions:
    """Every basket lies whole in exactly one partition. A partition is some pieces, each a batch of baskets."""

    parts: Sequence[Part]
    n_groups: int
    n_items: int
    control: Control
    resident: Baskets | None = None  # in place of parts: one partition, which is in memory
    item_of: Array | None = None  # if the pieces hold positions in this, which take less room than items
    counts: tuple[Array, ...] | None = None  # for the census, if the items were counted as the pieces were written

    @staticmethod
    def holding(baskets: Baskets, control: Control) -> "Partitions":
        return Partitions([], baskets.n_groups, baskets.n_items, control, baskets)

    def __len__(self) -> int:
        return len(self.parts) if self.resident is None else 1

    @property
    def _format(self) -> _Format:
        return _Format(self.n_groups, self.n_items, self.item_of)

    def in_parts(self) -> "Partitions":
        """The same baskets, in partitions that are small enough to copy."""
        if self.resident is None:
            return self
        slices = self.resident.slices(len(self.resident.items) // _SLICE_ROWS + 1)
        return replace(self, parts=[[baskets.to_batch()] for baskets in slices], resident=None)

    def task_control(self) -> Control:
        """What one task of `map` may use. A lone partition gets all threads; several share them, one each."""
        return self.control if self.resident is not None else self.control.for_task(self.control.threads)

    def map(self, stage: str, task: Callable[..., Outcome], *arguments: Any) -> Iterator[Outcome]:
        """Make one pass: yield `task(baskets, *arguments)` for each partition in turn."""
        if self.resident is not None:
            self.control.check()
            return iter([task(self.resident, *arguments)])
        return self._pass(stage, _visit, self.parts, (self._format, task, arguments))

    def sample(self, task: Callable[..., Outcome], *arguments: Any) -> tuple[Outcome, int]:
        """Run the task on one partition. Return its outcome, and how many such partitions there are."""
        parts = self.in_parts().parts
        return next(site_of(self.control).map(_visit, parts[:1], self._format, task, arguments)), len(parts)

    def map_whole(
        self, stage: str, task: Callable[..., Outcome], sets: Sequence[Sequence[Part]], at_once: int, *arguments: Any
    ) -> Iterator[Outcome]:
        """Yield `task(partitions, number, *arguments)` for each of these sets of partitions, `at_once` at a time."""
        numbered = [[number, list(parts)] for number, parts in enumerate(sets)]
        shared = self._format, self.control.for_task(at_once), task, arguments
        return self._pass(stage, _visit_whole, numbered, shared, at_once)

    def shuffle(
        self, stage: str, split: Callable[..., Iterable[Baskets]], outputs: int, *arguments: Any
    ) -> list[list[Piece]]:
        """Make one pass, in which `split(baskets, *arguments)` gives a piece for each output. Return their pieces."""
        self.control.facts["passes"] += 1
        shared = self._format, split, arguments
        by_part = site_of(self.control).split(stage, _split, self.in_parts().parts, outputs, *shared)
        return_free_memory()
        return [[pieces[output] for pieces in by_part] for output in range(outputs)]

    def _pass(
        self, stage: str, task: Callable[..., Any], parts: Sequence[Part], shared: tuple, at_once: int | None = None
    ) -> Iterator[Any]:
        outcomes = site_of(self.control).map(task, parts, *shared, at_once=at_once)
        for outcome in self.control.tracking(stage, outcomes, len(parts)):
            self.control.facts["passes"] += 1 / len(parts)  # a pass may be given up
            yield outcome
        return_free_memory()


def _visit(part: Part, stored: _Format, task: Callable[..., Outcome], arguments: tuple) -> Outcome:
    return task(stored.read(part), *arguments)


def _visit_whole(
    numbered: Part, stored: _Format, control: Control, task: Callable[..., Outcome], arguments: tuple
) -> Outcome:
    number, parts = numbered
    return_free_memory()  # what the last task left
    if len(parts) == 1:
        return task(Partitions.holding(stored.read(parts[0]), control), number, *arguments)
    return task(Partitions(parts, stored.n_groups, stored.n_items, control, item_of=stored.item_of), number, *arguments)


def _split(
    part: Part, stored: _Format, split: Callable[..., Iterable[Baskets]], arguments: tuple
) -> Iterator[pa.RecordBatch]:
    return (baskets.to_batch() for baskets in _visit(part, stored, split, arguments))
