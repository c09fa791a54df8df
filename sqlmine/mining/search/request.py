"""What one search looks for."""

from dataclasses import dataclass

from sqlmine.limits import MAX_BASKET_LENGTH, MAX_BASKETS
from sqlmine.mining.runtime.arrays import Array

NEVER = MAX_BASKETS + 1  # a threshold that switches a group off


@dataclass(frozen=True)
class Request:
    """Items are codes. A code of -1 is an item that no basket has."""

    min_counts: Array  # by group
    min_size: int = 1
    max_size: int = MAX_BASKET_LENGTH
    top: int | None = None
    max_results: int | None = None
    containing: tuple[int, ...] = ()
    excluding: tuple[int, ...] = ()
    anchors: tuple[int, ...] | None = None  # wanted itemsets have one of these; a few that have none may come too
    labels: Array | None = None  # by code, ascending: what to write in its place
    ignores_rarer: bool = False  # judge an itemset closed or maximal without the items rarer than its rarest
    is_streamed: bool = False  # the rows are sifted as they come, so there cannot be too many
    is_trial: bool = False  # the threshold is a guess: give up rather than take a slow way to many rows

    @property
    def is_contradictory(self) -> bool:
        return not set(self.containing).isdisjoint(self.excluding)

    @property
    def limits_size(self) -> bool:
        return self.max_size < MAX_BASKET_LENGTH
