"""Find itemsets in a family by hashing, and link each to its immediate subsets.

Itemset s of a family is `items[offsets[s] : offsets[s + 1]]`, ascending, in group `groups[s]`. `links` runs parallel to
`items`: beside each item is the number of the itemset without it. An itemset's hash is a sum over its items, so a
subset's is one subtraction away. A table entry is the hash's high half over the itemset's number plus 1.
"""

from typing import NamedTuple

from sqlmine.kernels.support.bits import low_half
from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, kernel, step
from sqlmine.kernels.support.machine import View, prefetch, scramble, view, views

ABSENT = -1
_AHEAD = 16  # itemsets between asking for a table entry and reading it


class Members(NamedTuple):
    offsets: Longs
    items: Ints
    groups: Ints
    counts: Ints
    links: Ints  # ABSENT until linked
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
def size_of(family: Members, itemset: int) -> int:
    return family.offsets[itemset + 1] - family.offsets[itemset]


@step
def items_of(family: Members, itemset: int) -> View:
    return view(family.items, family.offsets[itemset])


@step
def hash_of(family: Members, itemset: int) -> int:
    return itemset_hash(int(family.groups[itemset]), items_of(family, itemset), size_of(family, itemset))


@step
def find(family: Members, digest: int, group: int, items: View, size: int, skipped: int) -> int:
    """Return the number of the itemset `items[:size]` without position `skipped`, or all of it if that is `size`."""
    slot, length = digest & family.mask, size - (skipped < size)
    while family.table[slot]:
        if (family.table[slot] ^ digest) >> 32 == 0:
            found = low_half(family.table[slot]) - 1
            own = items_of(family, found)
            if size_of(family, found) == length and family.groups[found] == group:
                at = 0
                while at < length and own[at] == items[at + (at >= skipped)]:
                    at += 1
                if at == length:
                    return found
        slot = (slot + 1) & family.mask
    return ABSENT


@step
def _enter_in_table(family: Members, digest: int, itemset: int) -> None:
    slot = digest & family.mask
    while family.table[slot]:
        slot = (slot + 1) & family.mask
    family.table[slot] = (digest >> 32 << 32) | (itemset + 1)


@step
def _append(family: Members, itemset: int, group: int, items: View, size: int) -> None:
    start, at = family.offsets[itemset], 0
    while at < size:
        family.items[start + at], family.links[start + at] = items[at], ABSENT
        at += 1
    family.offsets[itemset + 1], family.groups[itemset], family.counts[itemset] = start + size, group, 0


@kernel
def enter_itemsets(
    given: Members, known: int, offsets: LongsIn, items: IntsIn, groups: IntsIn, hashes: Longs, numbers: Ints
) -> int:
    """Write each itemset's number, entering the new ones after the `known`. Return how many are then known.

    `hashes` is scratch, one for each itemset."""
    family, last = views(given), len(numbers) - 1
    for at in range(len(numbers)):
        hashes[at] = itemset_hash(int(groups[at]), view(items, offsets[at]), offsets[at + 1] - offsets[at])
    for at in range(len(numbers)):
        prefetch(family.table, hashes[min(at + _AHEAD, last)] & family.mask)
        own, size = view(items, offsets[at]), offsets[at + 1] - offsets[at]
        numbers[at] = find(family, hashes[at], int(groups[at]), own, size, size)
        if numbers[at] == ABSENT:
            _append(family, known, int(groups[at]), own, size)
            _enter_in_table(family, hashes[at], known)
            numbers[at], known = known, known + 1
    return known


@kernel
def rehash(given: Members, known: int) -> None:
    """Enter the itemsets in a new, empty table."""
    family = views(given)
    for itemset in range(known):
        _enter_in_table(family, hash_of(family, itemset), itemset)


@step
def _ask_for_subsets(family: Members, itemset: int) -> int:
    """Prefetch the table entries of its immediate subsets, and return its hash."""
    digest, at, end = hash_of(family, itemset), family.offsets[itemset], family.offsets[itemset + 1]
    while at < end:
        prefetch(family.table, (digest - item_hash(int(family.items[at]))) & family.mask)
        at += 1
    return digest


@kernel
def link_subsets(given: Members, first: int, end: int) -> None:
    family = views(given)
    digest, following = hash_of(family, first), hash_of(family, min(first + 1, end - 1))
    for itemset in range(first, end):
        later = _ask_for_subsets(family, min(itemset + 2, end - 1))
        links, group = view(family.links, family.offsets[itemset]), int(family.groups[itemset])
        items, size = items_of(family, itemset), size_of(family, itemset)
        for at in range(size):
            links[at] = find(family, digest - item_hash(int(items[at])), group, items, size, at)
        digest, following = following, later


@kernel
def find_itemsets(given: Members, offsets: LongsIn, items: IntsIn, groups: IntsIn, found: Ints) -> None:
    family = views(given)
    for query in range(len(found)):
        later = min(query + _AHEAD, len(found) - 1)
        digest = itemset_hash(int(groups[later]), view(items, offsets[later]), offsets[later + 1] - offsets[later])
        prefetch(family.table, digest & family.mask)
        wanted, size, group = view(items, offsets[query]), offsets[query + 1] - offsets[query], int(groups[query])
        found[query] = find(family, itemset_hash(group, wanted, size), group, wanted, size, size)


@kernel
def measure_itemsets(given: Members, numbers: IntsIn, offsets: Longs, counts: Ints) -> None:
    """Write these itemsets' counts, and the offsets of a list array that would hold them."""
    family, offsets[0] = views(given), 0
    for at in range(len(numbers)):
        offsets[at + 1] = offsets[at] + size_of(family, int(numbers[at]))
        counts[at] = family.counts[numbers[at]]


@kernel
def copy_itemsets(given: Members, numbers: IntsIn, items: Ints) -> None:
    family, target, filled = views(given), view(items, 0), 0
    for number in numbers:
        at, end = family.offsets[number], family.offsets[number + 1]
        while at < end:
            target[filled], filled, at = family.items[at], filled + 1, at + 1
