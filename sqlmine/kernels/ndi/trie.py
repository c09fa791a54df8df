"""The trie of the itemsets that may still have non-derivable supersets, which dfNDI's threads share.

Items keep one order throughout, and the trie names them by *rank*, 0 for the last in that order. A node's children lie
side by side, in ascending rank. Node g is the empty itemset of group g; Python enters those and the single items.
"""

import numpy as np

from sqlmine.kernels.support.bits import low_bits
from sqlmine.kernels.support.compiling import Record, record_type, step
from sqlmine.kernels.support.machine import popcount

MISSING = -1
# `low_ranks` has bit r set if there is a child of rank r, which finds the 64 most used ranks without a search.
TRIE_NODE = record_type(low_ranks=np.int64, count=np.int32, rank=np.int32, first=np.int32, children=np.int32)


@step
def node_at(nodes: Record, number: int) -> Record:
    return nodes[np.uint64(number)]  # unsigned, which spares the test for a negative index


@step
def child_of(nodes: Record, parent: int, rank: int) -> int:
    """Return the node for the parent's itemset plus the item, or MISSING."""
    node = node_at(nodes, parent)
    if rank < 64:
        return node.first + popcount(node.low_ranks & low_bits(rank)) if node.low_ranks >> rank & 1 else MISSING
    low, high = node.first + popcount(node.low_ranks), node.first + min(node.children, rank + 1)
    if low < high and node_at(nodes, high - 1).rank == rank:
        return high - 1
    while low < high:
        middle = (low + high) >> 1
        found = node_at(nodes, middle).rank
        if found == rank:
            return middle
        low, high = (middle + 1, high) if found < rank else (low, middle)
    return MISSING
