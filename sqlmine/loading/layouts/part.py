"""One file's share of a load: how its cells become the table's columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlmine.loading.formats.grid import Check, Grid
from sqlmine.loading.layouts.sample import TOTAL, Sample
from sqlmine.loading.sql import NULL_WORDS, identifier, joined, literal, matches, tidy


@dataclass
class Part:
    grid: Grid
    layout: str
    first_line: int = 1
    header: list[str] = field(default_factory=list)
    width: int | None = None  # None if rows may have any length: see Grid.joined.
    used: list[int] = field(default_factory=list)  # The positions of the cells that are read.
    items: str = "NULL"  # SQL over the cells. Columns and checks can refer to it as `items`.
    columns: dict[str, str] = field(default_factory=dict)  # SQL over the cells, by name.
    lists: set[str] = field(default_factory=set)  # The columns that hold several values between JOINTs.
    basket: list[str] = field(default_factory=list)
    row_id: list[str] = field(default_factory=list)  # Where each row is a basket, a column that seems to name it.
    item: str = ""
    checks: list[Check] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # The rows above `first_line`, by reason.
    notes: list[str] = field(default_factory=list)
    ask: Callable[[], Exception] | None = None  # For a guess: the question, should no basket have two items.

    @classmethod
    def of(cls, sample: Sample, layout: str) -> "Part":
        """A part that keeps the file's columns."""
        used = [position for position in range(sample.width) if position not in sample.ignored]
        columns = {sample.names[position]: f"c{position}" for position in used}
        return cls(sample.grid, layout, sample.first_line, sample.header, sample.width, used, columns=columns)

    def set_items(self, items: str, key: list[str], is_chosen: bool = False, nothing: str = NULL_WORDS) -> None:
        """Give `basket, item` in their place, from a row's `items` between JOINTs and the cells of its `key`."""
        basket = " || '/' || ".join(f"nullif(trim({cell}::VARCHAR), '')" for cell in key) or "NULL::BIGINT"
        self.columns = {self.grid.key: basket, "item": tidy("coalesce(items, '')", nothing)}
        self.items, self.item, self.lists = items, "item", {"item"}
        if key:
            (self.basket if is_chosen else self.row_id).append("basket")

    @property
    def key(self) -> list[str]:
        return self.basket or self.row_id

    @property
    def keeps_columns(self) -> bool:
        """Whether the table gets the file's rows as they are, and not a row for each of their items."""
        return self.layout in ("long", "lists", "table")

    @property
    def scan(self) -> str:
        return self.grid.columns(self.first_line, self.width) if self.width else self.grid.joined(self.first_line)

    def select(self, *more: str) -> str:
        columns = [f"{sql} AS {identifier(name)}" for name, sql in self.columns.items()]
        return f"SELECT {', '.join([*columns, *more])} FROM (SELECT *, {self.items} AS items FROM ({self.scan}))"

    @property
    def all_checks(self) -> list[Check]:
        faults = self.grid.faults(self.width, self.used) if self.width else []
        return [*([] if self.grid.types or self.grid.layout else self._skips()), *faults, *self.checks]

    def _skips(self) -> list[Check]:
        header = list(map(re.escape, self.header))
        patterns = {"empty": "", "totals": rf"{TOTAL}(?:\s*\x1f[^\pL\x1f]*)+"}
        # Where a cell says yes by its column's name, a full row equals the header.
        if header and not (self.layout == "onehot" and len(self.used) == len(header) and not self.key):
            patterns["repeated header"] = r"\s*\x1f\s*".join(header)
        start = literal(rf"^\s*(?:{'|'.join(['', TOTAL, *header[:1]])})\s*($|\x1f)")
        row, guard = joined(f"c{position}" for position in range(self.width or 1)), f"regexp_matches(c0, {start})"
        if not "".join(header)[:1].isdigit():
            guard = f"CASE WHEN c0 >= '0' AND c0 < ':' THEN false ELSE {guard} END"
        return [Check(matches(row, rf"(?:{of})[\s\pZ\x1f]*"), reason, guard=guard) for reason, of in patterns.items()]
