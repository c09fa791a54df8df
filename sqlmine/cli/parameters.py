"""Arguments and options that several commands share."""

import inspect
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli.formats import DATA_SUFFIXES, SCREEN_ROWS, Format
from sqlmine.errors import OptionError
from sqlmine.functions import TABLE_FUNCTIONS
from sqlmine.options import Expression, Items, Option, Value
from sqlmine.options import flag as parse_flag
from sqlmine.shell_words import flag

Source = Annotated[str, typer.Argument(metavar="SOURCE", help="A table or view of --db, a file, or a quoted glob.")]
Database = Annotated[Path | None, typer.Option("--db", help="A DuckDB file. Without it, nothing is kept.")]
Output = Annotated[Path | None, typer.Option(help=f"Write a file: {', '.join(DATA_SUFFIXES)}.", dir_okay=False)]
OutputFormat = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
Limit = Annotated[
    int | None,
    typer.Option(min=0, help=f"Print this many rows. Default: {SCREEN_ROWS} in a table on a terminal, else all."),
]
Threads = Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")]
MemoryLimit = Annotated[str | None, typer.Option(help="DuckDB's memory_limit, such as 2GB.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Mine on the workers of this Dask scheduler.")]

THRESHOLDS = ("min_support", "min_count", "top")
_OPENED = ("source", "basket", "item")  # these come from the SOURCE argument and the reading options


def mining_options(*functions: str, without: str = "") -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command that takes `**options` a flag for each option of these SQL functions."""
    declared: dict[str, Option] = {}
    for function in functions:
        declared = TABLE_FUNCTIONS[function].declared | declared
    names = [name for name in declared if name not in (*_OPENED, without)]

    def parameter(name: str) -> inspect.Parameter:
        """Values are taken as text, so that the declaration's own checks are the only ones."""
        own, spelling = declared[name], flag(name)
        kind: Any = str | None
        option = typer.Option(spelling, help=own.help, metavar="COLUMN" if isinstance(own, Expression) else "VALUE")
        if isinstance(own, Items):
            kind, option = (
                list[str] | None,
                typer.Option(spelling, help=f"{own.help} Repeat it for each.", metavar="ITEM"),
            )
        elif isinstance(own, Value) and own.parse is parse_flag:
            kind, option = bool | None, typer.Option(f"{spelling}/--no-{spelling[2:]}", help=own.help)
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option])

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _options = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*own, *map(parameter, names)])  # type: ignore[attr-defined]
        return command

    return decorate


def _as_typed(text: Any) -> Any:
    """A number stays a number in the SQL that is written for it."""
    if not (isinstance(text, str) and re.fullmatch(r"\d{1,18}(\.\d{1,18})?", text)):
        return text
    return Decimal(text) if "." in text else int(text)


def checked_options(function: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. They are checked before any file is read, and errors name them as flags."""
    declaration, given = (
        TABLE_FUNCTIONS[function],
        {name: value for name, value in options.items() if value is not None},
    )
    if unfit := [flag(name) for name in given if name not in declaration.declared]:
        raise OptionError(f"{function} has no {' or '.join(unfit)}. Leave it out, or mine another kind.")
    try:
        declaration.checked({name: str(value) for name, value in given.items()})
    except OptionError as error:
        names = re.compile(rf"\b({'|'.join(declaration.all_of(Value))})\b(?: :=)?")
        raise OptionError(names.sub(lambda match: flag(match[1]), str(error))) from error
    return given | {name: _as_typed(given[name]) for name in declaration.all_of(Value) if name in given}
