"""The list of commands, and how any of them ends on an error."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from sqlmine.cli.compile import compile
from sqlmine.cli.demo import demo
from sqlmine.cli.interrupts import INTERRUPTED, is_interrupt, leave_on_interrupt
from sqlmine.cli.load import load
from sqlmine.cli.mine import mine
from sqlmine.cli.report import report
from sqlmine.cli.sql import sql
from sqlmine.cli.terminal import complain, user_errors, write_utf8

app = typer.Typer(
    help="Mine itemsets and association rules inside DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # typer ends quietly when the reader, such as head, has had enough
    except Exception as error:
        if is_interrupt(error):
            raise typer.Exit(INTERRUPTED) from error
        if not isinstance(error, user_errors()):
            raise
        complain(error)
        raise typer.Exit(1) from error


for _command in (demo, load, mine, sql, report, compile):
    app.command()(_without_traceback()(_command))


def main() -> None:
    # Imports make many objects that live to the end, and looking through them for cycles would slow a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    leave_on_interrupt()
    write_utf8()
    # We expand globs ourselves. On Windows typer would do so too, even in quotes, and turn the $$ of SQL into $.
    app(windows_expand_args=False)
