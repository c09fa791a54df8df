"""Order each group's items, and build the databases that every thread starts from."""

from itertools import pairwise

import numpy as np

from sqlmine.kernels.values.layout import COLUMN, GOAL, NODE, OCCURRENCE, ROW, SLACK, Database, Roots
from sqlmine.kernels.values.roots import Gathered, Sales, bound_rows, write_rows
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.runtime.arrays import Array, flags, starts_of, sums_between
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.values.request import Request
from sqlmine.mining.values.weights import Weights, sales_of

_STRIP_LINES = 1 << 15


def goal_of(request: Request) -> np.void:
    return np.array([(max(request.min_size, 1), request.max_size, request.top or 0, request.is_longest_first)], GOAL)[0]


def new_database(control: Control, rows: int, entries: int, columns: int) -> Database:
    return Database(
        rows=control.allocate(rows, ROW),
        slots=control.allocate(entries, np.uint32),
        values=control.allocate(entries, np.int64),
        occurrences=control.allocate(entries, OCCURRENCE),
        columns=control.allocate(columns, COLUMN),
    )


def _new_gathered(n_items: int, slots: int) -> Gathered:
    longs = np.zeros((3, slots + SLACK), np.int64)
    return Gathered(np.full(n_items, -1, np.int32), np.zeros(slots, np.int32), *longs)


def _fill(sales: Sales, nodes: Array, database: Database, request: Request, control: Control) -> None:
    """Threads write strips of rows, while this one adds those that are written to the columns."""
    n_items, slots = len(sales.roles), int((nodes["end_column"] - nodes["first_column"]).max(initial=0))
    cuts = np.searchsorted(sales.offsets, np.arange(0, len(sales.items), max(_STRIP_LINES, 2 * n_items)))

    def write(strip: tuple[int, int]) -> tuple[Array, int, int]:
        first, end = strip
        roots = nodes[np.searchsorted(sales.groups, first, "right") - 1 : np.searchsorted(sales.groups, end)]
        write_rows(sales, _new_gathered(n_items, slots), roots, database, first, end)
        return roots, first, end

    goal, largest = goal_of(request), np.empty(slots, np.int64)
    for roots, first, end in control.map(write, list(pairwise([0, *cuts[1:].tolist(), len(sales.is_selected)]))):
        bound_rows(roots, database, goal, largest, first, end)


def _root_nodes(sales: Sales, counts: Array, weights: Weights, is_child: Array, request: Request) -> Array:
    nodes = np.zeros(len(counts), NODE)
    starts = starts_of(np.bincount(weights.groups, minlength=len(nodes)))
    nodes["count"], nodes["size"] = counts, len(request.containing)
    nodes["first_row"], nodes["end_row"] = sales.groups[:-1], sales.groups[1:]
    nodes["first_column"], nodes["end_column"] = starts[:-1], starts[1:]
    nodes["children"] = np.bincount(weights.groups[is_child], minlength=len(nodes))
    nodes["end_perfect"] = starts[1:] - nodes["children"] if request.anchors is None else starts[:-1]
    return nodes


def build_roots(baskets: Baskets, request: Request, control: Control) -> Roots:
    """Items in valuable baskets come first: a child has only the items before its own, and a rare one has few rows.

    With anchors, those come last and are the only children, and the root has no itemsets of its own."""
    sales = sales_of(baskets, request)
    counts, weights = sums_between(sales.is_selected, sales.groups), Weights.of(sales).promising(request)
    if request.anchors is None:
        is_child = weights.counts < counts[weights.groups]
    else:
        is_child = flags(request.anchors, baskets.n_items)[weights.items] == 1
    nodes = _root_nodes(sales, counts, weights, is_child, request)
    weights = weights[np.lexsort((weights.items, -weights.bounds, is_child, weights.groups))]

    database = new_database(control, len(baskets), len(sales.items), len(weights.items))
    columns = database.columns
    columns["value"] = columns["bound"] = 0
    columns["first"] = columns["end"] = starts_of(weights.counts)[:-1]
    columns["count"], columns["label"] = weights.counts, weights.items
    _fill(sales, nodes, database, request, control)

    head = np.array(request.containing, np.int32)
    if request.anchors is not None:
        nodes["value"] = 0
    if request.labels is not None:
        columns["label"], head = request.labels[columns["label"]], request.labels[head]
    return Roots(nodes, database, head, request.min_counts.copy(), request.floors.copy())
