"""sqlmine mine"""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.formats import DATA_SUFFIXES, Format
from sqlmine.cli.names import NameColumn, NameKey, Names, open_lookup
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.terminal import progress, say, say_written
from sqlmine.errors import OptionError
from sqlmine.functions import TABLE_FUNCTIONS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_COMMANDS = {
    function.command.kind: (name, function.command) for name, function in TABLE_FUNCTIONS.items() if function.command
}
Kind = StrEnum("Kind", list(_COMMANDS))  # type: ignore[misc]


def _for_printing(result: DuckDBPyRelation, output_format: Format) -> DuckDBPyRelation:
    """Round the measures to four decimals, or to three digits of a number too small for that. `per` comes first."""
    from sqlmine.engine.quoting import identifier

    columns = zip(result.columns[1:], result.types[1:], strict=True)
    measures = [identifier(name) for name, column_type in columns if column_type.id == "double"]
    if output_format is not Format.table or not measures:
        return result
    rounded = "CASE WHEN abs({0}) < 0.001 THEN printf('%.3g', {0})::DOUBLE ELSE round({0}, 4) END AS {0}"
    return result.select(f"* REPLACE ({', '.join(map(rounded.format, measures))})")


def _store(con: DuckDBPyConnection, query: str, table: str, replace: bool) -> None:
    from sqlmine.engine.quoting import identifier

    # One statement is one transaction: a run that fails or is killed leaves the old table.
    with progress(con, "Mining"):
        ((rows,),) = con.execute(f"CREATE {'OR REPLACE ' * replace}TABLE {identifier(table)} AS {query}").fetchall()
    say_written(rows, f"the table {table}")


@parameters.mining_options(*(name for name, _ in _COMMANDS.values()))
@reading_options
def mine(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help=f"One of: {', '.join(_COMMANDS)}.")],
    source: parameters.Source,
    db: parameters.Database = None,
    names: Names = None,
    name_key: NameKey = None,
    name_column: NameColumn = None,
    into: Annotated[str | None, typer.Option(metavar="TABLE", help="Write a table of --db.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let --into replace a table.")] = False,
    output: parameters.Output = None,
    output_format: parameters.OutputFormat = Format.table,
    limit: parameters.Limit = None,
    threads: parameters.Threads = None,
    memory_limit: parameters.MemoryLimit = None,
    scheduler: parameters.Scheduler = None,
    *,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Mine itemsets, rules or other patterns from a table or a file."""
    from sqlmine.cli.baskets import mining_call, tables
    from sqlmine.cli.output import check_output, print_result, write_result

    function, command = _COMMANDS[kind]
    options = parameters.checked_options(function, options)
    if into is not None and output is not None:
        raise OptionError("Give --into or --output, not both.")
    if into is not None and db is None:
        raise OptionError("--into needs --db, the database to keep the table in.")
    if limit is not None and (into or output):
        raise OptionError("--limit is for printed rows. To write fewer, use --top or a higher threshold.")
    if output is not None:
        check_output(output, DATA_SUFFIXES, source)

    with connection(
        db, read_only=not into, threads=threads, memory_limit=memory_limit, scheduler=scheduler, only=function
    ) as con:
        if into and not replace and into.lower() in tables(con):
            raise OptionError(f"The table {into} exists. Add --replace to overwrite it, or choose another name.")
        query = mining_call(con, function, source, reading, options)
        if lookup := open_lookup(con, names, name_key, name_column, reading.get("item")):
            query = lookup.around(query)
        if into:
            _store(con, query, into, replace)
            return
        with progress(con, "Mining"):
            result = con.sql(query).materialize()
        best_first = result.order(f"{command.order}, #1")
        if output is not None:
            write_result(best_first if output.suffix.lower() == ".xlsx" else result, output)
        else:
            print_result(_for_printing(best_first, output_format), output_format, limit)
        if not len(result):
            say(command.if_empty)
