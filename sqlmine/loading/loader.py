"""Loading files into a table, all or nothing."""

import dataclasses
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from sqlmine.errors import InputError
from sqlmine.loading.basket_tables import write_baskets
from sqlmine.loading.column_tables import MISFIT, write_columns
from sqlmine.loading.files import find_files
from sqlmine.loading.formats import open_grids
from sqlmine.loading.grid import Grid
from sqlmine.loading.hints import Hints
from sqlmine.loading.part import Part
from sqlmine.loading.reading import Reading
from sqlmine.loading.recognise import recognise_all
from sqlmine.loading.sql import REFUSAL, readable_identifier, trimmed
from sqlmine.loading.target import Target, find_target
from sqlmine.loading.typed import Parquet


@dataclasses.dataclass(frozen=True)
class Source:
    """What to pass to a mining function. `table` is a name; `basket` and `item` are SQL expressions."""

    table: str
    layout: str
    basket: str | None  # None if each row is a basket.
    item: str
    notes: tuple[str, ...]  # Choices made for the user, to show them.
    parquet: str | None = None  # The path or glob behind a view of long Parquet files.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Loaded(Source):
    """The numbers are those of the whole table, appended rows and old ones alike."""

    baskets: int
    items: int


def load(
    con: duckdb.DuckDBPyConnection,
    files: Sequence[str | Path],
    table: str,
    *,
    replace: bool = False,
    append: bool = False,
    temporary: bool = False,
    **hints: Any,
) -> Loaded:
    """Load the files into `table` in a transaction of its own. `hints` are the fields of `Hints`."""
    target = find_target(con, table, replace, append, temporary)
    options = Hints(**hints)
    list_columns = [name for name, kind in target.old_types.items() if kind.endswith("]")]
    if len(list_columns) == 1 and not (options.layout or options.item):
        options.layout = "lists"  # Even if each of the new baskets has a single item.
    with _opened(con, files, options) as (grids, readings, scratch):
        source = _store(target, grids, readings, scratch)
    return _counted(target, source, readings[0])


def open_source(con: duckdb.DuckDBPyConnection, files: Sequence[str | Path], **hints: Any) -> Source:
    """Make the files minable for as long as the connection lasts, and write nothing into its database."""
    name = f"sqlmine_source_{uuid.uuid4().hex[:8]}"
    with _opened(con, files, Hints(**hints)) as (grids, readings, scratch):
        grid, reading = grids[0], readings[0]
        if len(grids) > 1 or not isinstance(grid, Parquet) or reading.layout != "long":
            source = _store(find_target(con, name, False, False, True), grids, readings, scratch)
            return dataclasses.replace(source, notes=(*source.notes, *_survey_items(con, source, f"FROM {name}")[1]))
    con.execute(f"CREATE TEMP VIEW {name} AS {grid.query}")
    basket, item = _expressions(reading)
    if grid.column_types and grid.column_types[reading.item or 0] == "VARCHAR":
        item = trimmed(item)  # Here and not in the view, so that it also holds for readers of `parquet`.
    return Source(name, "long", basket, item, tuple(reading.notes), str(files[0]) if len(files) == 1 else None)


@contextmanager
def _opened(
    con: duckdb.DuckDBPyConnection, files: Sequence[str | Path], hints: Hints
) -> Iterator[tuple[list[Grid], list[Reading], Path]]:
    with tempfile.TemporaryDirectory(prefix="sqlmine-load-") as folder:
        grids = open_grids(con, find_files(files), hints, Path(folder))
        yield grids, recognise_all(grids, hints), Path(folder)


