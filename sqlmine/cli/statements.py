"""Running a user's SQL, for the sql command and the shell."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from sqlmine.cli.files_in_sql import run_command, split_commands
from sqlmine.cli.formats import Format
from sqlmine.cli.hints import hint
from sqlmine.cli.output import print_result
from sqlmine.cli.terminal import printable_lines, progress
from sqlmine.errors import OptionError

# COPY can also fill a table, but only one that exists already.
_READING = ("SELECT", "EXPLAIN", "PRAGMA", "SET", "COPY")


@contextmanager
def _with_hints(sql: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if advice := hint(sql, error):
            raise OptionError(advice) from error
        raise


def only_reads(script: str) -> bool:
    _, script = split_commands(script)
    with _with_hints(script):
        return all(statement.type.name in _READING for statement in duckdb.extract_statements(script))


def results(con: DuckDBPyConnection, script: str) -> Iterator[DuckDBPyRelation]:
    """Run the statements in turn, and yield the rows of those that ask for any."""
    commands, script = split_commands(script)
    for command in commands:
        run_command(con, command)
    with _with_hints(script):
        statements = con.extract_statements(script)
    for statement in statements:
        with progress(con, "Running"), _with_hints(statement.query):
            result = con.sql(statement)
            if statement.type.name != "SELECT" and result.columns in (["Count"], ["Success"]):
                continue
            result = result.select("*").materialize()  # the star gives repeated column names a suffix
        yield result


def print_results(con: DuckDBPyConnection, script: str, output_format: Format, limit: int | None) -> None:
    for result in results(con, script):
        if output_format is Format.table and result.columns == ["explain_key", "explain_value"]:
            print(*(printable_lines(plan) for _, plan in result.fetchall()), sep="\n")
        else:
            print_result(result, output_format, limit)
