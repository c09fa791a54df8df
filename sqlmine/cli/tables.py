"""Tables other than the baskets, such as names or saved rules, from the database or from a file."""

import uuid

from duckdb import DuckDBPyConnection

from sqlmine.cli.baskets import tables
from sqlmine.cli.reading import ReadingOptions
from sqlmine.engine.quoting import literal


def stored_table(con: DuckDBPyConnection, name: str) -> str | None:
    """The SQL name of the table or view that the user means, if the database has one."""
    return tables(con).get(name.lower())


def open_file(con: DuckDBPyConnection, file: str, reading: ReadingOptions) -> str:
    name = f"sqlmine_table_{uuid.uuid4().hex[:8]}"
    con.execute(f"CREATE TEMP VIEW {name} AS FROM {literal(file)}")
    return name