def _store(target: Target, grids: list[Grid], readings: list[Reading], scratch: Path) -> Source:
    """Trust the sample first. If a later line proves it wrong, start again with more care."""
    files = list(zip(grids, readings, strict=True))
    direct = [grid.direct_scan(reading) for grid, reading in files]
    is_thorough = not any(direct)
    while True:
        parts = [
            Part(grid, reading, scan or grid.scan(reading, scratch))
            for (grid, reading), scan in zip(files, direct, strict=True)
        ]
        try:
            notes = _write(target, parts, is_thorough)
            break
        except duckdb.Error as error:
            if not _is_about_the_data(error):
                raise
            if not any(direct):
                raise InputError(_explanation(error, grids)) from None
            if is_thorough or MISFIT not in str(error):
                direct = [None] * len(files)
            is_thorough = True
    notes = [note for grid, reading in files for note in grid.notes + reading.notes] + notes
    layout = grids[0].fixed_layout or readings[0].layout
    return Source(target.name, layout, *_expressions(readings[0]), tuple(dict.fromkeys(notes)))


def _write(target: Target, parts: list[Part], is_thorough: bool) -> list[str]:
    target.con.begin()
    try:
        keeps_columns = parts[0].reading.keeps_columns
        notes = write_columns(target, parts, is_thorough) if keeps_columns else write_baskets(target, parts)
    except BaseException:
        target.con.rollback()
        raise
    target.con.commit()
    return notes


def _is_about_the_data(error: duckdb.Error) -> bool:
    is_bad_value = isinstance(error, duckdb.InvalidInputException | duckdb.ConversionException)
    return is_bad_value or any(word in str(error) for word in ("CSV", "GZIP", "zstd", "ZSTD"))


def _explanation(error: duckdb.Error, grids: list[Grid]) -> str:
    _, is_ours, message = str(error).partition(REFUSAL)
    names = ", ".join(str(grid.path) for grid in grids[:3])
    return message if is_ours else f"{names} cannot be loaded. {str(error).splitlines()[0]}"


def _expressions(reading: Reading) -> tuple[str | None, str]:
    if reading.item is None:
        return "basket", "item"
    key = [readable_identifier(reading.names[position]) for position in reading.basket]
    basket = f"({', '.join(key)})" if len(key) > 1 else key[0] if key else None
    return basket, readable_identifier(reading.names[reading.item])


def _survey_items(con: duckdb.DuckDBPyConnection, source: Source, rows: str) -> tuple[int, list[str]]:
    """Count the items, and point out those that look alike. Only the user knows if they are the same."""
    item = f"unnest({source.item})" if source.layout == "lists" else source.item
    ((items, lookalikes, example),) = con.execute(
        f"""SELECT coalesce(sum(len(spellings)), 0), count(*) FILTER (len(spellings) > 1),
                   min(list_sort(spellings)) FILTER (len(spellings) > 1)
            FROM (SELECT list(item::VARCHAR) AS spellings FROM (SELECT DISTINCT {item} AS item {rows})
                  WHERE item IS NOT NULL GROUP BY lower(nfc_normalize(item::VARCHAR)))"""
    ).fetchall()
    if not lookalikes:
        return items, []
    return items, [
        f"{lookalikes:,} of the items are spelled in ways that differ only in letter case or Unicode form, such as "
        f"{' and '.join(map(repr, example[:2]))}. They are kept apart: to merge them, mine lower(nfc_normalize(item))."
    ]


def _counted(target: Target, source: Source, reading: Reading) -> Loaded:
    key = [readable_identifier(reading.names[at]) for at in reading.basket] if reading.keeps_columns else ["basket"]
    has_basket = " AND ".join(f"{part} IS NOT NULL" for part in key) or "true"
    rows = f"FROM {target.sql} WHERE {has_basket}"
    count_baskets = f"SELECT count(*) FROM (SELECT {'DISTINCT ' + ', '.join(key) if key else 1} {rows})"
    ((baskets, strays),) = target.con.execute(
        f"SELECT ({count_baskets}), (SELECT count(*) FROM {target.sql} WHERE NOT ({has_basket}))"
    ).fetchall()
    items, notes = _survey_items(target.con, source, rows)
    notes += [f"Rows with no basket, which mining leaves out: {strays:,}."] if strays else []
    return Loaded(
        source.table, source.layout, source.basket, source.item, (*source.notes, *notes), baskets=baskets, items=items
    )
