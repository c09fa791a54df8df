"""Deciding from a sample what is a basket and what is an item, or asking where that is not plain."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from sqlmine.errors import InputError, OptionError
from sqlmine.loading import column_names as naming
from sqlmine.loading.basket_lines import read_basket_lines
from sqlmine.loading.cells import LIST_LITERAL, find_item_separator, is_present, parts_recombine
from sqlmine.loading.grid import Grid, Row
from sqlmine.loading.header import MARKS, split_header
from sqlmine.loading.hints import LAYOUTS, AmbiguousError, Hints
from sqlmine.loading.reading import Reading
from sqlmine.loading.sample import Sample, used_width


def recognise_all(grids: list[Grid], hints: Hints) -> list[Reading]:
    """A reading for each file, all of one layout. Later files follow the first where they alone are not plain."""
    first = recognise(grids[0], hints)
    like_first = replace(hints, layout=first.layout, header=first.header is not None)
    if first.keeps_columns and first.item is not None:
        like_first.basket = tuple(first.names[position] for position in first.basket)
        like_first.item = first.names[first.item]
    readings = [first]
    for grid in grids[1:]:
        if first.header and any(row.cells == first.header for row in grid.sample[:1]):
            reading = recognise(grid, like_first)
        else:
            reading = recognise(grid, hints)
        if reading.layout != first.layout:
            raise InputError(
                f"{grids[0].path} has the layout {first.layout}, but {grid.path} has {reading.layout}. "
                "Load them into separate tables, or pass --layout."
            )
        readings.append(reading)
    return readings


def recognise(grid: Grid, hints: Hints) -> Reading:
    if not grid.sample:
        raise InputError(f"{grid.path} has no rows. Check that it is the right file.")
    if grid.fixed_layout not in (None, "baskets"):
        if hints.basket or hints.item or hints.layout not in (None, grid.fixed_layout):
            raise OptionError(f"{grid.path} has a basket per row. Of the layout options it takes only --ignore.")
        return Reading("baskets")
    header, rows, titles = (None, grid.sample, []) if grid.fixed_layout else split_header(grid, hints)
    sample = Sample(header.cells if header else None, rows)
    if not sample.rows and grid.column_types is None:
        raise InputError(f"{grid.path} has a header but no rows. If that line is a basket, pass --no-header.")
    if header and grid.column_types is None and _is_units_row(rows):
        raise InputError(f"{grid.place} {rows[0].line}: this row holds units, not data. Remove it.")
    reading = _Recogniser(grid, sample, hints).reading()
    reading.first_line = rows[0].line if rows else 1
    if titles:
        reading.notes.append(f"{grid.place} {titles[0].line} was skipped as a title. --skip 0 keeps it.")
    return reading


def _is_units_row(rows: Sequence[Row]) -> bool:
    """Whether the first row is made of remarks like `(kg)`, `$` or `-` that no other row has."""
    remarks = set(rows[0].cells) - {""}
    if len(rows) < 2 or not all(re.fullmatch(r"[-$€£¥%#]|\(\w+\)", cell) for cell in remarks):
        return False
    return not any(remarks.intersection(row.cells) for row in rows[1:])


class _Recogniser:
    def __init__(self, grid: Grid, sample: Sample, hints: Hints) -> None:
        self.grid, self.sample, self.hints = grid, sample, hints
        self.basket = naming.find_columns(hints.basket, sample.names, "--basket", grid.path)
        self.ignored = frozenset(naming.find_columns(hints.ignore, sample.names, "--ignore", grid.path))
        items = naming.find_columns([hints.item] if hints.item else [], sample.names, "--item", grid.path)
        if len(items) > 1 or len({*self.basket, *items, *self.ignored}) < len([*self.basket, *items, *self.ignored]):
            raise OptionError("--item takes one column, and --basket, --item and --ignore take different ones.")
        self.item = items[0] if items else None
        # Only the columns whose role is still open.
        taken = {*self.basket, *items, *self.ignored}
        self.open = [position for position in range(sample.width) if position not in taken]

    def reading(self) -> Reading:
        layout = self.grid.fixed_layout or self.hints.layout or self._layout()
        sample = self.sample
        reading = Reading(layout, names=sample.names, header=sample.header, basket=self.basket, ignored=self.ignored)
        if layout == "long":
            self._read_long(reading)
        elif layout == "lists":
            self._read_lists(reading)
        elif self.item is not None:
            raise OptionError(f"--item does not apply to the layout {layout}. Leave it out, or pass --layout long.")
        elif layout == "baskets":
            read_basket_lines(reading, self.grid, sample, self.hints)
        else:
            self._read_attributes(reading)
        return reading

    def _layout(self) -> str:
        sample = self.sample
        if self._list_columns():
            return "baskets" if sample.width == 1 and self.grid.column_types is None and self.item is None else "lists"
        if self.item is not None:
            return "long"
        if sample.header is None:
            return self._layout_without_header()
        baskets, items = self._basket_columns(), self._item_columns()
        if sample.width == 1 or self._overflows_header():
            return "baskets"
        has_own_rows = all(map(sample.is_unique, baskets[:1]))
        if self._is_onehot() and not (baskets and items and not has_own_rows):
            return "onehot"
        stem, series = naming.numbered_series(sample.header)
        if series and (naming.is_named(stem, *naming.ITEM_NAMES) or not sample.columns_have_own_values):
            return "baskets"
        if series and not sample.is_full and not any("" in row[: used_width(row)] for row in sample.rows):
            return "baskets"
        if baskets and items:
            return "long"
        if sample.width == 2 and not sample.is_unique(0) and (baskets or items or sample.is_grouping_key(0)):
            return "long"
        if not items and not series and self._is_categorical():
            return "categorical"
        raise self._doubt("its layout is not plain.", *LAYOUTS)

    def _layout_without_header(self) -> str:
        sample = self.sample
        if not sample.is_rectangular or sample.width < 2:
            return "baskets"
        if len(sample.rows) > 2 and {cell.lower() for cell in sample.counts} <= MARKS - {"x", "y"}:
            raise self._doubt("it holds only marks, but has no header to name the items.", "onehot", "baskets")
        if not sample.is_full:
            return "baskets"
        if sample.is_grouping_key(0) and len(sample.rows) > 2:
            if sample.width == 2 and not any(re.search("[0-9]", cell[:1]) for cell in sample.columns[1]):
                if sample.columns_have_own_values:
                    return "long"
            elif len(sample.rows) > 4:
                raise self._doubt("its first column may name the baskets.", "long", "baskets")
        if len(sample.rows) > 9 and sample.columns_have_own_values and not all(map(sample.is_unique, self.open[-1:])):
            raise self._doubt(
                "it has no header, and each column has values of its own.", "long", "categorical", "baskets"
            )
        return "baskets"

    def _named(self, *patterns: str) -> list[int]:
        """The open columns whose names fit best."""
        header = self.sample.header
        found = naming.best_named([header[position] for position in self.open], patterns) if header else []
        return [self.open[index] for index in found]

    def _basket_columns(self) -> list[int]:
        return list(self.basket) or self._named(*naming.BASKET_NAMES)

    def _item_columns(self) -> list[int]:
        return self._named(*naming.ITEM_NAMES) if self.item is None else [self.item]

    def _separator(self, position: int) -> str | None:
        if self.hints.item_separator is not None:
            return self.hints.item_separator
        return find_item_separator(self.sample.columns[position])

    def _list_columns(self) -> list[int]:
        """The columns whose cells hold several items."""
        named = self._item_columns()
        # A column called `basket` or `transaction` may hold the items themselves.
        return [position for position in named or self.open if self._holds_lists(position, is_named=bool(named))]

    def _holds_lists(self, position: int, is_named: bool) -> bool:
        sample, types = self.sample, self.grid.column_types
        if types and types[position] != "VARCHAR":
            return types[position].endswith("]")
        if not sample.is_rectangular or (sample.header is None and not (sample.is_full or sample.width <= 2)):
            return False
        separator, cells = self._separator(position), sample.columns[position]
        if separator is None or not any(separator in cell or separator == LIST_LITERAL for cell in cells):
            return False
        if separator == LIST_LITERAL or self.hints.item_separator or sample.width == 1:
            return True
        keys = [key for key in self._basket_columns() if key != position]
        rows_share_baskets = bool(keys) and not any(map(sample.is_unique, keys))
        if not parts_recombine(cells, separator):
            is_common = 4 * sum(separator in cell for cell in cells) >= len(cells)
            return is_named and not rows_share_baskets and (is_common or bool(keys))
        if rows_share_baskets and is_named:
            doubt = f"the cells of {sample.names[position]!r} may each be one item or several."
            raise self._doubt(doubt, "long", "lists")
        return not rows_share_baskets and (sample.header is not None or sample.is_unique(0))

    def _overflows_header(self) -> bool:
        """Whether a header like `id,items` stands above lines of any length."""
        sample = self.sample
        named = used_width(sample.header or [])
        overflowing = sum(used_width(row) > named for row in sample.rows)
        return named <= 2 and 4 * overflowing > len(sample.rows) and (sample.is_unique(0) or not self._basket_columns())

    def _id_column(self) -> int | None:
        """The column that names or numbers the rows, if any."""
        sample = self.sample
        if self.hints.id_column is not None:
            return 0 if self.hints.id_column else None
        named = self._named(*naming.BASKET_NAMES, naming.CUSTOMER_NAME, naming.INDEX_NAME)
        for position in named:
            is_marks = all(cell.lower() in MARKS for cell in sample.columns[position])
            if not is_marks or (position == 0 and sample.is_counter(0)):
                return position
        if len(sample.rows) > 3 and 0 in self.open and sample.is_unique(0):
            return 0 if sample.is_counter(0) or not sample.is_numeric(0) else None
        return None

    def _attribute_columns(self) -> list[int]:
        id_column = self._id_column()
        return [position for position in self.open if position != id_column]

    def _is_onehot(self) -> bool:
        sample, columns = self.sample, self._attribute_columns()
        if len(columns) < 2 or not sample.rows or not all(map(sample.holds_flags, columns)):
            return False
        values = [{cell.lower() for cell in sample.columns[position]} for position in columns]
        if all(column <= MARKS for column in values):
            return True
        # Quantities are often zero. Prices, ages and item codes are not.
        never_absent = sum(all(map(is_present, column)) and not column <= MARKS for column in values)
        has_zeros = any(is_present(cell) is False and cell for column in values for cell in column)
        if naming.numbered_series(sample.names)[1] and not has_zeros:
            return False
        return never_absent == 0 or (len(sample.rows) < 6 and 2 * never_absent < len(columns))

    def _is_categorical(self) -> bool:
        sample, columns = self.sample, self._attribute_columns()
        if len(columns) < 2 or len(sample.rows) < 3 or not sample.columns_have_own_values:
            return False
        sizes = [len(set(sample.columns[position])) for position in columns]
        is_coarse = max(sizes) < len(sample.rows) and max(sizes) <= max(10, len(sample.rows) // 10)
        is_mostly_flags = 2 * sum({c.lower() for c in sample.columns[p]} <= MARKS for p in columns) > len(columns)
        shares_baskets = any(not sample.is_unique(key) for key in self._basket_columns())
        return (
            is_coarse and not is_mostly_flags and not shares_baskets and not any(map(sample.is_grouping_key, columns))
        )

    def _read_long(self, reading: Reading) -> None:
        baskets, items = self._basket_columns(), self._item_columns()
        if len(self.basket) + (self.item is not None) + len(self.open) == 2 and not (baskets and items):
            pair = [position for position in range(self.sample.width) if position not in self.ignored]
            baskets = baskets[:1] or [position for position in pair if position not in items[:1]][:1]
            items = [position for position in pair if position not in baskets]
        if len(baskets) > 1 and not self.basket:
            baskets = [position for position in baskets if not self.sample.is_unique(position)] or baskets
        is_row_number = bool(baskets) and not self.basket and self.sample.width > 2 and self._is_bare_id(baskets[0])
        if not baskets or not items or is_row_number or (len(baskets) > 1 and not self.basket):
            raise self._doubt("which columns are the basket and the item is not plain.", "long")
        reading.basket, reading.item = tuple(baskets), items[0]
        self._refuse_nested(reading.item)
        if self.item is None and self.sample.rows and not any(self.sample.columns[reading.item]):
            raise self._doubt(f"the column {reading.names[reading.item]!r} is empty.", "long")
        rivals = [p for p in self.open if p != reading.item and naming.is_named(reading.names[p], *naming.ITEM_NAMES)]
        if rivals and self.item is None:
            name, rival = reading.names[reading.item], shlex.quote(reading.names[rivals[0]])
            reading.notes.append(f"The items are taken from {name!r}. For the other candidate, pass --item {rival}.")
        if reading.header is None and len(reading.basket) == 1:
            reading.names[reading.basket[0]], reading.names[reading.item] = "basket", "item"

    def _is_bare_id(self, position: int) -> bool:
        """A column called just `id` that differs in every row numbers the rows, not the baskets."""
        return naming.is_named(self.sample.names[position], naming.CODE) and self.sample.is_unique(position)

    def _read_lists(self, reading: Reading) -> None:
        if self.hints.layout is None:
            columns = self._list_columns()
        else:
            columns = self._item_columns() or [position for position in self.open if self._separator(position)]
        if len(columns) != 1:
            raise self._doubt("which column holds the items is not plain.", "lists")
        reading.item = columns[0]
        self._refuse_nested(reading.item)
        separator = self._separator(reading.item)
        reading.item_separator = "," if separator is None else separator
        if reading.header is None:
            reading.names[reading.item] = "items"

    def _refuse_nested(self, item: int) -> None:
        types = self.grid.column_types
        if types and re.search(r"^(STRUCT|MAP)|\]\[", types[item]):
            raise InputError(
                f"{self.grid.path}: {self.sample.names[item]!r} holds nested values ({types[item]}), not items. "
                "Pass another --item, or pick the field in a query with sqlmine sql."
            )

    def _read_attributes(self, reading: Reading) -> None:
        id_column = self._id_column()
        if id_column is not None and id_column in self.open:
            is_index = reading.header is None or naming.is_named(reading.header[id_column], naming.INDEX_NAME)
            if self.basket or (is_index and self.sample.is_numeric(id_column)):
                reading.ignored |= {id_column}
            else:
                reading.row_id = id_column
        if not reading.item_positions:
            raise OptionError(f"{self.grid.path} has no column left for the items. Check --basket and --ignore.")

    def _doubt(self, doubt: str, *layouts: str) -> AmbiguousError:
        names = self.sample.names
        baskets, items = self._basket_columns(), self._item_columns()
        is_one_key = len(baskets) == 1 and not self._is_bare_id(baskets[0])
        basket = shlex.quote(",".join(names[key] for key in baskets)) if is_one_key or self.basket else "COLUMN"
        item = shlex.quote(names[items[0]]) if len(items) == 1 else "COLUMN"
        options = {"long": f" --basket {basket} --item {item}", "lists": f" --item {item}"}
        if self.sample.header is None:
            options |= dict.fromkeys(["onehot", "categorical"], " --no-header")
        readings = {f"--layout {layout}{options.get(layout, '')}": LAYOUTS[layout] for layout in layouts}
        listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
        return AmbiguousError(self.grid.path, f"{doubt} Its columns are {listed}.", readings)
