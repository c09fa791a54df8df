"""The first rows of a file, and the facts about them that recognition rests on."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, zip_longest

from sqlmine.loading.cells import NUMBER, is_present
from sqlmine.loading.column_names import NUMBERED, unique_names
from sqlmine.loading.grid import Row


class Sample:
    """`rows` are data. `header` is None if the file has none."""

    def __init__(self, header: list[str] | None, rows: Sequence[Row]) -> None:
        self.rows = [row.cells for row in rows if row.cells != header]
        used = max(map(used_width, self.rows), default=0)
        # Spreadsheets leave empty columns on the right.
        self.header = header and header[: max(used_width(header), min(used, len(header)))]
        self.width = len(self.header) if self.header else used
        self.names = unique_names(self.header or [""] * self.width)

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        columns = list(zip_longest(*self.rows, fillvalue=""))[: self.width]
        return columns + [("",) * len(self.rows)] * (self.width - len(columns))

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows that have each value."""
        return Counter(cell for row in self.rows for cell in set(row) if cell)

    @property
    def is_rectangular(self) -> bool:
        """Nearly: a bad line must be reported as one, and not change the layout."""
        misfits = sum(len(row) < self.width or used_width(row) > self.width for row in self.rows)
        return misfits <= len(self.rows) // 10 + (len(self.rows) > 3)

    @property
    def is_full(self) -> bool:
        return all(used_width(row) == self.width for row in self.rows)

    @property
    def columns_have_own_values(self) -> bool:
        """Whether values keep to one column, or recur within a row. Items do neither."""
        homes = Counter(value for column in self.columns for value in set(column) if value)
        with_repeats = sum(len(set(row) - {""}) < len(row) - row.count("") for row in self.rows)
        return 5 * sum(count > 1 for count in homes.values()) <= len(homes) or 2 * with_repeats > len(self.rows)

    def is_unique(self, position: int) -> bool:
        return len(set(self.columns[position])) == len(self.rows)

    def is_counter(self, position: int) -> bool:
        """Whether the column runs 1, 2, 3 or T1, T2, T3, from any start."""
        matches = [NUMBERED.fullmatch(cell) for cell in self.columns[position]]
        offsets = {(match[1], int(match[2]) - row) for row, match in enumerate(matches) if match}
        return len(matches) > 1 and all(matches) and len(offsets) == 1

    def is_grouping_key(self, position: int) -> bool:
        """Whether the column has codes that come in runs, as a long file's basket does."""
        column = [cell for cell in self.columns[position] if cell]
        runs = sum(1 for _ in groupby(column))
        is_coded = all(re.search("[0-9]", cell) for cell in column)
        return is_coded and 1 < runs < len(column) and runs <= 1.1 * len(set(column))

    def is_numeric(self, position: int) -> bool:
        filled = [cell for cell in self.columns[position] if cell]
        return bool(filled) and all(NUMBER.fullmatch(cell) for cell in filled)

    def holds_flags(self, position: int) -> bool:
        """Whether most of the column is one-hot marks or quantities."""
        counts = Counter(self.columns[position])
        strays = sum(count for cell, count in counts.items() if is_present(cell) is None)
        return strays <= (len(self.rows) - counts[""]) // 10 + (len(self.rows) - counts[""] > 1)


def used_width(cells: Sequence[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width
