"""Where the tasks of a pass run, and where what they write is kept: our threads and a spool, or a Dask cluster.

A task reads one *part*, a list of pieces. Tasks keep no state, so Dask can repeat any of them when a worker dies.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from operator import getitem
from typing import Any, TypeVar

import pyarrow as pa

from sqlmine.mining.runtime.arrays import chunks
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.signals import OutOfMemory, TooManyResults
from sqlmine.mining.runtime.spool import Piece, Spooled, loaded

Outcome = TypeVar("Outcome")
Part = Sequence[Any]  # pieces, or lists of them
Splitter = Callable[..., Iterable[pa.RecordBatch]]
_WAITING = "waiting for a worker to join the Dask cluster"
_WAYS_CLOSED = TooManyResults, OutOfMemory


class Threads:
    def __init__(self, control: Control) -> None:
        self.control = control

    @property
    def workers(self) -> int:
        return self.control.threads

    def map(
        self, task: Callable[..., Outcome], parts: Sequence[Part], *arguments: Any, at_once: int | None = None
    ) -> Iterator[Outcome]:
        """Yield `task(part, *arguments)` for each part in turn."""
        return self.control.map(lambda part: task(part, *arguments), parts, at_once)

    def split(
        self, stage: str, splitter: Splitter, parts: Sequence[Part], outputs: int, *arguments: Any
    ) -> list[list[Piece]]:
        """Keep the `outputs` batches that `splitter(part, *arguments)` gives for each part. Return them by part."""
        spool = self.control.spool()
        pieces = self.map(lambda part: [spool.write(batch) for batch in splitter(part, *arguments)], parts)
        return [list(own) for own in self.control.tracking(stage, pieces, len(parts))]


class Cluster:
    def __init__(self, control: Control) -> None:
        self.control, self.client = control, control.executor

    @property
    def workers(self) -> int:
        while not (threads := sum(self.client.nthreads().values())):
            self.say_waiting()
            self.control.check()
            time.sleep(0.1)
        return threads

    def say_waiting(self) -> None:
        if self.control.progress[0] != _WAITING:
            self.control.progress = _WAITING, None
            logging.getLogger("sqlmine").warning("sqlmine: %s. Start one with: dask worker ADDRESS", _WAITING)

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Any:
        return self.client.submit(task, *arguments, pure=False)

    def _sent(self, part: Any) -> Any:
        """Workers cannot read our spool, so its pieces go with the task."""
        if isinstance(part, list):
            return [self._sent(piece) for piece in part]
        return loaded(part) if isinstance(part, Spooled) else part

    def shared(self, arguments: tuple[Any, ...]) -> Any:
        """Send the arguments once, for all tasks. Dask would advise `scatter`, but loses that data with a worker."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return self.submit(_Arguments.values, _Arguments(arguments))

    def map(
        self, task: Callable[..., Outcome], parts: Sequence[Part], *arguments: Any, at_once: int | None = None
    ) -> Iterator[Outcome]:
        shared, ahead = self.shared(arguments), 2 * self.workers
        futures = (self.submit(_call, task, self._sent(part), shared) for part in parts)
        for outcome in self.control.in_order(futures, ahead):
            if isinstance(outcome, _WAYS_CLOSED):
                raise outcome
            yield outcome

    def split(
        self, stage: str, splitter: Splitter, parts: Sequence[Part], outputs: int, *arguments: Any
    ) -> list[list[Piece]]:
        self.control.progress, shared = (stage, None), self.shared(arguments)
        return self.members([self.submit(_listed, splitter, self._sent(part), shared) for part in parts], outputs)

    def members(self, futures: list[Any], length: int) -> list[list[Any]]:
        """A future for each member of these future lists, so that a worker fetches only the one that it needs."""
        lists, places = zip(*product(futures, range(length)), strict=True)
        members = self.client.map(getitem, lists, places, pure=False)
        return [members[first:end] for first, end in chunks(len(members), length)]


class _Arguments:
    """Hides values from Dask, which would look for futures inside them."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        self._values = values

    def values(self) -> tuple[Any, ...]:
        return self._values


def _call(task: Callable[..., Outcome], part: Part, arguments: tuple[Any, ...]) -> Outcome | Exception:
    try:
        return task(part, *arguments)
    except _WAYS_CLOSED as signal:  # the job may take another way, so Dask must not log a failure
        return type(signal)()


def _listed(splitter: Splitter, part: Part, arguments: tuple[Any, ...]) -> list[pa.RecordBatch]:
    return list(splitter(part, *arguments))


def site_of(control: Control) -> Threads | Cluster:
    return Cluster(control) if control.executor else Threads(control)
