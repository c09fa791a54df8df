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
