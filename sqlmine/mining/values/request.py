"""What a search for valuable itemsets looks for."""

from dataclasses import dataclass

from sqlmine.limits import MAX_BASKET_LENGTH
from sqlmine.mining.runtime.arrays import Array
from sqlmine.mining.values.units import Unit

NEVER = 2**63 - 1  # a floor that switches a group off


class OverBudget(Exception):
    """The search took more effort than it was allowed."""


@dataclass(frozen=True)
class Request:
    """Items are codes, and values are whole numbers of the unit."""

    unit: Unit
    floors: Array  # by group: the least value, from 1
    min_counts: Array  # by group, from 1
    is_excluded: Array  # by item: 1 or 0, and 0 for those of `containing`
    containing: tuple[int, ...] = ()  # ascending, and no more than `max_size`
    min_size: int = 1
    max_size: int = MAX_BASKET_LENGTH
    top: int | None = None
    max_results: int | None = None
    anchors: Array | None = None  # wanted itemsets have one of these items
    labels: Array | None = None  # by code, ascending: what to write in its place
    is_longest_first: bool = False  # the order of the search, which matters to how soon `top` meets its rows
    effort: int | None = None  # the fuel that the search may use for each line of the baskets
