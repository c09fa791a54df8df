"""Find itemsets in a family by hashing, and link each to its immediate subsets.

Itemset s of a family is `items[offsets[s] : offsets[s + 1]]`, ascending, in group `groups[s]`. `links` runs parallel to
`items`: beside each item is the number of the itemset without it. An itemset's hash is a sum over its items, so a
subset's is one subtraction away. A table entry is the hash's high half over the itemset's number plus 1.
"""

from typing import NamedTuple

from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import View, prefetch, scramble, view, views

ABSENT = -1
_AHEAD = 8


class Family(NamedTuple):
    offsets: Longs
    items: Ints
    groups: Ints
    counts: Ints
    links: Ints
    table: Longs
    mask: int  # the table's length, a power of two, less 1


@step
def item_hash(item: int) -> int:
    return scramble(item + 1)


@step
def itemset_hash(group: int, items: View, size: int) -> int:
    digest, at = scramble(-1 - group), 0
    while at < size:
        digest, at = digest + item_hash(int(items[at])), at + 1
    return digest


@step
def find(family: Family, digest: int, group: int, items: View, size: int, skipped: int) -> int:
    """Return the number of the itemset `items[:size]` without position `skipped`, or all of it if that is `size`."""
    slot, length = digest & family.mask, size - (skipped < size)
    while family.table[slot]:
        if (family.table[slot] ^ digest) >> 32 == 0:
            found = (family.table[slot] & 0xFFFFFFFF) - 1
            start, at = family.offsets[found], 0
            if family.offsets[found + 1] - start == length and family.groups[found] == group:
                while at < length and family.items[start + at] == items[at + (at >= skipped)]:
                    at += 1
                if at == length:
                    return found
        slot = (slot + 1) & family.mask
    return ABSENT


@step
def _hash_of(family: Family, itemset: int) -> int:
    start = family.offsets[itemset]
    return itemset_hash(int(family.groups[itemset]), view(family.items, start), family.offsets[itemset + 1] - start)


@kernel
def enter_itemsets(given: Family, first: int, end: int, hashes: Longs) -> int:
    """Enter these itemsets in the table, and say how many were there already. `hashes` is scratch, one for each."""
    family, repeats = views(given), 0
    for itemset in range(first, end):
        hashes[itemset - first] = _hash_of(family, itemset)
    for at in range(end - first):
        prefetch(family.table, hashes[min(at + 2 * _AHEAD, end - first - 1)] & family.mask)
        start, size = family.offsets[first + at], family.offsets[first + at + 1] - family.offsets[first + at]
        repeats += (
            find(family, hashes[at], int(family.groups[first + at]), view(family.items, start), size, size) != ABSENT
        )
        slot = hashes[at] & family.mask
        while family.table[slot]:
            slot = (slot + 1) & family.mask
        family.table[slot] = (hashes[at] >> 32 << 32) | (first + at + 1)
    return repeats


@kernel
def link_subsets(given: Family, first: int, end: int) -> None:
    family = views(given)
    for itemset in range(first, end):
        if itemset + 2 < end:
            digest = _hash_of(family, itemset + 2)
            for at in range(family.offsets[itemset + 2], family.offsets[itemset + 3]):
                prefetch(family.table, (digest - item_hash(int(family.items[at]))) & family.mask)
        start, digest, group = family.offsets[itemset], _hash_of(family, itemset), int(family.groups[itemset])
        items, size = view(family.items, start), family.offsets[itemset + 1] - start
        for at in range(size):
            family.links[start + at] = find(family, digest - item_hash(int(items[at])), group, items, size, at)


@kernel
def find_itemsets(given: Family, offsets: LongsIn, items: IntsIn, groups: IntsIn, found: Ints) -> None:
    family = views(given)
    for query in range(len(found)):
        later = min(query + 2 * _AHEAD, len(found) - 1)
        digest = itemset_hash(int(groups[later]), view(items, offsets[later]), offsets[later + 1] - offsets[later])
        prefetch(family.table, digest & family.mask)
        wanted, size, group = view(items, offsets[query]), offsets[query + 1] - offsets[query], int(groups[query])
        found[query] = find(family, itemset_hash(group, wanted, size), group, wanted, size, size)


@kernel
def measure_itemsets(given: Family, numbers: IntsIn, offsets: Longs, counts: Ints) -> None:
    """Write these itemsets' counts, and the offsets of a list array that would hold them."""
    family, offsets[0] = views(given), 0
    for at in range(len(numbers)):
        offsets[at + 1] = offsets[at] + family.offsets[numbers[at] + 1] - family.offsets[numbers[at]]
        counts[at] = family.counts[numbers[at]]


@kernel
def copy_itemsets(given: Family, numbers: IntsIn, items: Ints) -> None:
    family, target, filled = views(given), view(items, 0), 0
    for number in numbers:
        at, end = family.offsets[number], family.offsets[number + 1]
        while at < end:
            target[filled], filled, at = family.items[at], filled + 1, at + 1
