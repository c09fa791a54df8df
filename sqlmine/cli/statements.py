"""Running a user's SQL, for the sql command and the shell."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from sqlmine.cli.formats import Format
from sqlmine.cli.output import print_result
from sqlmine.cli.terminal import printable_lines, progress


def results(con: DuckDBPyConnection, script: str) -> Iterator[DuckDBPyRelation]:
    """Run the statements in turn, and yield the rows of those that ask for any."""
    for statement in con.extract_statements(script):
        with progress(con, "Running"):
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
