"""The dot commands of `sqlmine sql` that give a file a name to query it by. The report writes them into its SQL."""

import shlex
from collections.abc import Iterator
from typing import Annotated

import typer
from duckdb import DuckDBPyConnection

from sqlmine.cli.baskets import open_baskets
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.tables import open_file
from sqlmine.engine.quoting import identifier
from sqlmine.errors import OptionError
from sqlmine.shell_words import flag

BASKETS, IMPORT = ".baskets", ".import"

_parser = typer.Typer(add_completion=False)


def split_commands(script: str) -> tuple[list[str], str]:
    """The dot commands at the start of a script, and the SQL after them."""
    commands = []
    while script.lstrip().startswith((BASKETS, IMPORT)):
        line, _, script = script.lstrip().partition("\n")
        commands.append(line)
    return commands, script


def write_command(command: str, file: str, name: str, reading: ReadingOptions) -> str:
    return shlex.join([command, file, name, *_flags(reading)])


def _flags(reading: ReadingOptions) -> Iterator[str]:
    for name, value in reading.items():
        if isinstance(value, bool):
            yield flag(name if value else f"no_{name}")
        else:
            for one in value if isinstance(value, list) else [value]:
                yield from (flag(name), str(one))


def run_command(con: DuckDBPyConnection, line: str) -> None:
    try:
        command, *words = shlex.split(line)
        _parser(words, prog_name=command, obj=con, standalone_mode=False)
    except (ValueError, typer.TyperException) as error:
        reason = error.format_message() if hasattr(error, "format_message") else f"{error}."
        raise OptionError(f"{reason} Write {line.split()[0]} FILE NAME, and then any reading options.") from error


@_parser.command()
@reading_options
def _open(
    context: typer.Context,
    file: Annotated[str, typer.Argument()],
    name: Annotated[str, typer.Argument()],
    reading: ReadingOptions,
) -> None:
    """Read a file as a temporary view."""
    con = context.obj
    table = open_baskets(con, file, reading).source if context.info_name == BASKETS else open_file(con, file, reading)
    con.execute(f"CREATE OR REPLACE TEMP VIEW {identifier(name)} AS FROM {table}")
