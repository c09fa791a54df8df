"""The rows of the page's table, packed for its script.

Each distinct value of a column is sent once, in ascending order, and a cell is its position there. So the script sorts
and shows cells without knowing how they are compared or written. A list of items is a list of positions in `items`.
"""

import math
from decimal import Decimal
from typing import Any

from sqlmine.report.contents import Contents
from sqlmine.report.kinds import ITEM_COLUMNS, Column
from sqlmine.report.queries import Row

_MISSING = -1


def listing_data(contents: Contents) -> dict[str, Any]:
    rows, sides = contents.listed.rows, contents.shape.kind.sides
    items = sorted({item for row in rows for side in sides for item in _items(row, side)}, key=_alphabetical)
    positions = {item: position for position, item in enumerate(items)}

    def cells(column: Column) -> dict[str, Any]:
        if column.name not in ITEM_COLUMNS:
            return _ranked_cells(column, [row[column.name] for row in rows])
        return {"type": "items", "cells": [[positions[item] for item in _items(row, column)] for row in rows]}

    columns = [
        {"name": column.name, "heading": column.heading, **cells(column)}
        for column in contents.shape.columns
        if column.name != "customers" or any(row["customers"] != row["count"] for row in rows)
    ]
    return {"noun": contents.shape.kind.noun, "size": len(rows), "items": items, "columns": columns}


def _items(row: Row, side: Column) -> list[str]:
    return [item for item in row[side.name] or () if item is not None]


def _alphabetical(text: str) -> tuple[str, str]:
    return text.casefold(), text


def _is_number(value: Any) -> bool:
    return type(value) in (int, float, Decimal) and math.isfinite(value)


def _ranked_cells(column: Column, values: list[Any]) -> dict[str, Any]:
    is_numeric = all(_is_number(value) for value in values if value is not None)
    if not is_numeric:
        values = [None if value is None else str(value) for value in values]
    elif column.text is str:  # a stored table's own column, whose floats would show all their digits
        values = [float(f"{value:.6g}") if isinstance(value, float) and abs(value) < 1e4 else value for value in values]
    distinct = sorted(set(values) - {None}, key=None if is_numeric else _alphabetical)
    ranks = {value: rank for rank, value in enumerate(distinct)}
    packed = {
        "type": "number" if is_numeric else "text",
        "texts": list(map(column.text, distinct)),
        "cells": [ranks.get(value, _MISSING) for value in values],
    }
    # The scatter plot needs more digits of this one than are shown.
    return packed | ({"values": [round(value, 4) for value in distinct]} if column.name == "confidence" else {})
