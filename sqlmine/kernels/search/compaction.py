"""Shorten a node's covers: keep only its own baskets, and merge those that its entries cannot tell apart.

The covers are transposed into rows of bits, 64 entries to a word with the tail first; equal rows are merged through
a hash table; and the rest are transposed back. Slots keep their numbers, so the search goes on unchanged.
"""

from sqlmine.kernels.search.covers import cover_of, covers_length, next_bits, plan_bits, start_covers
from sqlmine.kernels.search.layout import READY, SLACK, Space
from sqlmine.kernels.search.nodes import room_for, whole_vectors
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import WORD_LANES, View, lowest_bit, popcount, scramble, transpose, view

# The expected counts below a node, for each 64 entries, from which compaction was measured to pay: when it is sure
# to shorten the covers several times over, and when it halves them or merely may find equal rows.
_COUNTS_IF_SPARSE, _COUNTS_OTHERWISE = 300, 12_000


@step
def _expected_counts(space: Space, node: Record, enough: int) -> float:
    """Estimate the counts below the node, as if each tail item kept the share of baskets that the median one does."""
    tail = node.end - node.tail
    count = float(space.words[node.tail + tail // 2] >> 32)
    share, itemsets, counts, size = count / node.count, float(tail), 0.0, 1
    while count >= space.job.min_count and size < min(tail, space.job.max_size - node.size) and counts < enough:
        itemsets *= (tail - size) / (size + 1)
        counts, count, size = counts + itemsets, count * share, size + 1
    return counts


@step
def _rows_in_cover(space: Space, node: Record) -> int:
    rows = 0
    for word in range(node.width):
        rows += popcount(space.words[node.cover + word])
    return rows


@step
def worth_compacting(space: Space, node: Record) -> bool:
    entries = node.end - node.first
    if node.width <= WORD_LANES or node.end - node.tail < 6:
        return False
    span = (entries + 63) >> 6
    counts = _expected_counts(space, node, _COUNTS_OTHERWISE * span) / span
    if node.owns_data:  # rows fresh from a projection are unmerged, but those of SIS are distinct
        return counts >= _COUNTS_OTHERWISE and space.job.depth > 0 and entries <= 32
    if counts < _COUNTS_IF_SPARSE:
        return False
    bits_per_row = 64 * node.width // max(_rows_in_cover(space, node), 1)
    if bits_per_row >= 6 and node.width >= 32:
        return True
    return counts >= _COUNTS_OTHERWISE and (bits_per_row >= 2 or 4 * entries <= 3 * node.packed_entries)


@step
def _entry_at(space: Space, node: Record, column: int) -> int:
    return space.words[node.end - 1 - column]


@step
def _covers_to_rows(space: Space, node: Record, span: int, block: View, rows: View, weights: View) -> None:
    """Write each row of the node's cover as `span` words."""
    entries, first_row = node.end - node.first, 0
    for word in range(node.width):
        members = space.words[node.cover + word]
        for part in range(span if members else 0):
            for column in range(min(64, entries - 64 * part)):
                block[column] = cover_of(space, node, _entry_at(space, node, 64 * part + column))[word]
            for column in range(entries - 64 * part, 64):
                block[column] = 0
            transpose(block)
            row, left, weight = first_row, members, 1 << space.words[node.shifts + word]
            while left:
                rows[row * span + part], weights[row] = block[lowest_bit(left)], weight
                row, left = row + 1, left & (left - 1)
        first_row += popcount(members)


@step
def _key_word(rows: View, at: int, key_bits: int) -> int:
    return rows[at] if key_bits >= 64 else rows[at] & ((1 << key_bits) - 1)


@step
def _merge_rows(rows: View, weights: View, n_rows: int, span: int, key_bits: int, table: View, slots: int) -> int:
    """Merge rows whose first `key_bits` bits agree, keeping the other bits that they share. Return the rows left."""
    key_words, kept = (key_bits + 63) >> 6, 0
    for slot in range(slots):
        table[slot] = -1
    for row in range(n_rows):
        digest = 0
        for part in range(key_words):
            digest = scramble(digest ^ _key_word(rows, row * span + part, key_bits - 64 * part))
        slot, equal = digest & (slots - 1), -1
        while table[slot] >= 0 and equal < 0:
            equal = int(table[slot])
            for part in range(key_words):
                bits = key_bits - 64 * part
                if _key_word(rows, row * span + part, bits) != _key_word(rows, table[slot] * span + part, bits):
                    equal = -1
            slot = (slot + 1) & (slots - 1)
        if equal >= 0:
            weights[equal] += weights[row]
            for part in range(span):
                rows[equal * span + part] &= rows[row * span + part]
        else:
            table[slot], weights[kept] = kept, weights[row]
            for part in range(span):
                rows[kept * span + part] = rows[row * span + part]
            kept += 1
    return kept


@step
def _rows_to_covers(
    space: Space, node: Record, span: int, rows: View, weights: View, n_rows: int, blocks: View
) -> None:
    entries, bits_wide = node.end - node.first, 64 * node.width
    for at in range(span * bits_wide):
        blocks[at] = 0
    for row in range(n_rows):
        weight = int(weights[row])
        while weight:
            position, bits, weight = next_bits(space.classes, weight)
            for bit in range(position, position + bits):
                for part in range(span):
                    blocks[part * bits_wide + bit] = rows[row * span + part]
    for part in range(span):
        for word in range(node.width):
            block = view(blocks, part * bits_wide + 64 * word)
            transpose(block)
            for column in range(min(64, entries - 64 * part)):
                cover_of(space, node, _entry_at(space, node, 64 * part + column))[word] = block[column]


@step
def compact(space: Space, node: Record, counts_excluded: bool) -> int:
    """Give the node covers of its own.

    A closed search only asks whether an excluded item is in all of some baskets, so it can merge rows that differ
    in those items. A maximal search needs their counts, and cannot."""
    entries, n_rows = node.end - node.first, _rows_in_cover(space, node)
    span, widest, slots = (entries + 63) >> 6, whole_vectors((n_rows >> 6) + 32), 64
    while slots < 2 * n_rows:
        slots *= 2
    blocks_at = node.words_top + covers_length(node.slots, widest)
    rows_at = blocks_at + 64 * span * widest
    status = room_for(space, rows_at + span * n_rows + SLACK, node.ints_top + n_rows + slots + SLACK)
    if status != READY:
        return status
    blocks, rows = view(space.words, blocks_at), view(space.words, rows_at)
    weights, table = view(space.ints, node.ints_top), view(space.ints, node.ints_top + n_rows)
    space.job.fuel -= 8 * span * n_rows
    _covers_to_rows(space, node, span, blocks, rows, weights)
    key_bits = entries if counts_excluded else node.end - node.tail
    n_rows = _merge_rows(rows, weights, n_rows, span, key_bits, table, slots)
    start_covers(space, node, plan_bits(space, weights, n_rows))
    _rows_to_covers(space, node, span, rows, weights, n_rows, blocks)
    return READY
