"""Arguments and options that several commands share."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli.formats import DATA_SUFFIXES, SCREEN_ROWS, Format
from sqlmine.errors import OptionError
from sqlmine.options import FUNCTIONS, ITEM_LISTS, OPTIONS, parse_options

Source = Annotated[str, typer.Argument(metavar="SOURCE", help="A table or view of --db, a file, or a quoted glob.")]
Database = Annotated[Path | None, typer.Option("--db", help="A DuckDB file. Without it, nothing is kept.")]
Basket = Annotated[str | None, typer.Option(help="The column or SQL expression that tells baskets apart.")]
Item = Annotated[str | None, typer.Option(help="The column or SQL expression that holds the items.")]
Layout = Annotated[str | None, typer.Option(help="How a file is laid out, as for load.")]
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
_TYPES: dict[str, object] = {
    **dict.fromkeys(["min_support", "min_confidence", "min_lift"], float | None),
    **dict.fromkeys(ITEM_LISTS, list[str] | None),
    "per": str | None,
    "prune_redundant": bool | None,
}


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def mining_options(*functions: str, without: str = "") -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command that takes `**options` a flag for each option of these SQL functions."""
    names = [name for name in OPTIONS if name != without and any(name in FUNCTIONS[f].options for f in functions)]

    def parameter(name: str) -> inspect.Parameter:
        repeat = " Repeat the option for each item." if name in ITEM_LISTS else ""
        option = typer.Option(flag(name), help=OPTIONS[name].help + repeat)
        annotation = Annotated[_TYPES.get(name, int | None), option]  # type: ignore[valid-type]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _options = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*own, *map(parameter, names)])  # type: ignore[attr-defined]
        return command

    return decorate


def checked_options(function: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. They are checked before any file is read, and errors name them as flags."""
    given = {name: value for name, value in options.items() if value is not None}
    if unfit := [flag(name) for name in given if name not in FUNCTIONS[function].options]:
        raise OptionError(f"{function} has no {' or '.join(unfit)}. Leave it out, or mine another kind.")
    try:
        parse_options(function, {name: str(value) for name, value in given.items()})
    except OptionError as error:
        names = re.compile(rf"\b({'|'.join(options)})\b(?: :=)?")
        raise OptionError(names.sub(lambda match: flag(match[1]), str(error))) from error
    return given
