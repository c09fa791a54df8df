"""What a search for sequences is to find."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.sequences.layout import FIRST_REQUIRED, MAY_FOLLOW, MAY_PRECEDE
from sqlmine.mining.runtime.arrays import Array, flags

UNLIMITED = 2**31 - 1
_MOST_REQUIRED = 60  # each takes a bit of a word

Deadlines = Callable[[Array], Array]  # from times to the latest times within the gap from them


@dataclass(frozen=True)
class SequenceRequest:
    """Items are codes, and -1 is an item that the data lacks. None allows every item."""

    min_counts: Array  # by group
    top: int | None = None
    min_size: int = 1
    max_size: int = UNLIMITED
    containing: tuple[int, ...] = ()
    excluding: tuple[int, ...] = ()
    deadlines: Deadlines | None = None
    max_results: int | None = None
    labels: Array | None = None  # by code: what to write in its place
    is_for_rules: bool = False  # sequences have two steps or more, and come with their antecedents' counts
    max_last_size: int = UNLIMITED
    before_last: tuple[int, ...] | None = None  # the items that the steps before the last may hold
    in_last: tuple[int, ...] | None = None
    judge: Callable[[pa.Table], pa.Table] | None = None  # drops rows as they are found, and may add columns

    def __post_init__(self) -> None:
        if (required := len(set(self.containing))) > _MOST_REQUIRED:
            raise LimitError(
                f"containing has {required} items, and the limit for sequences is {_MOST_REQUIRED}: list fewer."
            )

    def sift(self, rows: pa.Table) -> pa.Table:
        return self.judge(rows) if self.judge else rows

    @property
    def required(self) -> int:
        """The marks of the items in `containing`."""
        return FIRST_REQUIRED * (2 ** len(set(self.containing)) - 1)

    def marks(self, n_items: int) -> Array:
        """Say of each item where it may stand, and whether it is required. One that may stand nowhere has no marks."""
        marks = np.zeros(n_items, np.int64)
        for mark, allowed in ((MAY_PRECEDE, self.before_last), (MAY_FOLLOW, self.in_last)):
            marks += mark if allowed is None else mark * flags(allowed, n_items)
        marks *= 1 - flags(self.excluding, n_items)
        for number, item in enumerate(set(self.containing)):
            if item >= 0 and marks[item]:
                marks[item] |= FIRST_REQUIRED << number
        return marks
