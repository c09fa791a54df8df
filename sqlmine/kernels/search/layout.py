"""The memory of a depth-first search. docs/algorithms.md explains the search itself.

A node of the search tree is an itemset, its *head*, with the items that may still join it, its *tail*. Closed and
maximal searches also track the *excluded* items: those that other branches add, and that could show this branch's
itemsets to be not closed or not maximal. Tail and excluded items are *entries*, `count << 32 | slot`, where count is
that of the head plus the item, and the slot is the item's number in the node's conditional database.

The nodes on the path from the root keep their data on two stacks, `words` and `ints`. A frame holds positions in them,
never addresses, so Python can move a stack to grow it, and the search can pause at any node.
"""

from typing import Annotated, NamedTuple

import numba
import numpy as np

from sqlmine.kernels.support.compiling import Ints, Longs, Record, records

SLOT = 0xFFFFFFFF  # the low half of an entry
SLACK = 32  # spare elements after anything that is read or written a vector at a time

# A frame's `width` is the number of words in each cover, 1 or a multiple of 8, or else one of these.
LISTS = 0  # the conditional database is rows and tidlists
NO_DATA = -1  # the children need no counting, so there is none
GROUPS = -2  # frame 0, whose children are the roots of the task's groups

# What visiting a node comes to. Those from PAUSED on go back to Python, and the node is then visited again.
PRUNED, READY, PAUSED, FINISHED, OUTPUT_FULL, NEEDS_WORDS, NEEDS_INTS, NEEDS_SCRATCH, TOO_MANY = range(9)
WAITING, NEEDS_PLAN, TRIE_FULL = range(9, 12)


def _record(*fields: str) -> np.dtype:
    return np.dtype([(field, np.int64) for field in fields], align=True)


FRAME = _record(
    "count",
    "size",  # the head is `size` ascending labels at ints[head]
    "head",
    "perfect",  # Space.perfect[:perfect] are the labels that all of the node's baskets have, besides the head
    "first",  # words[first:tail] are the excluded entries, words[tail:end] the tail, rarest first
    "tail",
    "end",
    "cursor",  # the children still to visit are the entries from `cursor` down to `stop`, `step` apart
    "stop",
    "step",
    "codes",  # ints[codes + slot] is the slot's position in the group's vocabulary
    "slots",
    "width",
    "covers",  # words[covers + slot * width] starts a bitmap of the rows that hold the slot's item
    "cover",  # words[cover] starts a bitmap of the rows that hold the head
    "shifts",  # a row in word w of a bitmap stands for 2 ** words[shifts + w] baskets
    "owns_data",  # the conditional database was made for this node, not inherited
    "packed_entries",  # how many entries the node that made it had
    "wants_compaction",
    "row_starts",  # for LISTS, five arrays in `ints`; at the root this is -1, and they are those of SIS
    "row_items",
    "row_weights",
    "tid_starts",
    "tids",
    "words_top",  # where the stacks are free
    "ints_top",
    "subsets",  # dfNDI: ints[subsets] lists the trie nodes of the head's subsets, in the order of the plan
    "negated",  # dfNDI: the row of the plan for the head items that `cover` takes as absent
    "covered",  # dfNDI: the number of baskets in `cover`
)

GROUP = _record(
    "min_count",
    "count",  # baskets that hold the required items; 0 if the group has no results
    "first_row",  # its rows in SIS
    "end_row",
    "first_code",  # its vocabulary: excluded items, anchors, other tail items, perfect items, required items
    "excluded",  # these five say where each of those parts ends
    "anchors",
    "live",
    "perfect",
    "required",
    "is_dense",  # the root goes straight to bitmaps
)

JOB = _record(
    "min_size",
    "max_size",
    "max_rows",
    "top",
    "tracks_excluded",
    "longest",  # no itemset is longer
    "last_group",  # the task: groups up to this one, their root's children from `highest` down to `lowest`,
    "highest",
    "lowest",
    "step",
    "part",  # and one of `parts` shares of each such child's children
    "parts",
    "reports_root",
    "group",  # where the search stands
    "first_code",
    "root_cursor",
    "min_count",
    "depth",
    "muted",  # another task reports the node being visited
    "fuel",  # roughly nanoseconds until the next pause
    "subset_level",  # frequent: above 0 while a node's perfect items are being spelled out
    "heap_size",  # top: Space.heap holds the keys of the best rows so far
    "tie_size",  # top: at exactly min_count, no longer itemset can be among them
    "branch",  # dfNDI: the root's child being searched, as a position in the vocabulary
    "gathered",  # rows in the scratch arrays
    "rows",  # the output so far
    "values",
    "row_room",  # lengths of the arrays
    "value_room",
    "words_room",
    "ints_room",
    "scratch_room",
    "wanted",  # the length that a NEEDS_ status asks for
    "nodes",  # tallies
    "compactions",
)


class Space(NamedTuple):
    """All that one thread's search reads and writes. Inside kernels, the integer arrays are views."""

    job: Annotated[Record, numba.from_dtype(JOB)]
    frames: Annotated[Record, records(FRAME)]
    words: Longs
    ints: Ints
    # SIS, shared by the threads and only read
    groups: Annotated[Record, records(GROUP)]
    labels: Ints  # by vocabulary position: what the output calls the item. Labels sort as the items do
    item_counts: Ints
    row_starts: Ints
    row_items: Ints
    row_weights: Ints
    tid_starts: Ints
    tids: Ints
    # scratch, by slot
    counts: Ints  # 0 between steps
    new_slots: Ints  # 0 between steps
    keys: Longs
    perfect: Ints
    classes: Longs  # where each weight class continues, while rows are laid out as bits
    heap: Longs
    # scratch: the rows of one projection, and a weight for each of their items
    gathered_starts: Ints
    gathered_items: Ints
    gathered_weights: Ints
    item_weights: Ints
    # output: an Arrow list array, counts, and how many rows each group gave
    out_offsets: Longs
    out_items: Ints
    out_counts: Ints
    group_rows: Longs
