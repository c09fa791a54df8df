"""The baskets of one source, as partitions that tasks visit one at a time, on our threads or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.runtime.control import Control, return_free_memory

Outcome = TypeVar("Outcome")
Loader = Callable[[], Baskets]


def _visit(partition: Baskets | Loader, task: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
    return task(partition if isinstance(partition, Baskets) else partition(), *arguments)


@dataclass(frozen=True)
class Partitions:
    """Every basket lies whole in exactly one partition."""

    loaders: Sequence[Loader]
    n_groups: int
    n_items: int
    control: Control
    is_resident: bool = False  # one partition, already in memory
    is_remote: bool = False  # in place of loaders, Dask futures of baskets that the workers hold

    @staticmethod
    def holding(baskets: Baskets, control: Control) -> "Partitions":
        return Partitions([lambda: baskets], baskets.n_groups, baskets.n_items, control, is_resident=True)

    def __len__(self) -> int:
        return len(self.loaders)

    def task_control(self) -> Control:
        """What one task may use. A lone partition gets all threads; several share them, one each."""
        control = self.control
        if self.is_resident:
            return control
        share = control.memory_limit // control.threads
        if control.executor:
            return Control(1, share, cancelled=None)
        return Control(1, share, deadline=control.deadline, cancelled=control.cancelled)

    def map(self, stage: str, task: Callable[..., Outcome], *arguments: Any) -> Iterator[Outcome]:
        """Make one pass: yield `task(baskets, *arguments)` for each partition in turn."""
        control = self.control
        if self.is_resident:
            control.check()
            yield _visit(self.loaders[0], task, arguments)
            return
        control.facts["passes"] += 1
        if client := control.executor:
            # Tasks keep nothing on the workers, so Dask can repeat any of them when a worker dies.
            partitions = self.loaders if self.is_remote else control.map(lambda load: load(), self.loaders)
            futures = (client.submit(_visit, part, task, arguments, pure=False) for part in partitions)
            outcomes = control.in_order(futures, 2 * max(sum(client.nthreads().values()), 1))
        else:
            outcomes = control.map(lambda load: _visit(load, task, arguments), self.loaders)
        for done, outcome in enumerate(outcomes, 1):
            control.progress = stage, done / len(self)
            yield outcome
        return_free_memory()
