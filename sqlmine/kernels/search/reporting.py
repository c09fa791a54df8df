"""Write itemsets straight into Arrow's buffers. With `top`, keep the best keys in a heap and raise the threshold."""

from sqlmine.kernels.search.layout import SLACK, Output
from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.labels import copy_labels
from sqlmine.kernels.support.machine import View, view

_LONGEST = 2**31 - 1


@step
def has_room(sizes: Record, rows: int, size: int) -> bool:
    """Whether the output can take that many more rows of that size."""
    return sizes.rows + rows <= sizes.row_room and sizes.values + rows * size + SLACK <= sizes.value_room


@step
def size_limit(goal: Record, count: int) -> int:
    """The length of the longest itemset with this count that is still wanted."""
    return goal.max_size if count > goal.min_count else goal.tie_size if count == goal.min_count else -1


@step
def _push(heap: View, length: int, key: int) -> None:
    hole = length
    while hole and heap[(hole - 1) >> 1] > key:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = key


@step
def _replace_least(heap: View, length: int, key: int) -> None:
    hole, below = 0, 1
    while below < length:
        below += below + 1 < length and heap[below + 1] < heap[below]
        if heap[below] >= key:
            break
        heap[hole], hole, below = heap[below], below, 2 * below + 1
    heap[hole] = key


@step
def _enters_top(heap: View, sizes: Record, goal: Record, count: int, size: int) -> bool:
    """Offer a row to the min-heap of the best keys. Rows that tie with the worst are reported, for Python to order."""
    key = packed(count, _LONGEST - size)
    if sizes.heap < goal.top:
        _push(heap, sizes.heap, key)
        sizes.heap += 1
    elif key <= heap[0]:
        return key == heap[0]
    else:
        _replace_least(heap, goal.top, key)
    if sizes.heap == goal.top:
        goal.min_count, goal.tie_size = high_half(heap[0]), _LONGEST - low_half(heap[0])
    return True


@step
def finish_row(output: Output, size: int, count: int) -> None:
    """Count the `size` labels at the end of the output as a row."""
    sizes = output.sizes
    row, values = sizes.rows, sizes.values + size
    output.counts[row], output.offsets[row + 1] = count, values
    sizes.rows, sizes.values = row + 1, values
    output.group_rows[sizes.group] += 1


@step
def report(output: Output, goal: Record, labels: View, size: int, count: int) -> None:
    if output.sizes.is_another_tasks or size < goal.min_size or size > goal.max_size:
        return
    if not goal.top or _enters_top(output.heap, output.sizes, goal, count, size):
        copy_labels(labels, size, view(output.items, output.sizes.values))
        finish_row(output, size, count)
