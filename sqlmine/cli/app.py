"""The list of commands, and how any of them ends on an error."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperCommand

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

# For each flag that people give a percentage, the one that takes it as a fraction.
_FRACTION_FLAGS = {
    "--min-support": "--min-support",
    "--min-count": "--min-support",
    "--min-confidence": "--min-confidence",
}


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Say what to write for a percentage, which typer only calls invalid."""
        typed = " ".join(args)  # parsing empties the list
        try:
            return super().parse_args(ctx, args)
        except typer.BadParameter as error:
            flag = error.param.opts[0] if error.param else ""
            percent = re.search(rf"{re.escape(flag)}[ =](\d*\.?\d+) ?%", typed)
            if percent and flag in _FRACTION_FLAGS:
                fraction = f"{float(percent[1]) / 100:.12g}"
                error.message = f"for {percent[1]}% of the baskets, write {_FRACTION_FLAGS[flag]} {fraction}."
            raise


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


for _command in (demo, load, mine, sql, report):
    app.command(cls=_Command)(_without_traceback()(_command))


def main() -> None:
    leave_on_interrupt()
    write_utf8()
    # We expand globs ourselves. On Windows typer would do so too, even in quotes, and turn the $$ of SQL into $.
    app(windows_expand_args=False)
