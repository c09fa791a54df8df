"""Strike the itemsets that look closed or maximal only because the search that found them lacked the rarer items."""

from sqlmine.kernels.data.family import ABSENT, Members, find, item_hash, itemset_hash
from sqlmine.kernels.support.compiling import Ints, IntsIn, LongsIn, kernel, step
from sqlmine.kernels.support.machine import View, view, views


@step
def _remove_rarest(items: View, size: int, ranks: View) -> int:
    """Close the gap, and return the item."""
    rarest = 0
    for at in range(1, size):
        rarest = at if ranks[items[at]] < ranks[items[rarest]] else rarest
    removed = int(items[rarest])
    for at in range(rarest, size - 1):
        items[at] = items[at + 1]
    return removed


@kernel
def strike_suffixes(
    given: Members,
    offsets: LongsIn,
    items: IntsIn,
    groups: IntsIn,
    counts: IntsIn,
    ranks: IntsIn,
    needs_equal_count: bool,
    scratch: Ints,
    is_struck: Ints,
) -> None:
    """Take the rarest items off each given itemset, one by one, and strike the members of the family that this leaves.

    `scratch` has room for the longest itemset."""
    family, suffix = views(given), view(scratch, 0)
    for itemset in range(len(groups)):
        size, group = offsets[itemset + 1] - offsets[itemset], int(groups[itemset])
        for at in range(size):
            suffix[at] = items[offsets[itemset] + at]
        digest = itemset_hash(group, suffix, size)
        while size > 1:
            digest -= item_hash(_remove_rarest(suffix, size, view(ranks, 0)))
            size -= 1
            found = find(family, digest, group, suffix, size, size)
            if found != ABSENT and (not needs_equal_count or family.counts[found] == counts[itemset]):
                is_struck[found] = 1
