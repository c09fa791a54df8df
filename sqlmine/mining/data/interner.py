"""Dense ids for keys that arrive in batches: 64-bit integers, or texts and blobs."""

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.data.interner import hash_integers, hash_texts, intern_integers, intern_texts
from sqlmine.limits import MAX_ITEMS
from sqlmine.mining.runtime.arrays import Array, allocate, grown, table_length, to_arrow, to_numpy

_SPARE_BYTES = 8  # the kernels read texts a word at a time


def _text_buffers(keys: pa.Array) -> tuple[Array, Array]:
    """Return the offsets, from 0, and a copy of the text with bytes to spare."""
    keys = keys.cast(pa.large_binary()) if keys.type in (pa.string_view(), pa.binary_view()) else keys
    _, offset_buffer, text_buffer = keys.buffers()
    dtype = np.dtype(np.int32 if keys.type in (pa.string(), pa.binary()) else np.int64)
    offsets = np.frombuffer(offset_buffer, dtype, len(keys) + 1, dtype.itemsize * keys.offset)
    text = np.frombuffer(text_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return np.subtract(offsets, offsets[0], dtype=np.int64), grown(text, len(text) + _SPARE_BYTES)


def _validity(keys: pa.Array) -> Array:
    """A 1 for each key that is not NULL."""
    if not keys.null_count:
        return np.ones(len(keys), np.uint8)
    return np.unpackbits(np.frombuffer(keys.buffers()[0], np.uint8), count=keys.offset + len(keys), bitorder="little")[
        keys.offset :
    ]


def hashes_of(keys: pa.Array) -> Array:
    hashes = allocate(len(keys), np.int64)
    if keys.type == pa.int64():
        hash_integers(to_numpy(keys), hashes)
    else:
        hash_texts(*_text_buffers(keys), hashes)
    return hashes


class Interner:
    """Ids count up from 0 in order of first appearance, and NULL is -1. Not safe for two threads at once."""

    def __init__(self, expected: int = 1024) -> None:
        self.count = 0
        self.holds_texts = False
        self._slots: Array = np.zeros(table_length(max(expected, 16)), np.int32)
        self._known = np.zeros(len(self._slots) // 2 + 1, np.int64)  # the integers, or the offsets of the texts
        self._text = np.empty(_SPARE_BYTES, np.uint8)

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + self._known.nbytes + self._text.nbytes

    def keys(self) -> pa.Array:
        if not self.holds_texts:
            return to_arrow(self._known[: self.count])
        buffers = [None, pa.py_buffer(self._known), pa.py_buffer(self._text)]
        return pa.Array.from_buffers(pa.large_binary(), self.count, buffers)

    def ids(self, keys: pa.Array) -> Array:
        if keys.null_count == len(keys):
            return np.full(len(keys), -1, np.int32)
        if keys.null_count and keys.type == pa.int64():
            ids, is_valid = np.full(len(keys), -1, np.int32), _validity(keys) == 1
            ids[is_valid] = self.ids(to_arrow(to_numpy(keys)[is_valid]))
            return ids
        ids, row = allocate(len(keys), np.int32), 0
        while row < len(keys):
            row += self._fill(keys.slice(row), ids[row:])
            if row < len(keys):
                self._grow()
        return ids

    def _fill(self, keys: pa.Array, ids: Array) -> int:
        """Intern keys until the table is full, and say how many rows that took."""
        self.holds_texts = keys.type != pa.int64()
        if not self.holds_texts:
            rows, self.count = intern_integers(to_numpy(keys), ids, self._slots, self._known, self.count)
            return rows
        offsets, text = _text_buffers(keys)
        self._slots = self._slots.astype(np.int64, copy=False)  # still empty, if it has to change
        hashes = allocate(len(keys), np.int64)
        hash_texts(offsets, text, hashes)
        if (needed := int(self._known[self.count]) + len(text)) > len(self._text):
            self._text = grown(self._text[: self._known[self.count]], needed * 3 // 2)
        rows, self.count = intern_texts(
            offsets, text, _validity(keys), hashes, ids, self._slots, self._known, self._text, self.count
        )
        return rows

    def _grow(self) -> None:
        if self.count >= MAX_ITEMS:
            raise LimitError(f"A column has more than {MAX_ITEMS:,} distinct values: mine a coarser one.")
        larger = Interner(self.count * (4 if self.count < 2**20 else 2) - 4)
        larger.ids(self.keys())
        self._slots, self._known, self._text = larger._slots, larger._known, larger._text
