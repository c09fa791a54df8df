"""What one search looks for."""

from dataclasses import dataclass

from sqlmine.mining.runtime.arrays import Array
from sqlmine.options import MAX_BASKET_LENGTH, MAX_BASKETS

NEVER = MAX_BASKETS + 1  # a threshold that switches a group off


@dataclass(frozen=True)
class Request:
    """Items are codes. A code of -1 is an item that no basket has."""

    kind: str
    min_counts: Array  # by group
    min_size: int = 1
    max_size: int = MAX_BASKET_LENGTH
    top: int | None = None
    max_rows: int | None = None
    containing: tuple[int, ...] = ()
    excluding: tuple[int, ...] = ()
    anchors: tuple[int, ...] | None = None  # wanted itemsets have one of these; a few that have none may come too
    max_rule_depth: int = MAX_BASKET_LENGTH
    labels: Array | None = None  # by code, ascending: what to write in its place

    @property
    def is_contradictory(self) -> bool:
        return not set(self.containing).isdisjoint(self.excluding)

    @property
    def tracks_excluded(self) -> bool:
        return self.kind in ("closed", "maximal")
