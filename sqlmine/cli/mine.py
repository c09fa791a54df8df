"""sqlmine mine"""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.formats import DATA_SUFFIXES, Format
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.terminal import progress, say, say_written
from sqlmine.errors import OptionError
from sqlmine.options import KINDS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_FUNCTIONS = {kind: f"{kind}_itemsets" for kind in KINDS} | {"rules": "association_rules"}
Kind = StrEnum("Kind", list(_FUNCTIONS))  # type: ignore[misc]


def _best_first(result: DuckDBPyRelation, kind: str, output_format: Format) -> DuckDBPyRelation:
    order = "lift DESC, count DESC, antecedent, consequent" if kind == "rules" else "count DESC, size, itemset"
    result = result.order(f"{order}, #1")
    if output_format is not Format.table:
        return result
    measures = ["support", "confidence", "lift", "leverage", "conviction"] if kind == "rules" else ["support"]
    # Four decimals, or three digits of a number too small for that.
    rounded = "CASE WHEN abs({0}) < 0.001 THEN printf('%.3g', {0})::DOUBLE ELSE round({0}, 4) END AS {0}"
    return result.select(f"* REPLACE ({', '.join(map(rounded.format, measures))})")


def _store(con: DuckDBPyConnection, query: str, table: str, replace: bool) -> None:
    from sqlmine.engine.quoting import identifier

    # One statement is one transaction: a run that fails or is killed leaves the old table.
    with progress(con, "Mining"):
        ((rows,),) = con.execute(f"CREATE {'OR REPLACE ' * replace}TABLE {identifier(table)} AS {query}").fetchall()
    say_written(rows, f"the table {table}")


@parameters.mining_options(*_FUNCTIONS.values())
@reading_options
def mine(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help=f"One of: {', '.join(_FUNCTIONS)}.")],
    source: parameters.Source,
    db: parameters.Database = None,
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
    """Mine itemsets or rules from a table or a file."""
    from sqlmine.cli.baskets import open_baskets, tables
    from sqlmine.cli.output import check_output, print_result, write_result

    function = _FUNCTIONS[kind]
    options = parameters.checked_options(function, options)
    if into is not None and output is not None:
        raise OptionError("Give --into or --output, not both.")
    if into is not None and db is None:
        raise OptionError("--into needs --db, the database to keep the table in.")
    if limit is not None and (into or output):
        raise OptionError("--limit is for printed rows. To write fewer, use --top or a higher threshold.")
    if output is not None:
        check_output(output, DATA_SUFFIXES, source)

    with connection(db, read_only=not into, threads=threads, memory_limit=memory_limit, scheduler=scheduler) as con:
        if into and not replace and into.lower() in tables(con):
            raise OptionError(f"The table {into} exists. Add --replace to overwrite it, or choose another name.")
        query = open_baskets(con, source, reading).call(function, **options)
        if into:
            _store(con, query, into, replace)
            return
        with progress(con, "Mining"):
            result = con.sql(query).materialize()
        if output is not None:
            write_result(result, output)
        else:
            print_result(_best_first(result, kind, output_format), output_format, limit)
        if not len(result):
            say("Nothing meets these options. Try a lower --min-support or --min-count.")
