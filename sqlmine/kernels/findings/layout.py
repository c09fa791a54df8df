"""The memory of one thread's search for the candidates of one size.

An itemset is searched for under its *anchor*, its rarest item that is not required. The *projection* is the rows that
hold the anchor and the required items, numbered afresh, as are their strata. The commoner items that may join the
anchor have a *slot* there. A node of the search has a *head*, which at depth d is the required
items, the anchor and d slots, and a *tail*, the lower slots that may still join it.
"""

from typing import Annotated, NamedTuple

import numba
import numpy as np

from sqlmine.kernels.support.compiling import Doubles, Ints, Longs, Record, record_type, records

JOB = record_type(
    size=np.int64,  # of the candidates
    required=np.int64,  # how many items every candidate must have
    has_customers=np.int64,
    next_anchor=np.int64,  # the task, as positions in `Goal.anchors`
    end_anchor=np.int64,
    fuel=np.int64,  # roughly nanoseconds until the next pause
    anchor=np.int64,  # where the search stands
    depth=np.int64,  # -1 between anchors
    first_code=np.int64,  # these three are those of the anchor's group
    min_count=np.int64,
    floor=np.float64,
    rows=np.int64,  # the projection's dimensions
    strata=np.int64,
    slots=np.int64,
    width=np.int64,  # words in a cover
    visit=np.int64,  # counts the times that customers were counted
    found=np.int64,  # candidates in the output
    enough=np.int64,  # with this many, the search pauses
    words_room=np.int64,  # the lengths of the projection's covers and rates, or those that it lacks
    rates_room=np.int64,
    nodes=np.int64,
)

FRAME = record_type(
    slot=np.int64,  # the head's newest
    tally=np.int64,
    tail=np.int64,  # the length of the tail
    cursor=np.int64,  # the position in the tail of the next child
)

Job = Annotated[Record, numba.from_dtype(JOB)]


class Items(NamedTuple):
    """What is known of each code from all of its group's baskets.

    An item's *rate* in a stratum is the share of baskets that hold it or, for contrasts, the share of targets among
    those. Its *information* there is -ln(rate). No itemset with this item and another has a surprise above the sum
    of that information over the itemset's target baskets."""

    groups: Ints
    counts: Longs
    families: Ints  # two items of one family never meet in a finding; -1 for none
    starts: Longs  # the three arrays below are profiles: code c has entries `starts[c]` to `starts[c + 1]`
    strata: Ints
    rates: Doubles
    information: Doubles
    most_information: Doubles  # by code: in any stratum
    total_information: Doubles  # by code: in all of its target baskets


class Goal(NamedTuple):
    """What the threads look for together."""

    anchors: Ints
    may_grow: Ints  # by code: set to 1 if the anchor may also have larger findings
    first_codes: Longs  # by group
    min_counts: Longs  # by group
    floors: Doubles  # by group: the surprise that a candidate must be able to reach. It rises during the search


class Projection(NamedTuple):
    origins: Ints  # by row: its number in the index
    codes: Ints  # by slot
    covers: Longs  # one for each slot, then those of the heads: see covers.py
    rates: Doubles  # by slot, then stratum
    information: Doubles  # by slot, then stratum


class Scratch(NamedTuple):
    """For making a projection."""

    tallies: Longs  # by code: with the anchor. 0 between anchors
    partners: Ints  # the codes whose tally may be above 0
    bits_of: Longs  # by code: a word of its cover, if it has a slot
    stratum_of: Ints  # by stratum of the index: the projection's plus 1. 0 between anchors


class Path(NamedTuple):
    frames: Annotated[Record, records(FRAME)]  # by depth
    tails: Ints  # the tail at depth d starts at (d + 1) * slots, after a list of all slots
    last_visits: Longs  # by customer: the last `Job.visit` that counted them


class Candidates(NamedTuple):
    """The output: itemsets that no bound could rule out."""

    codes: Ints  # `Job.size` for each
    tallies: Longs
    customers: Ints
    bounds: Doubles  # the surprise is no higher
