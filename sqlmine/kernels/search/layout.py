"""The memory of a depth-first search. docs/algorithms.md explains the search itself, with a picture.

A node of the search tree is an itemset, its *head*, with the items that may still join it, its *tail*. Closed and
maximal searches also track the *excluded* items: those that other branches add, and that could show this branch's
itemsets to be not closed or not maximal. A tail or excluded item is an *entry*: one word that holds the count of the
head plus the item, and the item's *column*, its number in the node's conditional database.

The nodes on the path from the root keep their data on two stacks, `words` and `ints`. A node holds positions in them,
never addresses, so Python can move a stack to grow it, and the search can pause at any node.
"""

from typing import Annotated, NamedTuple

import numba

from sqlmine.kernels.support.compiling import Ints, Longs, Record, record_type, records

SLACK = 32  # spare elements after anything that is read or written a vector at a time

# A node's `width` is the number of words in each cover, 1 or a multiple of 8, or else one of these.
LISTS = 0  # the conditional database is rows and tidlists
NO_DATA = -1  # the children need no counting, so there is none
GROUPS = -2  # node 0, whose children are the roots of the task's groups

# What visiting a node comes to. Those from PAUSED on go back to Python, and the node is then visited again.
PRUNED, READY, PAUSED, FINISHED, OUTPUT_FULL, NEEDS_WORDS, NEEDS_INTS, NEEDS_SCRATCH, TOO_MANY = range(9)
WAITING, NEEDS_PLAN, TRIE_FULL = range(9, 12)


NODE = record_type(
    "count",
    "size",  # the head is `size` ascending labels at ints[head]
    "head",
    "perfect",  # Workspace.perfect[:perfect] are the labels that all of the node's baskets have, besides the head
    "first",  # words[first:tail] are the excluded entries, words[tail:end] the tail, rarest first
    "tail",
    "end",
    "cursor",  # the children still to visit are the entries from `cursor` down to `stop`, `step` apart
    "stop",
    "step",
    "codes",  # ints[codes + column] is the column's position in the group's vocabulary
    "columns",
    "width",
    "covers",  # words[covers + column * width] starts a bitmap of the rows that hold the column's item
    "cover",  # words[cover] starts a bitmap of the rows that hold the head
    "shifts",  # a row in word w of a bitmap stands for 2 ** words[shifts + w] baskets
    "owns_data",  # the conditional database was made for this node, not inherited
    "owners_entries",  # how many entries the node that made it had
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

GROUP = record_type(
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

# Which itemsets are wanted.
GOAL = record_type(
    "min_count",  # that of the group being searched; `top` raises it
    "tie_size",  # at exactly min_count, no longer itemset is wanted
    "min_size",
    "max_size",
    "max_rows",
    "top",
    "tracks_excluded",
    "ignores_rarer",  # a child of the root does not exclude the root's earlier children: Python judges that later
    "longest",  # no itemset is longer
)

# One task: the groups up to `last_group`, their root's children from `highest` down to `lowest`, `step` apart, and
# one of `parts` shares of each such child's children.
TASK = record_type("last_group", "highest", "lowest", "step", "part", "parts", "reports_root")

# Where the search stands.
POSITION = record_type(
    "group",
    "first_code",
    "root_cursor",  # the root's cursor before a task limited it
    "depth",
    "nanoseconds_left",  # a rough estimate, until the next pause
    "subset_level",  # frequent: above 0 while a node's perfect items are being spelled out
    "shortest_subsets",  # frequent: how many of those have had the least size that is wanted
    "branch",  # dfNDI: the root's child being searched, as a position in the vocabulary
    "needed_branch",  # dfNDI: the branch of the head's second item
    "nodes",  # tallies
    "compactions",
)

# Arrays that Python replaces when a kernel asks. `asked` is the length that the NEEDS_ or OUTPUT_FULL status asks for.
STACK_SIZES = record_type("words", "ints", "asked")
GATHERED_SIZES = record_type("rows", "room", "asked")
OUTPUT_SIZES = record_type("rows", "values", "row_room", "value_room", "asked", "heap", "group", "is_another_tasks")


class Rows(NamedTuple):
    """Row r is `items[starts[r] : starts[r + 1]]`, and stands for `weights[r]` baskets."""

    starts: Ints
    items: Ints
    weights: Ints


class Database(NamedTuple):
    """SIS, which the threads share and only read."""

    groups: Annotated[Record, records(GROUP)]
    labels: Ints  # by vocabulary position: what the output calls the item. Labels sort as the items do
    item_counts: Ints
    rows: Rows
    tid_starts: Ints
    tids: Ints


class Stacks(NamedTuple):
    words: Longs
    ints: Ints
    sizes: Annotated[Record, numba.from_dtype(STACK_SIZES)]


class Gathered(NamedTuple):
    """The rows of one projection, until they are stored."""

    rows: Rows
    item_weights: Ints  # beside each item: the weight of its row
    sizes: Annotated[Record, numba.from_dtype(GATHERED_SIZES)]


class Scratch(NamedTuple):
    """Each holds nothing from one step to the next. All but the last have room for every column."""

    entries: Longs  # a child's frequent entries, before they are sorted
    counts: Ints  # by column; 0 between steps
    seen: Ints  # the columns whose count is not 0
    new_columns: Ints  # by column: its number in the database being made, plus 1; 0 between steps
    old_columns: Ints  # the reverse
    classes: Longs  # where each weight class continues, while rows are laid out as bits


class Output(NamedTuple):
    """An Arrow list array with its counts."""

    offsets: Longs
    items: Ints
    counts: Ints
    group_rows: Longs  # how many rows each group gave
    heap: Longs  # with `top`: the keys of the best rows so far
    sizes: Annotated[Record, numba.from_dtype(OUTPUT_SIZES)]


class Workspace(NamedTuple):
    """All that one thread's search reads and writes. Inside kernels, the arrays of numbers are views."""

    goal: Annotated[Record, numba.from_dtype(GOAL)]
    task: Annotated[Record, numba.from_dtype(TASK)]
    position: Annotated[Record, numba.from_dtype(POSITION)]
    path: Annotated[Record, records(NODE)]  # by depth
    perfect: Ints  # a stack of labels, of which each node has the first few
    picks: Ints  # frequent: by level, the next perfect item to try in a subset
    sis: Database
    stacks: Stacks
    gathered: Gathered
    scratch: Scratch
    output: Output
