"""Tables other than the baskets, such as names or saved rules, from the database or from a file."""

from duckdb import DuckDBPyConnection

from sqlmine.cli.baskets import tables
from sqlmine.cli.reading import ReadingOptions
from sqlmine.cli.terminal import progress


def stored_table(con: DuckDBPyConnection, name: str) -> str | None:
    """The SQL name of the table or view that the user means, if the database has one."""
    return tables(con).get(name.lower())


def open_file(con: DuckDBPyConnection, file: str, reading: ReadingOptions) -> str:
    """Read a file as a plain table, and return its SQL name."""
    from sqlmine.loading import open_table

    with progress(con, f"Reading {file}"):
        return open_table(con, [file], **reading)
