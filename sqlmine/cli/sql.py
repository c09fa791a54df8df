"""sqlmine sql"""

import sys
from collections import deque
from pathlib import Path
from typing import Annotated

import typer

from sqlmine.cli import parameters
from sqlmine.cli.database import connection, is_missing, no_database
from sqlmine.cli.formats import DATA_SUFFIXES, Format
from sqlmine.cli.interrupts import stay_on_interrupt
from sqlmine.cli.terminal import say
from sqlmine.errors import InputError, OptionError


def _decoded(script: bytes, origin: str) -> str:
    """Python's default would be the locale's encoding, in which Windows reads 'café' as another word."""
    try:
        return script.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{origin} is not UTF-8 at byte {error.start:,}. Save the SQL as UTF-8.") from error


def sql(
    query: Annotated[str | None, typer.Argument(help="Statements, separated by semicolons.")] = None,
    file: Annotated[Path | None, typer.Option(help="Run this file.", exists=True, dir_okay=False)] = None,
    db: parameters.Database = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Open --db without the right to change it.")] = False,
    output_format: parameters.OutputFormat = Format.table,
    limit: parameters.Limit = None,
    output: parameters.Output = None,
    threads: parameters.Threads = None,
    memory_limit: parameters.MemoryLimit = None,
    scheduler: parameters.Scheduler = None,
) -> None:
    """Run SQL with the mining functions, or open a shell.

    With neither a query nor --file, it reads standard input; on a terminal, that is the shell.
    """
    from sqlmine.cli.output import check_output, write_result
    from sqlmine.cli.statements import only_reads, print_results, results

    if file is not None:
        if query is not None:
            raise OptionError("Give a query or --file, not both.")
        query = _decoded(file.read_bytes(), str(file))
    if query is None and not sys.stdin.isatty():
        query = _decoded(sys.stdin.buffer.read(), "Standard input")
    if output is not None:
        check_output(output, DATA_SUFFIXES)
    elif query is None:
        stay_on_interrupt()
        if is_missing(db) and not read_only:
            say(f"Note: {db} did not exist, so this is a new, empty database.")
    if query is not None and is_missing(db) and only_reads(query):
        raise no_database(db)

    with connection(db, read_only=read_only, threads=threads, memory_limit=memory_limit, scheduler=scheduler) as con:
        if output is not None:
            last = deque(results(con, query or ""), maxlen=1)
            if not last:
                raise OptionError("--output has nothing to write. Give a query that returns rows.")
            write_result(last[0], output)
        elif query is not None:
            print_results(con, query, output_format, limit)
        else:
            from sqlmine.cli.shell import run_shell

            run_shell(con, output_format, limit)
