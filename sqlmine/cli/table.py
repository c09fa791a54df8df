"""A result as aligned text. DuckDB's own renderer stops at 10,000 rows, and hides the middle rows and columns."""

import shutil
import sys
from itertools import accumulate, chain, islice

from duckdb import DuckDBPyRelation
from rich.cells import cell_len, set_cell_size

from sqlmine.cli.formats import SCREEN_ROWS
from sqlmine.cli.terminal import printable, say

_MEASURED_ROWS = 1000
_GAP = "  "


def is_number(type_id: str) -> bool:
    return type_id.endswith(("int", "integer")) or type_id in ("decimal", "float", "double")


def _fit(widths: list[int], screen: int) -> list[int]:
    """The widths of the leading columns that fit; the very wide are narrowed only if some column would be lost."""
    if sum(widths) + len(_GAP) * (len(widths) - 1) > screen:
        widths = [min(width, screen // min(len(widths), 2) - len(_GAP)) for width in widths]
    ends = accumulate(width + len(_GAP) for width in widths)
    return [width for width, end in zip(widths, ends, strict=True) if end - len(_GAP) <= screen]


def print_table(result: DuckDBPyRelation, limit: int | None) -> None:
    """Print the first `limit` rows: by default a screenful on a terminal, and all of them in a pipe."""
    on_terminal = sys.stdout.isatty()
    if limit is None and on_terminal:
        limit = SCREEN_ROWS
    shown = result if limit is None else result.limit(limit)
    rows = (list(map(printable, row)) for row in shown.select("coalesce(COLUMNS(*)::VARCHAR, 'NULL')").iter_rows())
    header = list(map(printable, result.columns))
    measured = list(islice(rows, _MEASURED_ROWS))
    widths = [max(map(cell_len, column)) for column in zip(header, *measured, strict=True)]
    if on_terminal:
        widths = _fit(widths, shutil.get_terminal_size().columns)
    numbers = [is_number(column_type.id) for column_type in result.types]

    def aligned(text: str, width: int, to_the_right: bool) -> str:
        padding = width - cell_len(text)
        if padding < 0 and on_terminal:
            return set_cell_size(text, width - 1) + "…"
        return " " * padding + text if to_the_right else text + " " * padding

    for row in chain([header, ["-" * width for width in widths]], measured, rows):
        print(_GAP.join(map(aligned, row, widths, numbers)).rstrip())
    sys.stdout.flush()
    if hidden := header[len(widths) :]:
        say(f"No room for: {', '.join(hidden)}.")
    if limit is not None:
        say_rows_left(result, limit)


def say_rows_left(result: DuckDBPyRelation, limit: int) -> None:
    total = len(result)
    if total > limit:
        say(f"{limit:,} of {total:,} rows; {total - limit:,} more. --limit sets how many are printed.")
