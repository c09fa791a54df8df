"""The memory of the search for sequences. docs/sequences.md explains the search itself.

The customers' histories lie end to end, each in order of time and then of item, and a *position* is an index into
them. A node of the search tree is a sequence. An *occurrence* of it is a position at which a match of it ends. Its
children are its frequent *extensions*: one more item, either as a new step or joined to its last step.

The nodes on the path from the root keep their data on three stacks, `extensions`, `words` and `cells`. A frame holds
indices into them, never addresses, so Python can move a stack to grow it, and the search can pause at any node.
"""

from typing import Annotated, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from sqlmine.kernels.support.compiling import Ints, Longs, Record, record_type, records, step

SLACK = 32  # spare elements after anything that is read or written a vector at a time

# Bits of an item's marks: it may be in a step that is not the last, or in the last. Each required item has a bit too.
MAY_PRECEDE, MAY_FOLLOW, FIRST_REQUIRED = 1, 2, 4

# What a node does next. It is scanned and then delivered or packed, or else narrowed from its parent's bitmaps.
BRANCH, SCAN, DELIVER, PACK, NARROW, SURVEY = range(6)

# What a piece of work comes to. All but READY go back to Python, and the piece is then begun again.
READY, PAUSED, FINISHED, OUTPUT_FULL, NEEDS_ROOM = range(5)


EXTENSION = record_type(
    "item",
    "joins",  # 1 if the item joins the last step, 0 if it is a new step
    "count",  # the customers who have the extended sequence
    "first",  # if the parent was scanned: words[first:end] are the occurrences, ascending, as customer << 32 | position
    "end",
    "column",  # if the parent has bitmaps: the item's number in them
)

# The sequences of one item. `first` and `end` are in Histories.occurrences.
ROOT = record_type("group", "item", "count", "first", "end")

FRAME = record_type(
    "stage",
    "count",
    "size",  # the sequence is Path.items[:size]
    "steps",
    "last_size",  # the items in its last step
    "last_marks",  # the marks that all of those have
    "lacking",  # the marks of the required items that it does not have
    "antecedent_count",  # the count of the sequence without its last step
    "place",  # its index in `extensions`, or for a root in Histories.roots
    "first",  # extensions[first:end] are its children, in the order in which their sequences sort
    "end",
    "cursor",  # the children from `cursor` to `stop` are still to be surveyed, or visited
    "stop",
    "has_bitmaps",  # if so, it has the fields below, which bitmaps.py describes
    "length",
    "columns",
    "lasts",
    "ends",
    "later",
    "members",
    "places",
    "followers",
    "extensions_top",  # where the stacks are free
    "words_top",
    "cells_top",
)

JOB = record_type(
    "min_size",
    "max_size",
    "min_steps",
    "max_last_size",
    "required",  # the marks of all required items
    "has_gap",
    "looks_ahead",  # Histories.marks_ahead is filled
    "n_items",
    "most_cells",  # in one node's bitmaps
    "part",  # the task: frame 0 has its roots, and it takes one of `parts` shares of each root's children
    "parts",
    "depth",  # where the search stands
    "group",
    "min_count",
    "tie_size",  # at exactly min_count, no longer sequence is wanted
    "set_words",  # the words in a set of columns, for the bitmaps on the path
    "fuel",  # roughly nanoseconds until the next pause
    "rows",  # the output so far
    "steps",
    "values",
    "row_room",  # lengths of the arrays
    "value_room",
    "extensions_room",
    "words_room",
    "cells_room",
    "extensions_wanted",  # the lengths that NEEDS_ROOM asks for
    "words_wanted",
    "cells_wanted",
    "nodes",
)


class Histories(NamedTuple):
    """What the search reads, which its threads share. Items that are rare in their group are left out."""

    items: Ints  # by position
    bounds: Longs  # by position: where its step ends << 32 | where the steps within the gap from it end
    marks_ahead: Longs  # by position: the marks of the customer's items after it. Empty if no option needs them
    offsets: Longs  # by customer: where their history starts
    roots: Annotated[Record, records(ROOT)]  # by group, then by item
    occurrences: Longs  # of the roots


class Output(NamedTuple):
    """The buffers of an Arrow list of lists, and three numbers for each row."""

    row_offsets: Longs
    step_offsets: Longs
    items: Ints
    groups: Ints
    counts: Ints
    antecedent_counts: Ints


class Stacks(NamedTuple):
    frames: Annotated[Record, records(FRAME)]
    extensions: Annotated[Record, records(EXTENSION)]
    words: Longs
    cells: Annotated[NDArray[np.uint16], numba.uint16[::1]]


class Path(NamedTuple):
    """The sequence being visited."""

    labels: Ints  # by item: what the output calls it
    items: Ints  # as labels
    step_starts: Longs


class Limits(NamedTuple):
    marks: Longs  # by item
    min_counts: Longs  # by group. With `top`, Python tightens these two between calls
    tie_sizes: Longs


class Tallies(NamedTuple):
    """Scratch for scanning. An extension's *code* is its item, plus n_items if it joins the last step."""

    counts: Longs  # by code: customers << 32 | occurrences; 0 between scans
    last_customers: Ints  # by code: the customer counted last; -1 between scans
    cursors: Longs  # by code: where the next occurrence goes; 0 between deliveries
    codes: Longs  # those met in a scan


class Columns(NamedTuple):
    """The items that have bitmaps."""

    items: Longs  # by column, ascending
    numbers: Ints  # by item: its column plus 1; 0 between packings


@step
def room_for(job: Record, extensions: int, words: int, cells: int) -> bool:
    """Do the stacks reach that far? If not, Python is to grow them."""
    if extensions <= job.extensions_room and words <= job.words_room and cells <= job.cells_room:
        return True
    job.extensions_wanted, job.words_wanted, job.cells_wanted = extensions, words, cells
    return False


@step
def size_limit(job: Record, count: int) -> int:
    """Return the size of the longest sequence with this count that is wanted."""
    if count < job.min_count:
        return 0
    return job.tie_size if count == job.min_count else job.max_size
