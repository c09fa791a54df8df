"""Messages and progress, on standard error."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import TYPE_CHECKING
from weakref import WeakSet

import sqlmine
from sqlmine.errors import SqlmineError
from sqlmine.shell_words import shell_words

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from rich.console import RenderableType

# C0 and C1 controls, line separators, and the marks that reverse the text after them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_measured: WeakSet[DuckDBPyConnection] = WeakSet()


def write_utf8() -> None:
    """Redirected, Python writes the locale's encoding. On Windows that lacks most of the world's letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, line breaks included: ESC becomes `\\x1b`."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def say(message: str) -> None:
    print(printable_lines(message), file=sys.stderr)


def suggested_command(*arguments: object) -> str:
    """A sqlmine command that can be pasted into the user's shell."""
    return printable(shell_words("sqlmine", *arguments))


def say_written(rows: int, place: object) -> None:
    say(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {place}.")


def user_errors() -> tuple[type[Exception], ...]:
    """The exceptions that are the user's to fix, and so get a message instead of a traceback."""
    import duckdb

    return SqlmineError, duckdb.Error, OSError, UnicodeError


def complain(error: BaseException) -> None:
    say(f"Error: {str(error).removeprefix('Invalid Input Error: ')}")


def _measure_progress(con: DuckDBPyConnection) -> None:
    """DuckDB measures progress only while its own bar is enabled, and would print that among the rows.

    This is set once, before the user's first statement: after a failed transaction or a locked configuration, it fails.
    """
    if con not in _measured:
        con.execute(f"SET enable_progress_bar_print = false; SET enable_progress_bar = {sys.stderr.isatty()}")
        _measured.add(con)


@contextmanager
def progress(con: DuckDBPyConnection, label: str) -> Iterator[None]:
    """Show how far the work on `con` has come, if standard error is a terminal."""
    _measure_progress(con)
    if not sys.stderr.isatty():
        yield
        return

    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def status() -> RenderableType:
        scanned = con.query_progress()
        stage, done = sqlmine.progress(con) or ("", scanned / 100 if scanned > 0 else None)
        line = Table.grid(padding=(0, 1))
        line.add_row(
            Text(printable(f"{label}: {stage}" if stage else label)),
            ProgressBar(total=None if done is None else 1, completed=done or 0, width=30),
            "" if done is None else f"{done:.0%}",
        )
        return line

    with Live(console=Console(stderr=True), get_renderable=status, transient=True, redirect_stdout=False) as live:
        live.console.show_cursor()  # or a killed command would leave it hidden
        yield
