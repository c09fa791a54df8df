"""The tables and files that a report reads, and what its page says of where they are."""

from glob import has_magic
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from sqlmine.cli.baskets import Baskets, open_baskets
from sqlmine.cli.files_in_sql import BASKETS, IMPORT, write_command
from sqlmine.cli.reading import ReadingOptions
from sqlmine.cli.tables import open_file, stored_table
from sqlmine.errors import SqlmineError
from sqlmine.report import Input, holds_results


def without_folders(file: str) -> str:
    """A page is sent on, so it says nothing of folders outside the current one. A glob keeps its wildcards."""
    path = Path(file)
    if not (path.anchor or ".." in path.parts or file.startswith("~")):
        return path.as_posix()
    wild = [position for position, part in enumerate(path.parts) if has_magic(part) and not path.exists()]
    return "/".join(path.parts[min(wild, default=-1) :])


def page_input(
    con: DuckDBPyConnection, typed: str, sql: str, command: str, name: str, reading: ReadingOptions
) -> Input:
    """`typed` is the user's name for what has the name `sql`. If it is a file, `command` opens it as `name`."""
    if stored_table(con, typed):
        return Input(sql, sql)
    return Input(sql, name, write_command(command, without_folders(typed), name, reading))


def basket_input(con: DuckDBPyConnection, source: str, reading: ReadingOptions) -> tuple[Baskets, Input]:
    baskets = open_baskets(con, source, reading)
    return baskets, page_input(con, source, baskets.source, BASKETS, "baskets_file", reading)


def names_input(con: DuckDBPyConnection, names: str, table: str) -> Input:
    return page_input(con, names, table, IMPORT, "names_file", {})


def results_input(con: DuckDBPyConnection, source: str, reading: ReadingOptions) -> Input | None:
    """The source, if it holds rules or findings rather than baskets."""
    if reading.keys() & {"basket", "item", "layout"}:
        return None
    if table := stored_table(con, source):
        return Input(table, table) if holds_results(con, table) else None
    try:
        table = open_file(con, source, reading)
    except (SqlmineError, duckdb.Error):
        return None  # a file of baskets need not be a table, and reading it as baskets will say what else is wrong
    if holds_results(con, table):
        return page_input(con, source, table, IMPORT, "results_file", reading)
    con.execute(f"DROP TABLE {table}")
    return None
