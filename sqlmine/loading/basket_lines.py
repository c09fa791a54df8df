"""The `baskets` layout: telling a line's items from its id, its size and its padding."""

import re
from itertools import pairwise

from sqlmine.loading import column_names as naming
from sqlmine.loading.cells import DATE, MISSING, find_item_separator
from sqlmine.loading.grid import Grid
from sqlmine.loading.hints import AmbiguousError, Hints
from sqlmine.loading.reading import Reading
from sqlmine.loading.sample import Sample

# With fewer lines, integer items run 1, 2, 3 or equal the line's length by chance.
ENOUGH_LINES = 10


def read_basket_lines(reading: Reading, grid: Grid, sample: Sample, hints: Hints) -> None:
    """Complete the reading."""
    if hints.id_column and not reading.basket:
        reading.row_id = 0
    if sample.header:
        _read_header(reading, sample, hints)
    if hints.id_column is None and reading.width == 1 and sample.width > 1:
        _read_first_column(reading, grid, sample, hints)
    others = {*reading.id_positions, *reading.ignored}
    lines = [[cell for position, cell in enumerate(row) if position not in others] for row in sample.rows]
    if hints.item_separator is not None:
        reading.item_separator = hints.item_separator
    elif not grid.fixed_layout and not grid.column_types and not any(any(line[1:]) for line in lines):
        reading.item_separator = find_item_separator([line[0] for line in lines if line])
    items = {cell for line in lines for cell in line if cell}
    reading.padding = _find_padding(lines, items)
    if reading.padding:
        reading.notes.append(f"{grid.path}: {reading.padding!r} at the end of a line was taken for padding.")
    codes = items - {reading.padding}
    reading.whole_floats = any("." in code for code in codes) and all(re.fullmatch(r"\d+(\.0)?", c) for c in codes)


def _read_header(reading: Reading, sample: Sample, hints: Hints) -> None:
    header = sample.header or []
    _, series = naming.numbered_series(header)
    ids = naming.best_named(header, [*naming.BASKET_NAMES, naming.CUSTOMER_NAME]) if any(header[1:]) else []
    if ids and not reading.id_positions and hints.id_column is None and ids[0] not in reading.ignored:
        reading.row_id = ids[0]
    if not series:
        return
    others = set(range(len(header))) - {*series, *reading.id_positions, *reading.ignored}
    # `item, item2, item3` starts with an item, but `Item(s)` above numbers counts them.
    others = {
        position
        for position in others
        if (header[position] or position < series[0])
        and (sample.is_numeric(position) or not naming.is_named(header[position], *naming.ITEM_NAMES))
    }
    if hints.id_column is False:
        others.discard(0)
    reading.ignored |= others
    if names := [header[position] for position in sorted(others) if header[position]]:
        reading.notes.append(f"Left out, as they hold no items: the columns {', '.join(names)}.")


def _read_first_column(reading: Reading, grid: Grid, sample: Sample, hints: Hints) -> None:
    firsts = sample.columns[0]
    rests = [[cell for cell in row[1:] if cell] for row in sample.rows]
    numbered = naming.NUMBERED.fullmatch(firsts[0])
    pattern = DATE.pattern if DATE.fullmatch(firsts[0]) else re.escape(numbered[1]) + "[0-9]+" if numbered else None
    if pattern is None or len(firsts) < 2 or not all(re.fullmatch(pattern, cell) for cell in firsts):
        return
    items = {cell for rest in rests for cell in rest}
    is_unlike_items = 2 * sum(bool(re.fullmatch(pattern, item.removesuffix(".0"))) for item in items) < len(items)
    is_size = all(first == str(len(rest)) for first, rest in zip(firsts, rests, strict=True))
    is_patterned = (is_size and len(set(firsts)) > 1) or sample.is_counter(0)
    is_long_enough = len(firsts) >= ENOUGH_LINES
    if is_unlike_items and sample.is_unique(0) and not is_size and pattern != DATE.pattern:
        reading.row_id = 0
    elif (is_unlike_items and is_size) or (is_patterned and is_long_enough and not grid.fixed_layout):
        reading.ignored |= {0}
    else:
        is_rising = all((len(a), a) < (len(b), b) for a, b in pairwise(firsts))
        is_suspect = (is_patterned or is_rising) and is_long_enough
        is_short_count = is_patterned and len(firsts) > 3 and not grid.fixed_layout
        if hints.layout is None and (is_unlike_items or is_suspect or is_short_count):
            readings = {"--id-column": "it is not an item", "--no-id-column": "it is an item like the rest"}
            doubt = f"the first column ({', '.join(firsts[:3])}, ...) may be an id, a date or a count."
            raise AmbiguousError(grid.path, doubt, readings)
        return
    reading.first_cell_pattern = pattern
    reading.notes.append(f"{grid.path}: the first column was taken for an id or a count. --no-id-column keeps it.")


def _find_padding(lines: list[list[str]], items: set[str]) -> str | None:
    """A word for "nothing" that brings every line to one length, and comes nowhere else."""
    if len(set(map(len, lines))) > 1 or any("" in line for line in lines):
        return None
    for word in sorted(item for item in items if item.lower() in MISSING or item == "0"):
        is_trailing = all(set(line[line.index(word) :]) == {word} for line in lines if word in line)
        # A lone 0 among integers is an item.
        if is_trailing and (word != "0" or any(line.count(word) > 1 for line in lines)):
            return word
    return None
