"""Give each distinct key a dense id, in order of first appearance.

`slots` is an open-addressed table, with a power-of-two length, that is at most half full.
Each kernel starts with `known` keys, stops early when it has no room for another key, and returns
how far it got and the new number of keys. A whole vector can be read past the end of any text.
"""

from sqlmine.kernels.support.bits import high_half, low_half, packed
from sqlmine.kernels.support.compiling import Bytes, BytesIn, Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import BYTE_LANES, View, any_set, fold, keep_first, load, prefetch, scramble, view

_AHEAD = 16  # rows between asking for a slot and reading it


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
def _piece(text: View, length: int, at: int) -> View:
    """A vector of the text, with zeros past its end. Most names fit in one, and so all take the same branches."""
    return keep_first(load(text, at), min(length - at, BYTE_LANES), 0)


@step
def _text_hash(text: View, length: int) -> int:
    digest, at = scramble(length + fold(_piece(text, length, 0))), BYTE_LANES
    while at < length:
        digest, at = scramble(digest + fold(_piece(text, length, at))), at + BYTE_LANES
    return digest


@step
def _same_text(first: View, first_length: int, second: View, length: int) -> bool:
    differs, at = (first_length != length) | any_set(_piece(first, length, 0) ^ _piece(second, length, 0)), BYTE_LANES
    while at < length and not differs:
        differs, at = any_set(_piece(first, length, at) ^ _piece(second, length, at)), at + BYTE_LANES
    return not differs


@step
def _likely_id(table: View, mask: int, digest: int) -> int:
    first, second = table[digest & mask], table[(digest + 1) & mask]
    return max(low_half(first if (first ^ digest) >> 32 == 0 else second) - 1, 0)


@kernel
def hash_integers(keys: LongsIn, hashes: Longs) -> None:
    for row in range(len(keys)):
        hashes[row] = scramble(keys[row])


@kernel
def hash_runs(offsets: LongsIn, text: BytesIn, is_valid: BytesIn, firsts: Ints, hashes: Longs) -> int:
    """List the first row and the hash of each run of equal keys, such as a basket's rows, and then the end.

    Key r is `text[offsets[r] : offsets[r + 1]]`. Returns the number of runs."""
    starts, valid, runs = view(offsets, 0), view(is_valid, 0), 0
    last, last_length = view(text, 0), -1
    for row in range(len(is_valid)):
        key, length = view(text, starts[row]), starts[row + 1] - starts[row]
        if not (valid[row] and _same_text(last, last_length, key, length)):
            view(firsts, 0)[runs], view(hashes, 0)[runs] = row, _text_hash(key, length)
            last, last_length, runs = key, length if valid[row] else -1, runs + 1
    firsts[runs] = len(is_valid)
    return runs


@step
def _slot_for(table: View, mask: int, digest: int, key: View, length: int, ends: View, known_text: View) -> int:
    """The slot that has this key, or else the free one that it should get."""
    slot = digest & mask
    while table[slot]:
        if (table[slot] ^ digest) >> 32 == 0:
            start, end = ends[low_half(table[slot]) - 1], ends[low_half(table[slot])]
            if _same_text(view(known_text, start), end - start, key, length):
                break
        slot = (slot + 1) & mask
    return slot


@kernel
def intern_texts(
    offsets: LongsIn,
    text: BytesIn,
    is_valid: BytesIn,
    firsts: IntsIn,
    hashes: LongsIn,
    ids: Ints,
    slots: Longs,
    known_offsets: Longs,
    known_text: Bytes,
    known: int,
) -> tuple[int, int]:
    """Give ids to the rows of the runs that `hash_runs` listed. `known_text` has room for them, and a vector more.

    A slot holds the high half of a key's hash over its id plus 1."""
    starts, digests, table, ends = view(offsets, 0), view(hashes, 0), view(slots, 0), view(known_offsets, 0)
    mask, runs = len(slots) - 1, len(hashes)
    for run in range(runs):
        if known > 1 << 13 and run + 3 * _AHEAD < runs:  # a lookup is three dependent loads: ask for each in turn
            prefetch(table, digests[run + 3 * _AHEAD] & mask)
            prefetch(ends, _likely_id(table, mask, digests[run + 2 * _AHEAD]))
            likely = ends[_likely_id(table, mask, digests[run + _AHEAD])]
            prefetch(known_text, likely)
            prefetch(known_text, likely + BYTE_LANES - 1)
        row, code = int(firsts[run]), -1
        if view(is_valid, row)[0]:
            key, length = view(text, starts[row]), starts[row + 1] - starts[row]
            slot = _slot_for(table, mask, digests[run], key, length, ends, view(known_text, 0))
            if not table[slot]:
                if known + 1 == len(known_offsets):
                    return run, known
                for at in range(length):
                    known_text[ends[known] + at] = key[at]
                table[slot], ends[known + 1] = packed(high_half(digests[run]), known + 1), ends[known] + length
                known += 1
            code = low_half(table[slot]) - 1
        while row < firsts[run + 1]:
            view(ids, 0)[row], row = code, row + 1
    return runs, known
