"""Cut a search into tasks. However it is cut, the tasks' rows in task order are the same rows in the same order."""

from typing import NamedTuple

import numpy as np

from sqlmine.kernels.values.layout import Roots
from sqlmine.mining.runtime.arrays import Array, runs, starts_of

_TASKS_PER_THREAD = 16
_FEW_CHILDREN, _TASK_ENTRIES = 128, 40_000
_ALL = 2**31


class Task(NamedTuple):
    """The fields of the same names in the kernel's cursor."""

    next_group: int
    end_group: int
    first_turn: int = 0
    end_turn: int = _ALL


def _runs(costs: Array) -> list[tuple[int, int]]:
    """Cut a list into runs that cost about 1. What costs more has a run of its own."""
    return runs((np.cumsum(costs) - costs) // 1 + np.cumsum(costs >= 1))


def _split(children: Array, floor: int, tasks: float) -> list[tuple[int, int]]:
    """A child costs its count to project, but any that is visited may hide a deep subtree, so no task gets many."""
    is_visited = children["bound"] >= floor
    if not is_visited.any():
        return [(0, _ALL)]
    # Among many children chance evens the work out, so fewer tasks will do, which a short search gains from.
    tasks = min(
        tasks, max(tasks * _FEW_CHILDREN / is_visited.sum(), tasks / 4, children["count"].sum() / _TASK_ENTRIES)
    )
    counts = children["count"] * is_visited
    return _runs((counts / counts.sum() + is_visited / is_visited.sum()) * (tasks / 2))


def plan_tasks(roots: Roots, threads: int, is_longest_first: bool) -> list[Task]:
    """Small groups go several to a task, and large ones are split by the children of their root."""
    nodes, columns = roots.nodes, roots.database.columns
    if threads == 1 or not len(nodes):
        return [Task(0, len(nodes))]
    entries = np.diff(starts_of(columns["count"])[nodes["end_column"]], prepend=0) + 1
    shares, tasks = entries * (threads * _TASKS_PER_THREAD / entries.sum()), []
    for first, end in _runs(shares):
        if shares[first] < 2:
            tasks.append(Task(first, end))
        else:
            root = nodes[first]
            children = columns[root["end_column"] - root["children"] : root["end_column"]][
                :: -1 if is_longest_first else 1
            ]
            tasks += [Task(first, end, *run) for run in _split(children, roots.floors[first], shares[first])]
    return tasks
