"""Give each distinct key a dense id, in order of first appearance.

`slots` is an open-addressed table of ids, -1 where free, with a power-of-two length above the room for keys.
Each kernel starts with `known` keys, stops early when it has no room for another key, and returns
the row it reached and the new number of keys.
"""

from sqlmine.kernels.compiling import Bytes, BytesIn, Ints, Longs, LongsIn, kernel, step
from sqlmine.kernels.machine import View, eight_bytes, prefetch, scramble, view

_STRIDE = 17  # odd, so that probing reaches every slot; past a run of 16 neighbouring integers
_AHEAD = 16  # rows between asking for a slot and reading it


@step
def _integer_hash(key: int) -> int:
    """Keep neighbouring keys in neighbouring slots: ids that count up then cost one cache miss in 16."""
    return scramble(key >> 4) + (key & 15)


@kernel
def intern_integers(keys: LongsIn, ids: Ints, slots: Ints, known_keys: Longs, known: int) -> tuple[int, int]:
    given, found, table, stored = view(keys, 0), view(ids, 0), view(slots, 0), view(known_keys, 0)
    mask, row, rows = len(slots) - 1, 0, len(keys)
    while row < rows:
        key = given[row]
        if known > 1 << 15 and row + _AHEAD < rows:
            prefetch(table, _integer_hash(given[row + _AHEAD]) & mask)
        slot = _integer_hash(key) & mask
        while table[slot] >= 0 and stored[table[slot]] != key:
            slot = (slot + _STRIDE) & mask
        if table[slot] < 0:
            if known == len(known_keys):
                break
            table[slot], stored[known] = known, key
            known += 1
        code = table[slot]
        while row < rows and given[row] == key:
            found[row] = code
            row += 1
    return row, known


@step
def _word_at(text: View, start: int, length: int) -> int:
    """Read up to 8 of `length` bytes. Texts are followed by 8 spare bytes, so reading on is safe."""
    word = eight_bytes(text, start)
    return word if length >= 8 else word & ((1 << 8 * length) - 1)


@step
def _text_hash(text: View, start: int, length: int) -> int:
    digest = length
    for at in range(0, length, 8):
        digest = scramble(digest ^ _word_at(text, start + at, length - at))
    return digest


@step
def _same_text(first: View, second: View, length: int) -> bool:
    difference = 0
    for at in range(0, length, 8):
        difference |= _word_at(first, at, length - at) ^ _word_at(second, at, length - at)
    return difference == 0


@kernel
def hash_integers(keys: LongsIn, hashes: Longs) -> None:
    for row in range(len(keys)):
        hashes[row] = scramble(keys[row])


@kernel
def hash_texts(offsets: LongsIn, text: BytesIn, hashes: Longs) -> None:
    starts = view(offsets, 0)
    for row in range(len(hashes)):
        hashes[row] = _text_hash(view(text, 0), starts[row], starts[row + 1] - starts[row])


@kernel
def intern_texts(
    offsets: LongsIn,
    text: BytesIn,
    hashes: LongsIn,
    ids: Ints,
    slots: Ints,
    known_offsets: Longs,
    known_text: Bytes,
    known: int,
) -> tuple[int, int]:
    """Key r is `text[offsets[r] : offsets[r + 1]]`. `known_text` has room for all of `text`, and 8 bytes more."""
    starts, digests, table, ends = view(offsets, 0), view(hashes, 0), view(slots, 0), view(known_offsets, 0)
    mask, row, rows = len(slots) - 1, 0, len(ids)
    while row < rows:
        if known > 1 << 13 and row + 3 * _AHEAD < rows:  # a lookup is three dependent loads: ask for each in turn
            prefetch(table, digests[row + 3 * _AHEAD] & mask)
            prefetch(ends, max(table[digests[row + 2 * _AHEAD] & mask], 0))
            prefetch(known_text, ends[max(table[digests[row + _AHEAD] & mask], 0)])
        key, length = view(text, starts[row]), starts[row + 1] - starts[row]
        slot = digests[row] & mask
        while table[slot] >= 0:
            start = ends[table[slot]]
            if ends[table[slot] + 1] - start == length and _same_text(key, view(known_text, start), length):
                break
            slot = (slot + _STRIDE) & mask
        if table[slot] < 0:
            if known + 1 == len(known_offsets):
                break
            for at in range(length):
                known_text[ends[known] + at] = key[at]
            table[slot], ends[known + 1] = known, ends[known] + length
            known += 1
        ids[row] = table[slot]
        row += 1
    return row, known
