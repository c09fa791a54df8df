"""The memory of the search for valuable itemsets. docs/values.md explains the search itself.

A node of the search tree is an itemset, its *head*, with a conditional database: a row for the baskets that hold the
head, and a column for each item that may still join it. The columns that every row has are *perfect* and come first.
Each of the others gives a child, whose own columns are among those before it. Values are whole numbers of a unit.

A database is *sparse*, with an entry for each item of each row, or *dense*: a matrix with a column for every item, 0
where a row lacks it, and a word of bits that says which the row has.

Threads share the databases of the roots, one for each group. Deeper nodes keep theirs on the thread's stack. Records
hold positions, never addresses, so Python can move an array to grow it, and the search can pause at any node.
"""

from typing import Annotated, NamedTuple

import numba
import numpy as np

from sqlmine.kernels.support.compiling import Ints, Longs, Record, record_type, records

# What a step comes to. All but READY go back to Python, which then calls the search again.
READY, PAUSED, FINISHED, OUTPUT_FULL, STACK_FULL = range(5)

RANKING_FUEL = 1000  # what one of the best rows costs, here and then in Python
SLACK = 32  # spare elements after anything that is read or written a vector at a time
MOST_DENSE_COLUMNS = 62  # with a bit to spare on either side


ROW = record_type(
    head_value=np.int64,  # what the head's items are worth in the row's baskets
    start=np.int64,  # its entries are the `length` from `start`, by ascending slot
    members=np.int64,  # if dense, a bit for each slot that it has
    before=np.int64,  # if dense, while the columns are bounded: the sum of its positive entries so far
    length=np.int32,
    count=np.int32,  # the baskets that were merged into it
)
OCCURRENCE = record_type(
    bound=np.int64,  # the most that the row adds to any itemset of the column's child, or below it; at least 0
    row=np.uint32,
    place=np.int32,  # of the column's entry in the row
)
COLUMN = record_type(
    value=np.int64,  # of the head and the item together, or for a perfect column, of the item alone
    bound=np.int64,  # the sum of its occurrences' bounds
    first=np.int64,  # its occurrences are those from `first` to `end`; a perfect column lists none
    end=np.int64,
    count=np.int32,  # the baskets that hold the head and the item
    label=np.int32,  # what to write for the item
)
NODE = record_type(
    value=np.int64,
    count=np.int64,
    size=np.int64,
    label=np.int64,  # of the item that it added to its parent's head
    first_column=np.int64,  # a column's *slot* is its distance from this one
    end_perfect=np.int64,
    end_column=np.int64,
    children=np.int64,  # they are its last columns
    turn=np.int64,  # the children still to visit are those whose turns are from here to `end_turn`
    end_turn=np.int64,
    child=np.int64,  # the column of the one whose turn it is
    is_dense=np.int64,
    first_row=np.int64,
    end_row=np.int64,
    end_entry=np.int64,  # where its entries end, and by then its occurrences too
)
TALLY = record_type(
    bound=np.int64,  # the most that an itemset with the new head and this item is worth
    count=np.int32,
    new_slot=np.int32,  # in the new node, counted from 1; 0 if the item is dropped
)
GOAL = record_type(
    min_size=np.int64,
    max_size=np.int64,
    top=np.int64,  # 0 for all rows
    is_longest_first=np.int64,  # children take turns from the last, which has the most columns, and not from the first
)
CURSOR = record_type(
    next_group=np.int64,  # the task: the groups from here to `end_group`,
    end_group=np.int64,
    first_turn=np.int64,  # and of each one's root, the children between these turns;
    end_turn=np.int64,  # the root's own itemsets go with turn 0
    group=np.int64,
    min_count=np.int64,  # the group's
    floor=np.int64,  # the group's, as last seen
    depth=np.int64,  # -1 between groups
    is_reporting=np.int64,  # the deepest node has itemsets left to report
    fuel=np.int64,  # about the nanoseconds until the next pause
    nodes=np.int64,
    most_rows=np.int64,  # that the stack has room for
    most_entries=np.int64,
    most_columns=np.int64,
    wanted_rows=np.int64,  # after STACK_FULL, the room that would do
    wanted_entries=np.int64,
    wanted_columns=np.int64,
)
CHOICE = record_type(
    offered=np.int64,  # the perfect items,
    positive=np.int64,  # and those of them that are worth more than 0
    picked=np.int64,
    next=np.int64,  # the first that may be picked next
    value=np.int64,  # of the head and the picked items
    size=np.int64,
    count=np.int64,
    is_new=np.int64,  # this itemset has yet to be considered for the output
)
FILL = record_type(
    rows=np.int64,
    ranked=np.int64,  # the rows in the heap
    most_rows=np.int64,  # that the output has room for
    most_items=np.int64,
)

Rows = Annotated[Record, records(ROW)]
Columns = Annotated[Record, records(COLUMN)]
Nodes = Annotated[Record, records(NODE)]
Tallies = Annotated[Record, records(TALLY)]
Slots = Annotated[Record, numba.uint32[::1]]  # unsigned, so that indexing by one needs no test for a negative
Goal = Annotated[Record, numba.from_dtype(GOAL)]


class Database(NamedTuple):
    """Conditional databases, end to end. An *entry* is one item in one row."""

    rows: Rows
    slots: Slots  # by entry
    values: Longs  # by entry
    occurrences: Annotated[Record, records(OCCURRENCE)]
    columns: Columns


class Roots(NamedTuple):
    nodes: Nodes  # by group
    database: Database
    head: Ints  # the labels of the items that every itemset must contain, ascending
    min_counts: Longs  # by group
    floors: Longs  # by group: the least value wanted. With `top`, any thread may raise it


class Scratch(NamedTuple):
    """What projecting a node needs while it runs."""

    tallies: Tallies  # by the parent's slot; all zero between nodes
    kept: Longs  # the parent's slots that the new node keeps
    row_table: Ints  # a hash table of the new rows
    largest: Longs  # the largest values so far in a row, ascending
    lanes: Longs  # two vectors on their way to `tallies`
    origins: Longs  # by new slot, if the new node is dense: the parent's slot


class Subsets(NamedTuple):
    """The choice among a node's perfect items."""

    choice: Annotated[Record, numba.from_dtype(CHOICE)]
    itemset: Ints  # the labels of the head and the picked items, ascending, then NO_LABEL
    values: Longs  # of the perfect items: the highest first, and among equals the lowest label
    labels: Longs
    sums: Longs  # of the values before each
    picks: Longs  # positions in `values`, ascending
    rival: Longs  # the labels of an itemset that ties with the last of the best


class Output(NamedTuple):
    """The rows found. One that has dropped out of the best gets a count of 0."""

    fill: Annotated[Record, numba.from_dtype(FILL)]
    offsets: Longs
    items: Ints
    values: Longs
    counts: Ints
    groups: Ints
    heap: Longs  # with `top`, the group's best rows, the last of them first


class Search(NamedTuple):
    """All that one thread works with."""

    goal: Goal
    cursor: Annotated[Record, numba.from_dtype(CURSOR)]
    roots: Roots
    path: Nodes  # from a copy of the root down
    stack: Database
    scratch: Scratch
    subsets: Subsets
    output: Output
