"""What a report is made from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Input:
    """A table or file that the report reads, and how a reader of the page gets at it in `sqlmine sql`."""

    sql: str  # its name on this connection, which for a file is a path or a temporary table
    shown: str  # its name on the page
    command: str = ""  # the dot command that gives a file that name


@dataclass(frozen=True)
class Mining:
    call: Callable[..., str]  # writes a call of a function on the baskets, with the options that it is given
    function: str
    options: Mapping[str, Any]

    def call_plainly(self, function: str, **options: Any) -> str:
        """A call with these options only, that counts the baskets as the report's search does."""
        return self.call(function, **{name: self.options[name] for name in self.options.keys() & {"weight"}} | options)


@dataclass(frozen=True)
class Request:
    rows: Mining | str  # or the name of a table that has them already
    inputs: Sequence[Input]
    database: str | None = None  # its file name
    naming: Callable[[str], str] | None = None  # writes a query that puts names for the items in a table
