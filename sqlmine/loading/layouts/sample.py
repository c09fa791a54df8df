"""The first rows of a file, and the facts about them that recognition rests on. Columns go by position, from 0."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, zip_longest

from sqlmine.errors import OptionError
from sqlmine.loading.formats.grid import Grid, Row
from sqlmine.loading.formats.marks import MARK, NUMBER, all_match
from sqlmine.loading.hints import Hints
from sqlmine.loading.layouts import names as naming
from sqlmine.loading.sql import MISSING

DATE = r"(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{2,4})(?:[ T].*)?"
CODED = ".*[0-9].*"
TOTAL = "(?i:(?:grand |sub)?(?:total[es]?|sum|summe|gesamt|итого|合计|总计|合計)(?: *:)?)"


def used_width(cells: Sequence[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def _is_total(cells: Sequence[str]) -> bool:
    return bool(cells[1:] and re.fullmatch(TOTAL, cells[0])) and not any(map(str.isalpha, "".join(cells[1:])))


def runs(values: Iterable[object]) -> int:
    return sum(1 for _ in groupby(values))


def comes_in_runs(values: Sequence[object]) -> bool:
    """Whether equal values nearly always stand together."""
    return runs(values) <= 1.1 * len(set(values))


class Cells:
    """Data rows below a header, which may be empty."""

    def __init__(self, header: list[str], rows: Sequence[Row]) -> None:
        self.rows = [row.cells for row in rows if row.cells != header and not _is_total(row.cells)]
        self.used = max(map(used_width, self.rows), default=0)
        # Spreadsheets leave empty columns on the right.
        self.header = header[: max(used_width(header), self.used)]
        self.width = len(self.header) or self.used
        self.names = naming.unique_names(self.header or [""] * self.width)

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        columns = list(zip_longest(*self.rows, fillvalue=""))[: self.width]
        return columns + [("",) * len(self.rows)] * (self.width - len(columns))

    @cached_property
    def values(self) -> list[set[str]]:
        """Each column's distinct values, less the missing ones."""
        return [{cell for cell in set(column) if not re.fullmatch(MISSING, cell)} for column in self.columns]

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows that have each value."""
        return Counter(cell for row in self.rows for cell in set(row) if cell)

    @cached_property
    def is_rectangular(self) -> bool:
        """Nearly: a bad line must be reported as one, and not change the layout."""
        misfits = sum(len(row) < self.width or used_width(row) > self.width for row in self.rows)
        return misfits <= len(self.rows) // 10 + (len(self.rows) > 3)

    @cached_property
    def is_full(self) -> bool:
        return all(used_width(row) == self.used for row in self.rows) and self.is_rectangular

    @cached_property
    def has_gaps(self) -> bool:
        return any("" in row[: used_width(row)] for row in self.rows)

    @cached_property
    def has_repeats(self) -> bool:
        """Whether values usually recur within a row, as marks and categories do and items do not."""
        rows = [[cell for cell in row if not re.fullmatch(MISSING + "|0", cell)] for row in self.rows[:200]]
        return 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows)

    @cached_property
    def columns_have_own_values(self) -> bool:
        homes = Counter(value for values in self.values for value in values)
        return 5 * sum(count > 1 for count in homes.values()) <= len(homes) or self.has_repeats

    def holds(self, position: int, pattern: str) -> bool:
        return bool(self.values[position]) and all_match(pattern, self.values[position])

    def is_unique(self, position: int) -> bool:
        return len(set(self.columns[position])) == len(self.rows)

    def is_counter(self, position: int) -> bool:
        """Whether the column runs 1, 2, 3 or T1, T2, T3, from any start."""
        matches = [naming.NUMBERED.fullmatch(cell.removesuffix(".0")) for cell in self.columns[position]]
        offsets = {(match[1], int(match[2]) - row) for row, match in enumerate(matches) if match}
        return len(matches) > 1 and all(matches) and len(offsets) == 1

    def is_grouping_key(self, position: int) -> bool:
        """Whether the column has codes that come in runs, as a long file's basket does."""
        column = [cell for cell in self.columns[position] if cell]
        return self.holds(position, CODED) and 1 < runs(column) < len(column) and comes_in_runs(column)

    def is_measure(self, position: int) -> bool:
        """Whether the column holds fractions, as prices do and neither ids nor items."""
        return self.holds(position, NUMBER) and not self.holds(position, r"-?[0-9]+(\.0)?")


class Sample(Cells):
    """The cells, and the roles that the options gave to columns. The `open` ones have none yet."""

    def __init__(self, grid: Grid, hints: Hints, header: list[str], rows: Sequence[Row], first_line: int) -> None:
        super().__init__(header, rows)
        self.grid, self.hints, self.first_line = grid, hints, first_line
        columns = self.names[:]
        if self.used > self.width and not self.is_rectangular:
            self.names += [f"column{position + 1}" for position in range(self.width, self.used)]
        self.basket = naming.find_columns(hints.basket, columns, "--basket", grid.path)
        self.ignored = naming.find_columns(hints.ignore, self.names, "--ignore", grid.path)
        self.item = naming.find_columns([hints.item] if hints.item else [], columns, "--item", grid.path)
        taken = [*self.basket, *self.item, *self.ignored]
        if len(self.item) > 1 or len(set(taken)) < len(taken):
            raise OptionError("--item takes one column, and --basket, --item and --ignore take different ones.")
        self.open = [position for position in range(self.width) if position not in taken]
        self.filled = [position for position in self.open if self.values[position]]
        # The options say, or else the names suggest, which columns may be the basket and the item.
        self.likely_baskets = self.basket or self.named(naming.BASKET_NAMES)
        self.likely_items = self.item or self.named(naming.ITEM_NAMES)

    def heading(self, position: int) -> str:
        """Empty if the file does not name the column."""
        return self.header[position] if self.header else ""

    def named(self, patterns: Sequence[str]) -> list[int]:
        """The filled, open columns whose names match the first pattern to match at all."""
        columns = [position for position in self.filled if self.header and not self.is_measure(position)]
        found = ([at for at in columns if naming.is_named(self.header[at], pattern)] for pattern in patterns)
        return next(filter(None, found), [])

    def is_index(self, position: int) -> bool:
        """Whether the column is the row labels that pandas and R write."""
        is_nameless = naming.is_named(self.heading(position), naming.INDEX_NAME)
        return is_nameless and self.is_unique(position) and self.holds(position, "[0-9]+")

    def id_column(self) -> int | None:
        """For a file with a basket in each row, the column that names or numbers the rows."""
        if self.hints.id_column is not None:
            return 0 if self.hints.id_column and 0 in self.open else None
        for position in self.named([*naming.BASKET_NAMES, naming.CUSTOMER_NAME, naming.INDEX_NAME]):
            if not self.holds(position, MARK) or (position == 0 and self.is_counter(0)):
                return position
        is_label = 0 in self.open and self.is_unique(0) and (self.is_counter(0) or not self.holds(0, NUMBER))
        return 0 if is_label and len(self.rows) > 3 else None

    def option(self, flag: str, *positions: int) -> tuple[str, ...]:
        """The words that name these columns on the command line."""
        names = [self.names[at] if self.heading(at) else str(at + 1) for at in positions]
        return tuple(word for name in names for word in (flag, name))
