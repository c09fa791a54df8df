"""Sort keys for itemsets."""

from sqlmine.kernels.support.compiling import IntsIn, Longs, LongsIn, kernel


@kernel
def pack_items(
    offsets: LongsIn, items: IntsIn, rows: LongsIn, position: int, count: int, width: int, base: int, keys: Longs
) -> None:
    """Pack `count` items of each row's list, from `position` on, as their `width`-bit distances above `base`.

    Past the end of a list the digits are 0, so keys compare as the lists do."""
    for number in range(len(rows)):
        start, end, key = offsets[rows[number]] + position, offsets[rows[number] + 1], 0
        for at in range(start, start + count):
            key = key << width | (items[at] - base if at < end else 0)
        keys[number] = key


@kernel
def refine_ranks(keys: LongsIn, order: LongsIn, bits: int, rows: LongsIn, ranks: Longs, still_tied: Longs) -> int:
    """A row's key is its rank over `bits` more bits, and `order` sorts the keys. Raise each rank by the number of rows
    that shared it and have a lower key. List the rows that share a key, and say how many."""
    rank_start = key_start = tied = 0
    for at in range(len(order)):
        key, row = keys[order[at]], rows[order[at]]
        if key != keys[order[key_start]]:
            key_start = at
            rank_start = at if key >> bits != keys[order[rank_start]] >> bits else rank_start
        ranks[row] += key_start - rank_start
        still_tied[tied] = row
        tied += key_start < at or (at + 1 < len(order) and keys[order[at + 1]] == key)
    return tied
