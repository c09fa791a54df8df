"""Where a file's data starts: below its titles, its header and its units, if it has them."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlmine.errors import InputError
from sqlmine.loading.formats.grid import Grid, Row
from sqlmine.loading.formats.marks import MARK, NUMBER, all_match
from sqlmine.loading.hints import AmbiguousError, Hints, Offers
from sqlmine.loading.layouts.names import ITEM_NAMES, ROLES, is_named, numbered_series
from sqlmine.loading.layouts.sample import DATE, Cells, Sample, used_width

MOST_TITLES = 10
UNIT = r"|[-$€£¥%#]|\(\w+\)"


def find_data(grid: Grid, hints: Hints) -> tuple[Sample, Counter[str]]:
    """The sample, and the number of rows above it that are skipped, by reason."""
    if not grid.sample:
        raise InputError(f"{grid.path} has no rows. Check that it is the right file.")
    titles = 0 if grid.types or hints.skip is not None else _count_titles(grid, hints)
    rows = grid.sample[titles:]
    has_units = not grid.types and len(rows) > 2 and all_match(UNIT, rows[1].cells)
    has_units = has_units and not Cells([], rows[2:]).counts.keys() & rows[1].cells
    below = rows[1 + has_units :]
    has_header = hints.header
    if grid.types or has_header is None:
        has_header = bool(grid.types) or _has_header(grid, rows[0].cells, Cells(rows[0].cells, below), hints)
    header, rows = (rows[0].cells, below) if has_header else ([], rows)
    skipped = Counter({"title": titles + (hints.skip or 0), "units": int(has_header and has_units)})
    return Sample(grid, hints, header, rows, rows[0].line if rows else grid.sample[-1].line + 1), skipped


def _count_titles(grid: Grid, hints: Hints) -> int:
    """Titles are comments, or rows that occur once above a fuller header."""
    rows, counts = grid.sample, Cells([], grid.sample).counts
    comment = "[#%@]" if grid.is_fimi else "#($|[ #])"
    comments = next((count for count, row in enumerate(rows) if not re.match(comment, row.cells[0])), 0)
    for count in range(min(comments + MOST_TITLES, len(rows) - 2), comments, -1):
        above, cells = [list(filter(None, row.cells)) for row in rows[comments:count]], rows[count].cells
        is_set_off = rows[count].line > rows[count - 1].line + 1
        is_fuller = max(map(len, above)) < sum(map(bool, cells)) + is_set_off
        are_lone = all(counts[title[0]] <= 1 for title in above)
        if is_fuller and are_lone and _is_plainly_header(cells, Cells(cells, rows[count + 1 :]), hints):
            return count
    first, *rest = rows[comments:]
    may_be_title = counts[first.cells[0]] == 1 and not hints.item_separator and _reads_as_title(first, rest)
    if may_be_title and not _is_plainly_header(first.cells, Cells(first.cells, rest), hints):
        offers: Offers = {("--skip", str(first.line)): "it is a title", ("--skip", str(first.line - 1)): "it is data"}
        raise AmbiguousError(grid.path, f"{grid.unit} {first.line}, {first.cells[0][:60]!r}, may be a title.", offers)
    return comments


def _reads_as_title(row: Row, rest: Sequence[Row]) -> bool:
    """A phrase alone on its line, set off by a blank line or longer than any item."""
    words = len(row.cells[0].split())
    if not rest or used_width(row.cells) > 1 or words < 2 or re.search(r"[,;|]|^[\[{]", row.cells[0]):
        return False
    return rest[0].line > row.line + 1 or words > max(2, *(len(cell.split()) for of in rest for cell in of.cells))


def _has_header(grid: Grid, first: list[str], below: Cells, hints: Hints) -> bool:
    if grid.is_fimi:
        return False
    if _is_plainly_header(first, below, hints):
        return True
    if not below.rows:
        return False
    offers: Offers = {("--header",): "it names the columns", ("--no-header",): "it is data"}
    doubt = AmbiguousError(grid.path, f"the first row, {', '.join(first)[:80]!r}, may be a header.", offers)
    may_number_columns = below.is_rectangular and first[:3] == ["0", "1", "2"] and len(first) == below.used
    if may_number_columns or (below.has_gaps and all(first) and not any(_beside_names(below))):
        raise doubt
    if hints.layout in ("onehot", "categorical") or hints.present:
        if any(map(set.__contains__, below.values, first)):
            raise doubt
        return True
    if _has_data(first, below) or any(cell in below.counts for cell in first):
        return False
    # New words, above rows that share their values, are unlikely to be a basket.
    strangers = sum(all(below.counts[cell] <= 1 for cell in row) for row in below.rows)
    may_be_table = below.is_rectangular and hints.layout != "baskets"
    least_rows, rows_per_stranger = (3, 10) if may_be_table else (10, 50)
    stands_out = len(below.rows) >= max(least_rows, rows_per_stranger * strangers)
    is_table = may_be_table and below.width > 1 and below.columns_have_own_values
    if stands_out != is_table and (stands_out or below.is_full):
        raise doubt
    return stands_out and is_table


def _has_data(cells: list[str], below: Cells) -> bool:
    """Whether a cell is a number, a date, or a code of the same form as one in its column: T1 and T20."""
    for cell, values in zip(cells, below.values, strict=False):
        form = re.sub("[0-9]+", "[0-9]+", re.escape(cell))
        if re.fullmatch(f"{NUMBER}|{DATE}", cell) or ("[0-9]" in form and any(map(re.compile(form).fullmatch, values))):
            return True
    return False


def _is_plainly_header(cells: list[str], below: Cells, hints: Hints) -> bool:
    named = [cell for cell in cells if cell]
    wanted = {name.lower() for name in (*hints.basket, *hints.ignore, hints.item or "") if not name.isdigit()}
    if wanted.intersection(map(str.lower, named)) or _heads_flags(below):
        return True
    roles = [cell for cell in named if is_named(cell, *ROLES) and cell not in below.counts]
    stem, series = numbered_series(cells)
    if series and len(series) + len(roles) + 2 >= len(named):
        items = set().union(*(below.values[position] for position in series))
        alike = sum(bool(re.fullmatch(re.escape(stem) + r"[0-9]+(\.0)?", item)) for item in items)
        if (2 * alike < len(items) and not (stem and alike)) or (not items and is_named(stem, *ITEM_NAMES)):
            return True
    if _has_data(cells, below):
        return False
    if len(roles) > 1 or (roles and (len(named) == 1 or below.is_full)):
        return True
    # New words above a column of numbers, dates or codes.
    coded = f"{NUMBER}|{DATE}" if len(below.rows) < 3 else "[^ ]*[0-9].*"
    is_new = below.is_rectangular and below.width > 1 and not any(cell in below.counts for cell in named)
    return is_new and any(below.holds(at, coded) and all(below.columns[at][:2]) for at in range(below.width))


def _beside_names(below: Cells) -> list[set[str]]:
    """Each column's values, but for its own name."""
    return [values - {name} for name, values in zip(below.header, below.values, strict=True)]


def _heads_flags(below: Cells) -> bool:
    """Whether the header has names, perhaps product codes, above columns that share one or two marks."""
    columns = [values for values in _beside_names(below) if len(values) <= 2]
    marks = {mark for mark, _ in Counter(value for values in columns for value in values).most_common(2)}
    is_shared = sum(values <= marks for values in columns) > max(1, below.width / 2)
    are_marks = all_match(MARK, marks) and marks != {"x", "y"}
    repeats = any(row.count(mark) > 1 for row in below.rows for mark in marks)
    names = set(below.header) - {cell for cell in marks if not cell.isdigit() or below.width < 4}
    are_names = len(names) == len(set(below.header)) >= below.width - 1
    return bool(marks) and is_shared and (are_marks or repeats) and are_names and below.is_rectangular
