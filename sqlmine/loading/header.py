"""Where a file's data starts: below its titles and its header, if it has them."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlmine.loading.cells import ABSENT, DATE, MISSING, NUMBER, PRESENT, is_present
from sqlmine.loading.column_names import ITEM_NAMES, is_named, names_a_role, numbered_series
from sqlmine.loading.grid import Grid, Row
from sqlmine.loading.hints import AmbiguousError, Hints
from sqlmine.loading.sample import Sample, used_width

MOST_TITLES = 10
MARKS = PRESENT | ABSENT | MISSING | {"0.0", "1.0"}


def split_header(grid: Grid, hints: Hints) -> tuple[Row | None, Sequence[Row], Sequence[Row]]:
    """The sample's header, its data rows, and the titles above them."""
    rows = grid.sample
    if grid.has_header:
        return rows[0], rows[1:], []
    titles = _count_titles(grid, hints) if hints.skip is None else 0
    first, *rest = rows[titles:]
    has_header = hints.header if hints.header is not None else _has_header(grid, first.cells, rest, hints)
    return (first, rest, rows[:titles]) if has_header else (None, rows[titles:], rows[:titles])


def _count_titles(grid: Grid, hints: Hints) -> int:
    rows = grid.sample
    whole = Sample(None, rows)
    titles = 0
    while titles < min(MOST_TITLES, len(rows) - 1) and _may_be_title(rows[titles].cells, whole):
        titles += 1
    for count in range(titles, 0, -1):
        cells, below = rows[count].cells, rows[count + 1 :]
        if all(row.cells[0].startswith("# ") for row in rows[:count]):
            return count
        if used_width(cells) > used_width(rows[0].cells) and _is_plainly_header(cells, Sample(cells, below), hints):
            return count
    sentences = [row for row in rows[:titles] if _reads_as_title(row, rows)]
    if sentences and not _is_plainly_header(rows[0].cells, Sample(rows[0].cells, rows[1:]), hints):
        readings = {f"--skip {sentences[-1].line}": "it is a title", "--skip 0": "it is part of the data"}
        doubt = f"{grid.row_word} {sentences[0].line}, {sentences[0].cells[0][:60]!r}, may be a title."
        raise AmbiguousError(grid.path, doubt, readings)
    return 0


def _may_be_title(cells: list[str], whole: Sample) -> bool:
    filled = [cell for cell in cells if cell]
    is_short = len(filled) == 1 or (len(filled) == 2 and whole.width > 2 and not any(map(names_a_role, filled)))
    return cells[0].startswith("# ") or (is_short and whole.counts[filled[0]] == 1)


def _reads_as_title(row: Row, rows: Sequence[Row]) -> bool:
    """A phrase alone on its line, set off by a blank line or longer than any item."""
    if used_width(row.cells) > 1 or re.search(r"[,;|]\S", row.cells[0]) or row.cells[0].startswith(("[", "{")):
        return False
    later = [other for other in rows if other.line > row.line and used_width(other.cells) > 1]
    words = len(row.cells[0].split())
    if words < 2 or not later:
        return False
    is_set_off = all(other.line != row.line + 1 for other in rows)
    return is_set_off or words > max(2, *(len(cell.split()) for other in later for cell in other.cells))


def _has_header(grid: Grid, first: list[str], rest: Sequence[Row], hints: Hints) -> bool:
    below = Sample(first, rest)
    if _is_plainly_header(first, below, hints):
        return True
    stem, series = numbered_series(first)
    may_be_numbering = not stem and len(series) > 2 and first[series[0]] == "0" and len(series) >= len(first) - 1
    if (may_be_numbering and below.is_rectangular and rest) or _repeats_only_its_names(below):
        raise _doubt(grid, first)
    if hints.layout in ("onehot", "categorical"):
        if any(first[position] in column for position, column in enumerate(below.columns) if first[position]):
            raise _doubt(grid, first)
        return True
    if any(cell in below.counts for cell in first) or not rest:
        return False
    if any(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) for cell in first):
        return False
    if hints.layout in ("long", "lists"):
        if hints.item or not below.is_counter(0):
            return True
        raise _doubt(grid, first)
    if below.width < max(map(used_width, below.rows), default=0) and not below.is_rectangular:
        return False
    # Names that are new, above rows that share their values, are unlikely to be a basket.
    strangers = sum(all(below.counts[cell] <= 1 for cell in row) for row in below.rows)
    stands_out = len(below.rows) > 2 and 10 * strangers <= len(below.rows)
    if hints.layout is None and below.is_rectangular and below.width > 1 and below.columns_have_own_values:
        if stands_out:
            return True
        if below.is_full:
            raise _doubt(grid, first)
    if stands_out and (hints.layout is None or len(below.rows) > 9):
        raise _doubt(grid, first)
    return False


def _is_plainly_header(cells: list[str], below: Sample, hints: Hints) -> bool:
    named = [cell for cell in cells if cell]
    wanted = {name.lower() for name in (*hints.basket, hints.item or "") if not name.isdigit()}
    if any(cell.lower() in wanted for cell in named):
        return True
    if _heads_flags(named, below):
        return True
    roles = [cell for cell in named if names_a_role(cell) and cell not in below.counts]
    stem, series = numbered_series(cells)
    if series and len(series) + len(roles) + 2 >= len(named):
        like_series = re.compile(re.escape(stem) + r"[0-9]+(\.0)?")
        items = [cell for position in series for cell in below.columns[position] if cell]
        if not any(map(like_series.fullmatch, items)) and (items or is_named(stem, *ITEM_NAMES)):
            return True
        if not stem and 2 * sum(bool(like_series.fullmatch(cell)) for cell in items) < len(items):
            return True
    if any(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) for cell in named):
        return False
    if len(roles) > 1 or (roles and (len(named) == 1 or (below.is_rectangular and below.is_full))):
        return True
    # Words above columns of numbers.
    is_typed = len(named) > 1 and len(below.rows) > 1 and any(map(below.is_numeric, range(below.width)))
    return is_typed and below.is_rectangular and not any(cell in below.counts for cell in named)


def _heads_flags(named: list[str], below: Sample) -> bool:
    """Whether these are names, perhaps product codes, above columns of marks."""
    if len(named) < 2 or len(set(named)) < len(named) - 1 or not below.rows or not below.is_rectangular:
        return False
    marks = Counter(cell.lower() in MARKS for column in below.columns[1:] for cell in column if cell)
    if marks[True] <= 9 * marks[False] or all(cell.lower() in MARKS for cell in named[1:]):
        return False
    # Baskets of the items x and y, or 0 and 1, are not marks.
    is_distinct = not any(cell in below.counts for cell in named if is_present(cell) is None)
    return is_distinct and len({cell.lower() for cell in below.counts} & {"x", "y"}) < 2


def _repeats_only_its_names(below: Sample) -> bool:
    """Whether each column holds its first cell or nothing, and only the first row is full."""
    is_gappy = any("" in row[: used_width(row)] for row in below.rows)
    header = below.header or []
    return is_gappy and all(
        name and set(column) <= {name, ""} for name, column in zip(header, below.columns, strict=True)
    )


def _doubt(grid: Grid, first: list[str]) -> AmbiguousError:
    readings = {"--header": "it names the columns", "--no-header": "it is data"}
    return AmbiguousError(grid.path, f"the first row, {', '.join(first)[:80]!r}, may be a header.", readings)
