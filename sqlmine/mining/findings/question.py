"""What one search for findings looks for."""

from dataclasses import dataclass

from sqlmine.mining.runtime.arrays import Array


@dataclass(frozen=True)
class Question:
    """The options of the same names. Items are codes, and -1 is an item that no basket has."""

    has_target: bool  # whether it asks for contrasts
    min_counts: Array  # by group
    top: int
    max_size: int
    min_size: int = 1
    min_surprise: float | None = None
    adjust_for_size: bool = True
    containing: tuple[int, ...] = ()
    excluding: tuple[int, ...] = ()
    families: Array | None = None  # by item: its value of `different`, or -1
    max_results: int | None = None

    @property
    def required(self) -> int:
        return len(set(self.containing))

    @property
    def sizes(self) -> range:
        return range(max(self.min_size, self.required, 1 if self.has_target else 2), self.max_size + 1)
