"""A result as an Excel workbook, for people to read."""

import math
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from duckdb import DuckDBPyRelation
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from sqlmine.cli.table import is_number
from sqlmine.engine.quoting import identifier
from sqlmine.errors import LimitError

# Excel's own limits.
MAX_ROWS = 1_048_575  # under the header
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_FIRST_YEAR = 1901  # 1900 has a leap day in Excel only

_SHARES = ("support", "confidence", "min_support", "target_rate", "base_rate")
_MOMENTS = {"date": "yyyy-mm-dd", "time": "hh:mm:ss", "timestamp": "yyyy-mm-dd hh:mm:ss"}
_WIDEST = 60


class _Column(NamedTuple):
    sql: str
    number_format: str
    width: int


def write_workbook(result: DuckDBPyRelation, path: Path) -> None:
    rows, names = len(result), result.columns
    for size, limit, unit in ((rows, MAX_ROWS, "rows"), (len(names), MAX_COLUMNS, "columns")):
        if size > limit:
            raise LimitError(
                f"The result has {size:,} {unit}, and an Excel sheet holds {limit:,}. "
                "Ask for fewer, or write .parquet or .csv."
            )
    columns = [_column(result, name, column_type) for name, column_type in zip(names, result.types, strict=True)]
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet("Result")
            header = book.add_format({"bold": True, "bg_color": "#EEF1F3", "bottom": 1})
            for position, (name, column) in enumerate(zip(names, columns, strict=True)):
                sheet.set_column(position, position, column.width)
                _write_text(sheet, 0, position, name, header)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, rows, len(names) - 1)
            styles = [book.add_format({"num_format": column.number_format}) for column in columns]
            cells = result.select(", ".join(column.sql for column in columns))
            for row, values in enumerate(cells.iter_rows(), start=1):
                for position, value in enumerate(values):
                    _write_cell(sheet, row, position, value, styles[position])
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _column(result: DuckDBPyRelation, name: str, column_type: Any) -> _Column:
    value, least_width = identifier(name), len(name) + 4  # the filter's button takes room

    def measure(aggregates: str) -> tuple:
        return result.aggregate(aggregates).fetchall()[0]

    if is_number(column_type.id):
        size = f"abs({value}::DOUBLE)"
        counted = f"FILTER (isfinite({size}) AND {size} > 0)"
        smallest, largest = measure(f"coalesce(min({size}) {counted}, 1), coalesce(max({size}) {counted}, 1)")
        number_format = _number_format(name, column_type, smallest, largest)
        return _Column(value, number_format, min(max(least_width, len(f"{largest:,.0f}") + 6), 24))
    kind = "timestamp" if column_type.id.startswith("timestamp_") else column_type.id
    if kind in _MOMENTS:
        (fits,) = (True,) if kind == "time" else measure(f"bool_and({_is_excel_date(value)}) IS NOT false")
        if fits:
            return _Column(f"{value}::{kind}", _MOMENTS[kind], max(least_width, len(_MOMENTS[kind]) + 2))
    if kind == "boolean":
        return _Column(value, "General", max(least_width, 8))
    text = _as_text(value, column_type)
    (longest,) = measure(f"coalesce(max(length({text})), 0)")
    if longest > MAX_CELL_LENGTH:
        raise LimitError(
            f"A value of {name} has {longest:,} characters, and an Excel cell holds {MAX_CELL_LENGTH:,}. "
            "Leave that column out, or write .parquet or .csv."
        )
    return _Column(text, "@", min(max(least_width, round(longest * 1.2) + 2), _WIDEST))


def _is_excel_date(value: str) -> str:
    return f"isfinite({value}) AND year({value}) BETWEEN {_FIRST_YEAR} AND 9999"


def _number_format(name: str, column_type: Any, smallest: float, largest: float) -> str:
    """Enough decimals to show two digits of the smallest value. The cell keeps the rest."""

    def decimals(number: float) -> int:
        return max(2, 1 - math.floor(math.log10(number)))

    if column_type.id not in ("float", "double", "decimal"):
        is_count = name.endswith("count") or name in ("baskets", "customers")
        return "#,##0" if is_count else "0"  # other whole numbers may be ids or years
    if name in _SHARES and largest <= 1 and decimals(smallest * 100) <= 6:
        return f"0.{'0' * decimals(smallest * 100)}%"
    places = dict(column_type.children)["scale"] if column_type.id == "decimal" else decimals(smallest)
    return f"#,##0.{'0' * places}".rstrip(".") if places <= 6 else "General"


def _as_text(value: str, column_type: Any) -> str:
    """An itemset reads `bread + jam`, and a sequence of them `bread + jam → tea`."""
    if column_type.id not in ("list", "array"):
        return f"{value}::VARCHAR"
    member = dict(column_type.children)["child"]
    joint = " → " if member.id in ("list", "array") else " + "
    members = f"list_transform({value}, lambda member: coalesce({_as_text('member', member)}, 'NULL'))"
    return f"array_to_string({members}, '{joint}')"


def _write_cell(sheet: Worksheet, row: int, column: int, value: object, style: object) -> None:
    write: Callable[..., object] = sheet.write_number
    match value:
        case None:
            return
        case bool():
            write = sheet.write_boolean
        case date() | time():
            write = sheet.write_datetime
        case float() if not math.isfinite(value):
            value = str(Decimal(value))
        case int() | Decimal() if len(str(value).strip("-0.").replace(".", "")) > _EXACT_DIGITS:
            value = str(value)  # as a number, a long id would lose its last digits
    if isinstance(value, str):
        _write_text(sheet, row, column, value, style)
    else:
        write(row, column, value, style)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: object) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
