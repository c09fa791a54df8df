"""The list of commands, and how any of them ends on an error."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from sqlmine.cli.terminal import complain, user_errors

app = typer.Typer(
    help="Mine itemsets and association rules inside DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _group() -> None:
    """Mine itemsets and association rules inside DuckDB."""


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # typer ends quietly when the reader, such as head, has had enough
    except user_errors() as error:
        complain(error)
        raise typer.Exit(1) from error


for _command in ():
    app.command()(_without_traceback()(_command))


def main() -> None:
    app()
