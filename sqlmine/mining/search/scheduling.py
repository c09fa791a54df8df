"""Cut a search into tasks. However it is cut, the tasks' rows in task order are the same rows in the same order."""

from typing import NamedTuple

import numpy as np

from sqlmine.mining.runtime.arrays import Array, runs
from sqlmine.mining.search.sis import Sis

_TASKS_PER_THREAD = 48
_NODES_WORTH_A_THREAD = 1 << 14  # against the most that the rows could give
_ALL = 2**31


class Task(NamedTuple):
    """The fields of the same names in the kernels' TASK record, and the first group."""

    first_group: int
    last_group: int
    highest: int = _ALL
    lowest: int = 0
    step: int = 1
    part: int = 0
    parts: int = 1
    reports_root: bool = True

    def joined(self, following: "Task") -> "Task | None":
        if self.first_group == following.last_group and self.parts == self.step == 1:
            return self._replace(lowest=following.lowest)
        return self._replace(last_group=following.last_group) if self.highest == following.highest == _ALL else None


def plan_tasks(sis: Sis, threads: int, in_turns: bool, shares_children: bool) -> list[Task]:
    """Small groups go several to a task, and large ones are split by the children of their root.

    With `in_turns`, one task per thread takes every so-many-th child, and those tasks must run at the same time.
    With `shares_children`, tasks may split one child, which needs them all to find the same tail for it."""
    groups = sis.vocabulary.groups
    if threads == 1 or not len(groups) or len(sis.weights) << sis.longest < _NODES_WORTH_A_THREAD:
        return [Task(0, len(groups) - 1)]
    work = sis.offsets[groups["end_row"]] - sis.offsets[groups["first_row"]] + 1
    shares = work * (threads * _TASKS_PER_THREAD / work.sum())
    is_large = shares >= 8
    batch = np.cumsum(shares) // 4 + 2 * np.cumsum(is_large) - is_large
    tasks = []
    for first, end in runs(batch):
        group = groups[first]
        counts = sis.vocabulary.counts[group["first_code"] :][group["excluded"] : group["anchors"]]
        if not is_large[first] or not len(counts) or group["count"] < group["min_count"]:
            tasks.append(Task(first, end - 1))
        elif in_turns:
            tasks += [Task(first, first, len(counts) - 1 - turn, step=threads) for turn in range(threads)]
        else:
            tasks += _split(first, counts, int(shares[first]), threads * shares_children, bool(group["is_dense"]))
    return tasks


def runs_of_children(counts: Array, wanted: int) -> list[tuple[int, int]]:
    """A child costs its count to project, but any child may hide a deep subtree, so no run gets many."""
    return runs(np.cumsum(counts / counts.sum() + 1 / len(counts)) * wanted // 2)


def _split(group: int, counts: Array, wanted: int, threads: int, is_dense: bool) -> list[Task]:
    # Few children cannot keep many threads busy. Threads then share a child, each repeating its projection.
    parts = max(-(-4 * threads // len(counts)), 1) * (threads // 2 if is_dense and threads > 3 else 1)
    last = len(counts) - 1
    return [
        Task(group, group, last - start, last + 1 - end, 1, part, parts, start == 0 and part == 0)
        for start, end in runs_of_children(counts[::-1], wanted)
        for part in range(parts)
    ]
