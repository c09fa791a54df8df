"""Baskets as Python users have them, with no column to name: a list of baskets, or a one-hot frame."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.mining.runtime.arrays import lists_of, starts_of, take


def as_baskets(source: Any) -> dict[str, Any]:
    """Return the `source` and `item` arguments for a table with a list for each basket, or nothing if it is neither."""
    if isinstance(source, list | tuple | Iterator):
        return {"source": pa.table({"items": _listed(source)}), "item": "items"}
    if isinstance(source, str | os.PathLike) or not hasattr(source, "columns") or hasattr(source, "sql_query"):
        return {}
    names = source.column_names if isinstance(source, pa.Table) else list(source.columns)
    holders = []
    for name in names:
        column = np.asarray(source[name])
        if column.dtype.kind not in "biuf" or not np.all((column == 0) | (column == 1) | (column != column)):
            return {}
        holders.append(np.flatnonzero(column == 1))
    rows = np.concatenate([np.empty(0, np.int64), *holders])
    items = np.repeat(np.arange(len(names)), list(map(len, holders)))[np.argsort(rows, kind="stable")]
    lists = lists_of(starts_of(np.bincount(rows, minlength=len(source))), take(_items(names), items))
    return {"source": pa.table({"items": lists}), "item": "items"}


def _items(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"The items must all have one type, but: {error}") from None


def _listed(baskets: Iterable[Any]) -> pa.Array:
    lists = []
    for basket in baskets:
        if isinstance(basket, str | bytes | dict) or not isinstance(basket, Iterable):
            raise InputError(
                f"A basket must be a list, tuple or set of items, but one is {basket!r:.60}: wrap or split it."
            )
        lists.append(list(basket))
    return lists_of(starts_of(np.fromiter(map(len, lists), np.int64)), _items([item for own in lists for item in own]))
