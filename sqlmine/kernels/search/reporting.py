"""Write itemsets straight into Arrow's buffers. With `top`, keep the best keys in a heap and raise the threshold."""

from sqlmine.kernels.search.layout import SLACK, SLOT, Space
from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import INT_LANES, View, load, store


@step
def has_room(space: Space, rows: int, size: int) -> bool:
    job = space.job
    return job.rows + rows <= job.row_room and job.values + rows * size + SLACK <= job.value_room


@step
def size_limit(space: Space, count: int) -> int:
    """The length of the longest itemset with this count that is still wanted."""
    job = space.job
    return job.max_size if count > job.min_count else job.tie_size if count == job.min_count else -1


@step
def _enters_top(space: Space, count: int, size: int) -> bool:
    """Offer a row to the min-heap of the best keys. Rows that tie with the worst are reported, for Python to order."""
    job, heap, key = space.job, space.heap, count << 32 | (SLOT - size)
    if job.heap_size < job.top:
        hole = job.heap_size
        job.heap_size += 1
        while hole and heap[(hole - 1) >> 1] > key:
            heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    elif key <= heap[0]:
        return key == heap[0]
    else:
        hole, below = 0, 1
        while below < job.top:
            below += below + 1 < job.top and heap[below + 1] < heap[below]
            if heap[below] >= key:
                break
            heap[hole], hole, below = heap[below], below, 2 * below + 1
    heap[hole] = key
    if job.heap_size == job.top:
        job.min_count, job.tie_size = heap[0] >> 32, SLOT - (heap[0] & SLOT)
    return True


@step
def finish_row(space: Space, size: int, count: int) -> None:
    """Count the `size` labels at the end of the output as a row."""
    job = space.job
    row, values = job.rows, job.values + size
    space.out_counts[row], space.out_offsets[row + 1] = count, values
    job.rows, job.values = row + 1, values
    space.group_rows[job.group] += 1


@step
def report(space: Space, labels: View, size: int, count: int) -> None:
    job = space.job
    if job.muted or size < job.min_size or size > job.max_size or (job.top and not _enters_top(space, count, size)):
        return
    at, values = 0, job.values
    while at < size:
        store(space.out_items, values + at, load(labels, at))
        at += INT_LANES
    finish_row(space, size, count)
