"""Write rows, and with `top`, keep a heap of the best: by higher value, then shorter, then smaller."""

from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.labels import copy_labels
from sqlmine.kernels.support.machine import View, view
from sqlmine.kernels.values.layout import Output


@step
def size_of(output: Output, row: int) -> int:
    return output.offsets[row + 1] - output.offsets[row]


@step
def precedes(value: int, labels: View, size: int, output: Output, row: int) -> bool:
    """Tell whether an itemset ranks before a row."""
    if value != output.values[row]:
        return value > output.values[row]
    if size != size_of(output, row):
        return size < size_of(output, row)
    others = view(output.items, output.offsets[row])
    for at in range(size):
        if labels[at] != others[at]:
            return labels[at] < others[at]
    return False


@step
def _row_precedes(output: Output, row: int, other: int) -> bool:
    return precedes(output.values[row], view(output.items, output.offsets[row]), size_of(output, row), output, other)


@step
def has_room(output: Output, size: int) -> bool:
    rows = output.fill.rows
    return rows < output.fill.most_rows and output.offsets[rows] + size <= output.fill.most_items


@step
def append(output: Output, group: int, labels: View, size: int, value: int, count: int) -> None:
    row = output.fill.rows
    copy_labels(labels, size, view(output.items, output.offsets[row]))
    output.offsets[row + 1] = output.offsets[row] + size
    output.values[row], output.counts[row], output.groups[row] = value, count, group
    output.fill.rows += 1


@step
def _push(output: Output, row: int) -> None:
    heap, at = output.heap, output.fill.ranked
    while at and _row_precedes(output, heap[(at - 1) // 2], row):
        heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
    heap[at] = row
    output.fill.ranked += 1


@step
def _replace_last(output: Output, row: int) -> None:
    heap, ranked, at = output.heap, output.fill.ranked, 0
    output.counts[heap[0]] = 0
    while 2 * at + 1 < ranked:
        worse = 2 * at + 1
        if worse + 1 < ranked and _row_precedes(output, heap[worse], heap[worse + 1]):
            worse += 1
        if not _row_precedes(output, row, heap[worse]):
            break
        heap[at], at = heap[worse], worse
    heap[at] = row


@step
def rank_newest(output: Output, top: int) -> int:
    """Put the newest row among the best. Return the value that a row needs from now on, or 0 while any will do."""
    if output.fill.ranked < top:
        _push(output, output.fill.rows - 1)
    else:
        _replace_last(output, output.fill.rows - 1)
    return output.values[output.heap[0]] if output.fill.ranked == top else 0


@step
def is_tied(output: Output, top: int, value: int) -> bool:
    """Tell whether the best rows are complete, and the last of them has this value."""
    return top > 0 and output.fill.ranked == top and output.values[output.heap[0]] == value
