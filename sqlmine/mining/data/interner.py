"""Dense ids for keys that arrive in batches: 64-bit integers, or texts and blobs."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.data.interner import hash_integers, hash_runs, intern_integers, intern_texts
from sqlmine.kernels.support.machine import BYTE_LANES
from sqlmine.limits import MAX_ITEMS
from sqlmine.mining.runtime.arrays import Array, allocate, grown, is_valid, table_length, to_arrow, to_numpy

# Interns the rows, or runs, from one on, until the table is full. Returns how many that took, and the number of keys.
Filler = Callable[[int], tuple[int, int]]


def _text_buffers(keys: pa.Array) -> tuple[Array, Array]:
    """Return the offsets and the text, which is copied if a vector cannot be read at its end."""
    keys = keys.cast(pa.large_binary()) if keys.type in (pa.string_view(), pa.binary_view()) else keys
    _, offset_buffer, text_buffer = keys.buffers()
    dtype = np.dtype(np.int32 if keys.type in (pa.string(), pa.binary()) else np.int64)
    offsets = np.frombuffer(offset_buffer, dtype, len(keys) + 1, dtype.itemsize * keys.offset)
    text = np.frombuffer(text_buffer or b"", np.uint8)
    if offsets[-1] + BYTE_LANES > len(text):
        text, offsets = grown(text[offsets[0] :], len(text) - offsets[0] + BYTE_LANES), offsets - offsets[0]
    return offsets.astype(np.int64, copy=False), text


class _Runs:
    """The runs of equal texts in a column, with their hashes."""

    def __init__(self, keys: pa.Array) -> None:
        (self.offsets, self.text), self.is_key = _text_buffers(keys), is_valid(keys).view(np.uint8)
        firsts, hashes = allocate(len(keys) + 1, np.int32), allocate(len(keys), np.int64)
        count = hash_runs(self.offsets, self.text, self.is_key, firsts, hashes)
        self.firsts, self.hashes = firsts[: count + 1], hashes[:count]


def hashes_of(keys: pa.Array) -> Array:
    if keys.type != pa.int64():
        runs = _Runs(keys)
        return np.repeat(runs.hashes, np.diff(runs.firsts))
    hashes = allocate(len(keys), np.int64)
    hash_integers(to_numpy(keys), hashes)
    return hashes


class Interner:
    """Ids count up from 0 in order of first appearance, and NULL is -1. Not safe for two threads at once."""

    def __init__(self, expected: int = 1024) -> None:
        self.count = 0
        self.holds_texts = False
        self._slots: Array = np.zeros(table_length(max(expected, 16)), np.int32)
        self._known = np.zeros(len(self._slots) // 2 + 1, np.int64)  # the integers, or the offsets of the texts
        self._text = np.empty(BYTE_LANES, np.uint8)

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
            ids, is_key = np.full(len(keys), -1, np.int32), is_valid(keys)
            ids[is_key] = self.ids(to_arrow(to_numpy(keys)[is_key]))
            return ids
        self.holds_texts, ids, done = keys.type != pa.int64(), allocate(len(keys), np.int32), 0
        length, fill = self._filler_of_texts(keys, ids) if self.holds_texts else self._filler_of_integers(keys, ids)
        while done < length:
            more, self.count = fill(done)
            if (done := done + more) < length:
                self._grow()
        return ids

    def _filler_of_integers(self, keys: pa.Array, ids: Array) -> tuple[int, Filler]:
        values = to_numpy(keys)
        return len(keys), lambda row: intern_integers(values[row:], ids[row:], self._slots, self._known, self.count)

    def _filler_of_texts(self, keys: pa.Array, ids: Array) -> tuple[int, Filler]:
        runs, self._slots = _Runs(keys), self._slots.astype(np.int64, copy=False)  # still empty, if it has to change

        def fill(run: int) -> tuple[int, int]:
            used = self._known[self.count]
            if (needed := used + runs.offsets[-1] - runs.offsets[runs.firsts[run]] + BYTE_LANES) > len(self._text):
                self._text = grown(self._text[:used], needed * 3 // 2)
            given = runs.offsets, runs.text, runs.is_key, runs.firsts[run:], runs.hashes[run:]
            return intern_texts(*given, ids, self._slots, self._known, self._text, self.count)

        return len(runs.hashes), fill

    def rename(self, texts: pa.Array) -> None:
        """The keys are positions in these distinct texts: let the texts take their place."""
        self._rebuild(texts.take(self.keys()), self.count)

    def _grow(self) -> None:
        if self.count >= MAX_ITEMS:
            raise LimitError(f"A column has more than {MAX_ITEMS:,} distinct values: mine a coarser one.")
        self._rebuild(self.keys(), self.count * (8 if self.count < 2**14 else 4 if self.count < 2**20 else 2) - 4)

    def _rebuild(self, keys: pa.Array, room: int) -> None:
        new = Interner(room)
        new.ids(keys)
        self.holds_texts, self._slots, self._known, self._text = new.holds_texts, new._slots, new._known, new._text
