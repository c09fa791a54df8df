"""Shorten a node's covers: keep only its own baskets, and merge those that its entries cannot tell apart.

The covers are transposed into rows of bits, 64 entries to a word with the tail first; equal rows are merged through
a hash table; and the rest are transposed back. Columns keep their numbers, so the search goes on unchanged.
"""

from sqlmine.kernels.search.covers import cover_of, covers_length, next_bits, plan_bits, start_covers
from sqlmine.kernels.search.layout import READY, SLACK, Stacks
from sqlmine.kernels.search.nodes import count_of, room_for, whole_vectors
from sqlmine.kernels.support.bits import low_bits, without_lowest_bit, words_for
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import WORD_LANES, View, lowest_bit, popcount, scramble, transpose, view

# The expected counts below a node, for each 64 entries, from which compaction was measured to pay: when it is sure
# to shorten the covers several times over, and when it halves them or merely may find equal rows.
_COUNTS_IF_SPARSE, _COUNTS_OTHERWISE = 300, 12_000


@step
def _expected_counts(words: View, goal: Record, node: Record, enough: int) -> float:
    """Estimate the counts below the node, as if each tail item kept the share of baskets that the median one does."""
    tail = node.end - node.tail
    count = float(count_of(words[node.tail + tail // 2]))
    share, itemsets, counts, size = count / node.count, float(tail), 0.0, 1
    while count >= goal.min_count and size < min(tail, goal.max_size - node.size) and counts < enough:
        itemsets *= (tail - size) / (size + 1)
        counts, count, size = counts + itemsets, count * share, size + 1
    return counts


@step
def _rows_in_cover(words: View, node: Record) -> int:
    rows = 0
    for word in range(node.width):
        rows += popcount(words[node.cover + word])
    return rows


@step
def worth_compacting(words: View, goal: Record, node: Record, is_root: bool) -> bool:
    entries = node.end - node.first
    if node.width <= WORD_LANES or node.end - node.tail < 6:
        return False
    span = words_for(entries)
    counts = _expected_counts(words, goal, node, _COUNTS_OTHERWISE * span) / span
    if node.owns_data:  # rows fresh from a projection are unmerged, but those of SIS are distinct
        return counts >= _COUNTS_OTHERWISE and not is_root and entries <= 32
    if counts < _COUNTS_IF_SPARSE:
        return False
    bits_per_row = 64 * node.width // max(_rows_in_cover(words, node), 1)
    if bits_per_row >= 6 and node.width >= 32:
        return True
    return counts >= _COUNTS_OTHERWISE and (bits_per_row >= 2 or 4 * entries <= 3 * node.owners_entries)


@step
def _entry_at(words: View, node: Record, bit: int) -> int:
    """The entry that has this bit of a row: the tail comes first, commonest first."""
    return words[node.end - 1 - bit]


@step
def _covers_to_rows(words: View, node: Record, span: int, block: View, rows: View, weights: View) -> None:
    """Write each row of the node's cover as `span` words."""
    entries, first_row = node.end - node.first, 0
    for word in range(node.width):
        members = words[node.cover + word]
        if not members:
            continue
        for part in range(span):
            for bit in range(min(64, entries - 64 * part)):
                block[bit] = cover_of(words, node, _entry_at(words, node, 64 * part + bit))[word]
            for bit in range(entries - 64 * part, 64):
                block[bit] = 0
            transpose(block)
            row, left, weight = first_row, members, 1 << words[node.shifts + word]
            while left:
                rows[row * span + part], weights[row] = block[lowest_bit(left)], weight
                row, left = row + 1, without_lowest_bit(left)
        first_row += popcount(members)


@step
def _key_hash(row: View, key_bits: int) -> int:
    digest = 0
    for part in range(words_for(key_bits)):
        digest = scramble(digest ^ (row[part] & low_bits(key_bits - 64 * part)))
    return digest


@step
def _same_key(first: View, second: View, key_bits: int) -> bool:
    differences = 0
    for part in range(words_for(key_bits)):
        differences |= (first[part] ^ second[part]) & low_bits(key_bits - 64 * part)
    return not differences


@step
def _merge_rows(rows: View, weights: View, n_rows: int, span: int, key_bits: int, table: View, slots: int) -> int:
    """Merge rows whose first `key_bits` bits agree, keeping the other bits that they share. Return the rows left."""
    kept = 0
    for slot in range(slots):
        table[slot] = -1
    for number in range(n_rows):
        row = view(rows, number * span)
        slot = _key_hash(row, key_bits) & (slots - 1)
        while table[slot] >= 0:
            if _same_key(row, view(rows, table[slot] * span), key_bits):
                break
            slot = (slot + 1) & (slots - 1)
        equal = table[slot]
        if equal >= 0:
            weights[equal] += weights[number]
            for part in range(span):
                rows[equal * span + part] &= row[part]
        else:
            table[slot], weights[kept] = kept, weights[number]
            for part in range(span):
                rows[kept * span + part] = row[part]
            kept += 1
    return kept


@step
def _rows_to_covers(
    words: View, classes: View, node: Record, span: int, rows: View, weights: View, n_rows: int, blocks: View
) -> None:
    entries, bits_wide = node.end - node.first, 64 * node.width
    for at in range(span * bits_wide):
        blocks[at] = 0
    for row in range(n_rows):
        weight = int(weights[row])
        while weight:
            position, bits, weight = next_bits(classes, weight)
            for row_bit in range(position, position + bits):
                for part in range(span):
                    blocks[part * bits_wide + row_bit] = rows[row * span + part]
    for part in range(span):
        for word in range(node.width):
            block = view(blocks, part * bits_wide + 64 * word)
            transpose(block)
            for bit in range(min(64, entries - 64 * part)):
                cover_of(words, node, _entry_at(words, node, 64 * part + bit))[word] = block[bit]


@step
def compact(stacks: Stacks, classes: View, node: Record, counts_excluded: bool) -> int:
    """Give the node covers of its own.

    A closed search only asks whether an excluded item is in all of some baskets, so it can merge rows that differ
    in those items. A maximal search needs their counts, and cannot."""
    words = stacks.words
    entries, n_rows = node.end - node.first, _rows_in_cover(words, node)
    span, widest, slots = words_for(entries), whole_vectors((n_rows >> 6) + 32), 64
    while slots < 2 * n_rows:
        slots *= 2
    blocks_at = node.words_top + covers_length(node.columns, widest)
    rows_at = blocks_at + 64 * span * widest
    status = room_for(stacks, rows_at + span * n_rows + SLACK, node.ints_top + n_rows + slots + SLACK)
    if status != READY:
        return status
    blocks, rows = view(words, blocks_at), view(words, rows_at)
    weights, table = view(stacks.ints, node.ints_top), view(stacks.ints, node.ints_top + n_rows)
    _covers_to_rows(words, node, span, blocks, rows, weights)
    key_bits = entries if counts_excluded else node.end - node.tail
    n_rows = _merge_rows(rows, weights, n_rows, span, key_bits, table, slots)
    start_covers(words, classes, node, plan_bits(classes, weights, n_rows))
    _rows_to_covers(words, classes, node, span, rows, weights, n_rows, blocks)
    return READY
