"""The decision on how to read one file."""

from dataclasses import dataclass, field


@dataclass
class Reading:
    """Columns are given by position, from 0."""

    layout: str
    first_line: int = 1  # Titles and the header end before it.
    names: list[str] = field(default_factory=list)
    header: list[str] | None = None  # As the file spells it.
    basket: tuple[int, ...] = ()
    row_id: int | None = None  # A column that seems to name each row; used as the basket if it proves unique.
    item: int | None = None
    ignored: frozenset[int] = frozenset()
    item_separator: str | None = None  # Set if a cell holds several items.
    padding: str | None = None  # A word that fills short lines.
    whole_floats: bool = False  # Integer items, some of them written like 12.0.
    first_cell_pattern: str | None = None  # What made a first column with no name an id or a count.
    notes: list[str] = field(default_factory=list)

    @property
    def keeps_columns(self) -> bool:
        """Whether the table gets the file's columns, not `basket, item`."""
        return self.layout in ("long", "lists")

    @property
    def is_ragged(self) -> bool:
        return self.layout == "baskets"

    @property
    def width(self) -> int:
        return max(self._other_positions, default=-1) + 2 if self.is_ragged else len(self.names)

    @property
    def columns(self) -> list[str]:
        """The names that a scan gives the cells."""
        return [f"c{position}" for position in range(self.width)]

    @property
    def item_positions(self) -> list[int]:
        others = self._other_positions
        return [position for position in range(self.width) if position not in others]

    @property
    def id_positions(self) -> tuple[int, ...]:
        return self.basket or (() if self.row_id is None else (self.row_id,))

    @property
    def _other_positions(self) -> set[int]:
        return {*self.id_positions, *self.ignored}
