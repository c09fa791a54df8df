"""Move between Arrow and NumPy without copying, and the few array idioms that the miners share.

Arrow's own converters import pandas when it is installed, which would add a third of a second to a first query.
"""

import mmap
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Array = NDArray
_MAPPED_BYTES = 1 << 21  # one huge page
ITEMSET = pa.large_list(pa.int32())


def to_arrow(values: Array) -> pa.Array:
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    # Arrow's own pool keeps what each thread has freed, out of the reach of `return_free_memory`.
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)], pa.system_memory_pool())


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Array:
    """View a column of numbers that has no NULLs."""
    column = whole(column)
    dtype = np.dtype(column.type.to_pandas_dtype())
    return np.frombuffer(column.buffers()[1] or b"", dtype, len(column), column.offset * dtype.itemsize)


def is_valid(values: pa.Array) -> Array:
    """True for each value that is not NULL."""
    if values.null_count in (0, len(values)):
        return np.full(len(values), not values.null_count)
    bits = np.unpackbits(np.frombuffer(values.buffers()[0], np.uint8), bitorder="little")
    return bits[values.offset : values.offset + len(values)].view(bool)


def lists_of(offsets: Array, values: pa.Array) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets, np.int64))]
    return pa.Array.from_buffers(pa.large_list(values.type), len(offsets) - 1, buffers, children=[values])


def to_lists(offsets: Array, items: Array) -> pa.Array:
    return lists_of(offsets, to_arrow(items.astype(np.int32, copy=False)))


def from_lists(column: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """Return a list column's offsets, starting at 0, and its values."""
    column = whole(column)
    offsets = to_numpy(column.offsets).astype(np.int64, copy=False)
    values = to_numpy(column.values)[offsets[0] : offsets[-1]]
    return offsets - offsets[0] if offsets[0] else offsets, values


def take(data: Any, rows: Array) -> Any:
    """Select rows by position or by a mask."""
    return data.take(to_arrow(np.flatnonzero(rows) if rows.dtype == bool else rows))


def table_of(**columns: Array | pa.Array) -> pa.Table:
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))


def batch_of(table: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([whole(column) for column in table.columns], schema=table.schema)


def flattened(lists: pa.Array) -> pa.Array:
    """The values that a list array, which may be a slice, refers to."""
    offsets = to_numpy(lists.offsets)
    return lists.values[offsets[0] : offsets[-1]]


def with_values(lists: pa.Array, change: Callable[[Array], pa.Array]) -> pa.Array:
    """Change the numbers in lists of any depth."""
    if not pa.types.is_large_list(lists.type):
        return change(to_numpy(lists))
    offsets = to_numpy(lists.offsets)
    return lists_of(offsets - offsets[0], with_values(flattened(lists), change))


def size_of(data: pa.Table | pa.Array) -> int:
    """The bytes of columns of numbers and lists. Arrow's own `nbytes` takes ten times as long."""
    if isinstance(data, pa.Table):
        return sum(size_of(chunk) for column in data.columns for chunk in column.chunks)
    if isinstance(data, pa.LargeListArray):
        return 8 * len(data) + size_of(flattened(data))
    return len(data) * data.type.byte_width


def starts_of(lengths: Array) -> Array:
    """Turn lengths into offsets."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def sums_between(values: Array, offsets: Array) -> Array:
    """Sum each list. The last one ends where `values` does."""
    sums, is_filled = np.zeros(len(offsets) - 1, np.int64), offsets[1:] > offsets[:-1]
    sums[is_filled] = np.add.reduceat(values, offsets[:-1][is_filled], dtype=np.int64)
    return sums


def chunks(length: int, step: int) -> list[tuple[int, int]]:
    return [(first, min(first + step, length)) for first in range(0, length, step)]


def run_starts(values: Array) -> Array:
    """Where each run of equal values starts. None is negative."""
    return np.flatnonzero(np.diff(values, prepend=-1))


def runs(values: Array) -> list[tuple[int, int]]:
    """The start and the end of each of those runs."""
    return list(pairwise([*run_starts(values).tolist(), len(values)]))


def sum_by_key(keys: Array, *columns: Array) -> tuple[Array, ...]:
    """Return the distinct keys, ascending, and for each column the sum of each key's values."""
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    return keys[order[starts]], *(np.add.reduceat(values[order], starts, dtype=np.int64) for values in columns)


def owners(offsets: Array) -> Array:
    """Give each value the number of its list."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def pair(high: Array, low: Array) -> Array:
    """Pack two arrays of non-negative 32-bit values into keys that sort by the first, then the second."""
    return high.astype(np.int64) << 32 | low


def unpair(keys: Array) -> tuple[Array, Array]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def flags(members: Sequence[int] | Array, length: int) -> Array:
    """Return 1 at the members' positions and 0 elsewhere. Negative members stand for items that do not exist."""
    positions = np.asarray(members, np.int64)
    result = np.zeros(length, np.int32)
    result[positions[positions >= 0]] = 1
    return result


def allocate(length: int, dtype: DTypeLike) -> Array:
    """Like `np.empty`, but on a cache line, so that no vector load straddles two, and freed at once if large.

    What NumPy frees on a short-lived thread, the C library keeps, and each query would seem to leak it."""
    size = int(length) * np.dtype(dtype).itemsize
    if size < _MAPPED_BYTES:
        raw = np.empty(size + 64, np.uint8)
        return raw[-raw.ctypes.data % 64 :][:size].view(dtype)
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    with suppress(AttributeError, OSError):  # Linux only
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype)


def new_record(dtype: np.dtype, **fields: Any) -> np.void:
    """Other fields are 0. It has cache lines of its own, since threads that write to one line slow each other down."""
    padded = allocate(2 + 64 // dtype.itemsize, dtype)
    padded[:] = 0
    for name, value in fields.items():
        padded[0][name] = value
    return padded[0]


def writable(values: Array) -> Array:
    """A kernel's named tuple takes no read-only array, such as a view of Arrow's memory. This copies only those."""
    return np.require(values, requirements="W")


def grown(values: Array, length: int) -> Array:
    longer = allocate(length, values.dtype)
    longer[: len(values)] = values
    return longer


def table_length(keys: int) -> int:
    """The power of two that keeps a hash table at most half full."""
    return 1 << (2 * max(keys, 1) - 1).bit_length()
