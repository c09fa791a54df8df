"""The depth-first walk: report a node, then visit those of its children that may hold a valuable itemset."""

from sqlmine.kernels.support.compiling import Record, kernel, step
from sqlmine.kernels.support.labels import insert_label, remove_label
from sqlmine.kernels.support.machine import View, view, views
from sqlmine.kernels.values.layout import FINISHED, PAUSED, READY, STACK_FULL, Nodes, Output, Search
from sqlmine.kernels.values.output import is_tied, size_of
from sqlmine.kernels.values.projection import project
from sqlmine.kernels.values.subsets import offer, report


@step
def _enter_root(cursor: Record, nodes: Nodes, min_counts: View, path: Nodes, fill: Record) -> None:
    """Start on the task's next group."""
    if cursor.group != cursor.next_group:
        fill.ranked = 0
    cursor.group, cursor.next_group, cursor.depth = cursor.next_group, cursor.next_group + 1, 0
    cursor.min_count = min_counts[cursor.group]
    path[0] = nodes[cursor.group]
    root = path[0]
    root.turn, root.end_turn = cursor.first_turn, min(cursor.end_turn, root.children)
    cursor.is_reporting = cursor.first_turn == 0 and root.count >= cursor.min_count


@step
def _enter_child(cursor: Record, path: Nodes, itemset: View) -> None:
    parent, child = path[cursor.depth], path[cursor.depth + 1]
    insert_label(itemset, parent.size, child.label, itemset)
    parent.turn, child.turn, child.end_turn = parent.turn + 1, 0, child.children
    cursor.depth, cursor.nodes, cursor.is_reporting = cursor.depth + 1, cursor.nodes + 1, True


@step
def _leave(cursor: Record, node: Record, itemset: View) -> None:
    if cursor.depth:  # every root has the same head
        remove_label(itemset, node.size, node.label)
    cursor.depth -= 1


@step
def _is_promising(node: Record, column: Record, floor: int, top: int, output: Output) -> bool:
    """A child that can at best tie with the last of the best rows must not be longer than it."""
    if column.bound < floor:
        return False
    return not is_tied(output, top, column.bound) or node.size < size_of(output, output.heap[0])


@kernel
def search_values(search: Search) -> int:
    """Work on the cursor's task until it is finished, or until Python is needed."""
    goal, cursor, path, roots = search.goal, search.cursor, search.path, search.roots
    shared, stack, floors = views(roots.database), views(search.stack), view(roots.floors, 0)
    scratch, subsets, output = views(search.scratch), views(search.subsets), views(search.output)
    while cursor.fuel > 0:
        cursor.fuel -= 16
        if cursor.is_reporting:
            status = report(subsets, goal, floors, output, cursor)
            if status != READY:
                return status
            cursor.is_reporting = False
        if cursor.depth >= 0:
            node, source = path[cursor.depth], stack if cursor.depth else shared
            cursor.floor = floors[cursor.group]
            node.child = node.end_column - (node.turn + 1 if goal.is_longest_first else node.children - node.turn)
            if node.turn >= node.end_turn:
                _leave(cursor, node, subsets.itemset)
            elif not _is_promising(node, source.columns[node.child], cursor.floor, goal.top, output):
                node.turn += 1
            elif project(cursor, path, source, stack, goal, scratch):
                _enter_child(cursor, path, subsets.itemset)
            else:
                return STACK_FULL
        elif cursor.next_group < cursor.end_group:
            _enter_root(cursor, roots.nodes, view(roots.min_counts, 0), path, output.fill)
        else:
            return FINISHED
        if cursor.is_reporting:
            offer(subsets, stack.columns if cursor.depth else shared.columns, path[cursor.depth])
    return PAUSED
