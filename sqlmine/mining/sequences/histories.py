"""Put customers' rows in order, and prepare them for one search."""

from itertools import pairwise

import numpy as np

from sqlmine.kernels.sequences.histories import (
    Events,
    find_bounds,
    find_marks_ahead,
    find_roots,
    sort_histories,
)
from sqlmine.kernels.sequences.layout import ROOT, SLACK, Histories, Tallies
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.sequences.request import SequenceRequest

TIME = "time"  # the carried column
BYTES_PER_ROW = 80  # the peak, from baskets through events and histories to a search's stacks
_ROWS_PER_TASK = 1 << 18


def new_tallies(codes: int) -> Tallies:
    return Tallies(np.zeros(codes, np.int64), np.full(codes, -1, np.int32), *np.zeros((2, codes + 1), np.int64))


def sorted_events(baskets: Baskets, control: Control) -> Events:
    """Order each customer's rows by time and item."""
    offsets, items, times = baskets.offsets, baskets.items, baskets.by_row[TIME]
    events = Events(np.array(offsets), control.allocate(len(items), np.int32), control.allocate(len(items), np.int64))

    def sort(customers: tuple[int, int]) -> None:
        own = offsets[customers[0] : customers[1] + 1]
        sort_histories(own, items, times, events, control.allocate(2 * np.diff(own).max() + SLACK, np.int64))

    starts = np.unique(np.searchsorted(offsets, np.arange(0, len(items), _ROWS_PER_TASK), "right") - 1)
    control.each(sort, list(pairwise([*starts.tolist(), len(offsets) - 1])))
    return events


def histories_for(events: Events, groups: Array, marks: Array, request: SequenceRequest, control: Control) -> Histories:
    """Keep what the request can use. Rules keep customers who lack the required items: antecedents count them."""
    rows, n_items = len(events.items), len(marks)
    tallies = new_tallies(n_items)
    kept = Events(np.zeros_like(events.offsets), control.allocate(rows, np.int32), control.allocate(rows, np.int64))
    most_roots = min(rows // int(request.min_counts.min(initial=rows + 1)), n_items * len(request.min_counts))
    roots, occurrences = control.allocate(most_roots, ROOT), control.allocate(rows, np.int64)
    required = 0 if request.is_for_rules else request.required
    roots = roots[: find_roots(events, groups, request.min_counts, marks, required, tallies, kept, roots, occurrences)]
    control.check()

    positions, nothing = int(kept.offsets[-1]), np.empty(0, np.int64)
    bounds, marks_ahead = control.allocate(positions, np.int64), nothing
    find_bounds(kept, request.deadlines(kept.times[:positions]) if request.deadlines else nothing, bounds)
    if request.containing or request.in_last is not None:
        marks_ahead = control.allocate(positions, np.int64)
        find_marks_ahead(kept, marks, marks_ahead)
    return Histories(kept.items[:positions], bounds, marks_ahead, kept.offsets, roots, occurrences)
