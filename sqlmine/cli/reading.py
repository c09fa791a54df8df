"""The options that say how to read a file, which load, mine and report share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

# The reading options that the user gave, by the name of their field in `sqlmine.loading.Hints`.
ReadingOptions = dict[str, Any]


def _option(kind: object, description: str, metavar: str | None = None, switch: str | None = None) -> object:
    names = [switch] if switch else []  # Named, it gets no --no- twin.
    return Annotated[kind, typer.Option(*names, help=description, metavar=metavar, rich_help_panel="Reading")]


_OPTIONS = {
    "basket": _option(list[str] | None, "What tells the baskets apart. Repeat it for a composite key.", "COLUMN"),
    "item": _option(str | None, "What holds the items.", "COLUMN"),
    "layout": _option(str | None, "long, lists, baskets, onehot or categorical."),
    "ignore": _option(list[str] | None, "A column to leave out. Can be repeated.", "COLUMN"),
    "present": _option(list[str] | None, "What means yes in a one-hot file. Can be repeated.", "VALUE"),
    "fill_down": _option(bool | None, "A blank basket cell means the basket above it.", switch="--fill-down"),
    "join_baskets": _option(bool | None, "Let rows join a basket whose id is taken.", switch="--join-baskets"),
    "header": _option(bool | None, "Whether the first row names the columns."),
    "id_column": _option(bool | None, "Whether the first column is an id, not an item."),
    "skip": _option(int | None, "The number of title lines above the data or its header."),
    "delimiter": _option(str | None, "Between cells: a character, tab, space or none."),
    "item_separator": _option(str | None, "Between the items inside one cell."),
    "decimal": _option(str | None, "The decimal mark, a point or a comma, where numbers do not show it."),
    "date_format": _option(str | None, "Such as %d/%m/%Y, where the dates do not show it."),
    "encoding": _option(str | None, "Such as cp1252 or gbk."),
    "sheet": _option(str | None, "The sheet of a workbook."),
}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each reading option, and pass those given in its parameter `reading`."""

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _OPTIONS}
        command(reading={name: value for name, value in values.items() if value is not None}, **arguments)

    own = inspect.signature(command, eval_str=True).parameters.values()
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    parameters = [*(parameter for parameter in own if parameter.name != "reading"), *flags]
    with_reading.__signature__ = inspect.Signature(sorted(parameters, key=lambda p: p.kind))  # type: ignore[attr-defined]
    return with_reading
