"""Give each distinct key a dense id, in order of first appearance.

`slots` is an open-addressed table, with a power-of-two length, that is at most half full.
Each kernel starts with `known` keys, stops early when it has no room for another key, and returns
the row it reached and the new number of keys. Wherever a text starts, at least 8 bytes can be read.
"""

from sqlmine.kernels.support.bits import high_half, low_bits, low_half, packed
from sqlmine.kernels.support.compiling import Bytes, BytesIn, Ints, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import View, eight_bytes, prefetch, scramble, view

_AHEAD = 16  # rows between asking for a slot and reading it
_STRIDE = 32  # bytes of a text that are read with no test for its end: most names then take the same branches


@kernel
def intern_integers(keys: LongsIn, ids: Ints, slots: Ints, known_keys: Longs, known: int) -> tuple[int, int]:
    """A slot holds an id plus 1. A key tries the slot of its low bits first, so ids that count up never collide."""
    given, found, table, stored = view(keys, 0), view(ids, 0), view(slots, 0), view(known_keys, 0)
    mask, row, rows = len(slots) - 1, 0, len(keys)
    while row < rows:
        if known > 1 << 15 and row + 2 * _AHEAD < rows:
            prefetch(table, given[row + 2 * _AHEAD] & mask)
            prefetch(stored, table[given[row + _AHEAD] & mask])
        key = given[row]
        slot = key & mask
        while table[slot] and stored[table[slot] - 1] != key:
            slot = (slot + (scramble(key) | 1)) & mask
        if not table[slot]:
            if known == len(known_keys):
                break
            table[slot], stored[known] = known + 1, key
            known += 1
        code = table[slot] - 1
        while row < rows and given[row] == key:
            found[row] = code
            row += 1
    return row, known


@step
def _word_at(text: View, length: int, at: int) -> int:
    """The 8 bytes from `at`, or the last 8 if fewer follow. A text of under 8 bytes is read on, and the rest masked."""
    return eight_bytes(text, max(min(at, length - 8), 0)) & low_bits(8 * length)


@step
def _mixed(digest: int, word: int) -> int:
    digest = (digest ^ word) * 0x2545F4914F6CDD1D
    return digest ^ low_half(high_half(digest))


@step
def _text_hash(text: View, length: int) -> int:
    digest = _mixed(length, _word_at(text, length, 0))
    for at in range(8, length, _STRIDE):
        for word in range(0, _STRIDE, 8):
            digest = _mixed(digest, _word_at(text, length, at + word))
    return scramble(digest)


@step
def _same_text(first: View, second: View, length: int) -> bool:
    difference = _word_at(first, length, 0) ^ _word_at(second, length, 0)
    for at in range(8, length, _STRIDE):
        for word in range(0, _STRIDE, 8):
            difference |= _word_at(first, length, at + word) ^ _word_at(second, length, at + word)
    return difference == 0


@step
def _likely_id(table: View, mask: int, digest: int) -> int:
    first, second = table[digest & mask], table[(digest + 1) & mask]
    return max(low_half(first if (first ^ digest) >> 32 == 0 else second) - 1, 0)


@kernel
def hash_integers(keys: LongsIn, hashes: Longs) -> None:
    for row in range(len(keys)):
        hashes[row] = scramble(keys[row])


@kernel
def hash_texts(offsets: LongsIn, text: BytesIn, hashes: Longs) -> None:
    starts = view(offsets, 0)
    for row in range(len(hashes)):
        hashes[row] = _text_hash(view(text, starts[row]), starts[row + 1] - starts[row])


@kernel
def intern_texts(
    offsets: LongsIn,
    text: BytesIn,
    is_valid: BytesIn,
    hashes: LongsIn,
    ids: Ints,
    slots: Longs,
    known_offsets: Longs,
    known_text: Bytes,
    known: int,
) -> tuple[int, int]:
    """Key r is `text[offsets[r] : offsets[r + 1]]`. `known_text` has room for all the keys, and 8 bytes more.

    A slot holds the high half of a key's hash over its id plus 1."""
    starts, digests, table, ends = view(offsets, 0), view(hashes, 0), view(slots, 0), view(known_offsets, 0)
    mask, row, rows = len(slots) - 1, 0, len(ids)
    while row < rows:
        if known > 1 << 13 and row + 3 * _AHEAD < rows:  # a lookup is three dependent loads: ask for each in turn
            prefetch(table, digests[row + 3 * _AHEAD] & mask)
            prefetch(ends, _likely_id(table, mask, digests[row + 2 * _AHEAD]))
            prefetch(known_text, ends[_likely_id(table, mask, digests[row + _AHEAD])])
        if not is_valid[row]:
            ids[row], row = -1, row + 1
            continue
        key, length = view(text, starts[row]), starts[row + 1] - starts[row]
        slot = digests[row] & mask
        while table[slot]:
            if (table[slot] ^ digests[row]) >> 32 == 0:
                start, end = ends[low_half(table[slot]) - 1], ends[low_half(table[slot])]
                if end - start == length and _same_text(key, view(known_text, start), length):
                    break
            slot = (slot + 1) & mask
        if not table[slot]:
            if known + 1 == len(known_offsets):
                break
            for at in range(length):
                known_text[ends[known] + at] = key[at]
            table[slot], ends[known + 1] = packed(high_half(digests[row]), known + 1), ends[known] + length
            known += 1
        ids[row] = low_half(table[slot]) - 1
        row += 1
    return row, known
