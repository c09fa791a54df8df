"""sqlmine load: files into a table."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sqlmine.cli.interrupts import on_interrupt
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.terminal import printable, progress, say, suggested_command

if TYPE_CHECKING:
    from sqlmine.loading import Loaded

# DuckDB's own default is most of the machine, which it fills with blocks that are already written.
DEFAULT_MEMORY_LIMIT = f"{256 * max(4, os.cpu_count() or 1)}MB"


@reading_options
def load(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, or quoted globs.")],
    db: Annotated[Path, typer.Option(help="The DuckDB file. It is created if need be.", dir_okay=False)],
    table: Annotated[str, typer.Option(help="The table to write.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the table if it exists.")] = False,
    append: Annotated[bool, typer.Option("--append", help="Add to the table if it exists.")] = False,
    allow_repeats: Annotated[
        bool, typer.Option("--allow-repeats", help="Append baskets with no ids even if they seem to be loaded already.")
    ] = False,
    memory_limit: Annotated[str, typer.Option(help="DuckDB's memory_limit for the load.")] = DEFAULT_MEMORY_LIMIT,
    *,
    reading: ReadingOptions,
) -> None:
    """Load files into a table, all or nothing. What the options leave out is recognised."""
    import duckdb

    from sqlmine import loading

    is_new = not db.exists()
    try:
        with (
            duckdb.connect(str(db), config={"memory_limit": memory_limit}) as con,
            on_interrupt(con.interrupt),
            progress(con, f"Loading {table}"),
        ):
            loaded = loading.load(
                con, files, table, replace=replace, append=append, allow_repeats=allow_repeats, **reading
            )
    except Exception:
        if is_new:
            db.unlink(missing_ok=True)
        raise
    for note in loaded.notes:
        say(f"Note: {note}")
    print(printable(f"Loaded {table}: layout {loaded.layout}, {loaded.baskets:,} baskets, {loaded.items:,} items."))
    print(loaded.rows)
    if append:
        print(f"Added {loaded.added:,} baskets to the {loaded.baskets - loaded.added:,} that were there.")
    print(f"Try: {suggested_command('sql', '--db', db, _query_to_try(loaded))}")


def _query_to_try(loaded: Loaded) -> str:
    from sqlmine.loading.sql import readable_identifier

    columns = f"{loaded.basket}, {loaded.item}" if loaded.basket else f"item := {loaded.item}"
    return f"FROM frequent_itemsets({readable_identifier(loaded.table)}, {columns}, top := 10, min_size := 2)"
