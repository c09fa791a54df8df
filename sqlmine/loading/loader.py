"""The one path from files to a table, for `load`, `mine` and `report` alike."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from sqlmine.loading.formats import open_grids
from sqlmine.loading.formats.files import find_files
from sqlmine.loading.formats.typed import Parquet
from sqlmine.loading.hints import Hints
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.layouts.recognise import recognise
from sqlmine.loading.sql import tidy_value
from sqlmine.loading.writing.census import Census
from sqlmine.loading.writing.stage import Account
from sqlmine.loading.writing.store import store
from sqlmine.loading.writing.target import Target, find_target, temporary_target

Files = Sequence[str | Path]


@dataclass(frozen=True)
class Source:
    """What to pass to a mining function. `table` is a name; `basket` and `item` are SQL."""

    table: str
    layout: str
    basket: str | None  # None if each row is a basket.
    item: str
    rows: Account
    notes: list[str]  # Choices made for the user, to show them.
    # A Parquet path or glob, and the item in it, that give the same baskets as the table. Any process can read them.
    parquet: tuple[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class Loaded(Source):
    """The numbers are those of the whole table, of which an append `added` some baskets."""

    baskets: int
    items: int
    added: int


def load(
    con: duckdb.DuckDBPyConnection,
    files: Files,
    table: str,
    *,
    replace: bool = False,
    append: bool = False,
    allow_repeats: bool = False,
    **options: Any,
) -> Loaded:
    """Load the files into `table`, all or nothing. The options are the fields of `Hints`."""
    target, hints = find_target(con, table, replace, append), Hints(**options)
    if sum(kind.endswith("]") for kind in target.old_types.values()) == 1 and not (hints.layout or hints.item):
        hints.layout = "lists"  # Even if each of the new baskets has a single item.
    with _reading(con, files, hints) as parts:
        return _load(target, parts, hints, allow_repeats)


def open_source(con: duckdb.DuckDBPyConnection, files: Files, **options: Any) -> Source:
    """Make the files minable for as long as the connection lasts, and write nothing into its database."""
    target, hints = temporary_target(con), Hints(**options)
    with _reading(con, files, hints) as parts:
        part, grid = parts[0], parts[0].grid
        if parts[1:] or not isinstance(grid, Parquet) or not part.keeps_columns or part.lists or hints.fill_down:
            return _load(target, parts, hints)
        # There is nothing to convert or skip, so there is no need for a copy.
        con.execute(f"CREATE TEMP VIEW {target.name} AS {part.select()}")
        census = Census(target, part)
        census.verify()
        item, path = census.item, grid.plain_path(str(files[0])) if len(files) == 1 else None
        if dict(zip(grid.names, grid.types, strict=True)).get(part.item) == "VARCHAR":
            item = tidy_value(item, nothing="")
        is_whole = list(part.columns) == grid.names
        parquet = (path, item) if path and is_whole else None
        rows = Account(census.rows(), Counter())
        return Source(target.name, part.layout, census.basket, census.item, rows, part.notes, parquet)


def open_table(con: duckdb.DuckDBPyConnection, files: Files, **options: Any) -> str:
    """Read files that have a header as a temporary table with typed columns and no basket layout. Return its name."""
    target, hints = temporary_target(con), Hints(**options)
    with _reading(con, files, hints, as_table=True) as parts:
        store(target, parts, hints)
    return target.name


@contextmanager
def _reading(
    con: duckdb.DuckDBPyConnection, files: Files, hints: Hints, as_table: bool = False
) -> Iterator[list[Part]]:
    """The files' parts, within a transaction."""
    paths = find_files(files)
    with tempfile.TemporaryDirectory(prefix="sqlmine-load-") as scratch:
        con.begin()
        try:
            grids = open_grids(con, paths, hints, Path(scratch))
            yield recognise(grids, hints, as_table)
            for grid in grids:
                grid.close()
        except BaseException:
            con.rollback()
            raise
        con.commit()


def _load(target: Target, parts: list[Part], hints: Hints, allow_repeats: bool = False) -> Loaded:
    target.check_columns(list(parts[0].columns))
    census = Census(target, parts[0])
    old = census.count() if target.old_types else None
    rows, notes = store(target, parts, hints, allow_repeats)
    new = census.count()
    if old is None:
        census.verify()
    elif new.filled == old.filled:
        raise census.nothing_to_mine()
    items, remarks = census.items()
    notes = [*(note for part in parts for note in part.grid.notes + part.notes), *notes, *new.notes, *remarks]
    source = Source(target.name, parts[0].layout, census.basket, census.item, rows, list(dict.fromkeys(notes)))
    return Loaded(**vars(source), baskets=new.baskets, items=items, added=new.baskets - (old.baskets if old else 0))
