"""--names: showing items by their names in a lookup table, for mine and report."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from sqlmine.errors import OptionError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Names = Annotated[str | None, typer.Option(metavar="TABLE", help="Show items by their names in this table or file.")]
NameKey = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of --names that holds the items.")]
NameColumn = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of --names that holds their names.")]


@dataclass(frozen=True)
class Lookup:
    """The last three arguments of `name_items`, as SQL."""

    table: str
    key: str
    name: str

    def call(self, results: str) -> str:
        return f"FROM name_items({results}, {self.table}, {self.key}, {self.name})"

    def around(self, query: str) -> str:
        return f"WITH sqlmine_unnamed AS ({query}) {self.call('sqlmine_unnamed')}"


def open_lookup(
    con: DuckDBPyConnection, names: str | None, key: str | None, name: str | None, item: str | None
) -> Lookup | None:
    """Left out, the key is the column that is called as the items are, and the name the one called `name`."""
    from sqlmine.cli.baskets import column_or_expression
    from sqlmine.cli.tables import open_file, stored_table

    if names is None:
        if key or name:
            raise OptionError("--name-key and --name-column need --names, the table or file that has those columns.")
        return None
    table = stored_table(con, names) or open_file(con, names, {})
    columns = con.sql(f"FROM {table}").columns
    spellings = {column.lower(): column for column in columns}
    key, name = key or spellings.get((item or "item").lower()), name or spellings.get("name")
    if len(columns) == 2:  # then they can only be the key and the name
        others = [column for column in columns if column.lower() not in ((key or "").lower(), (name or "").lower())]
        key, name = key or others[0], name or others[-1]
    if key is None or name is None:
        wanted = "the items with --name-key" if key is None else "the names with --name-column"
        raise OptionError(f"Say which column of {names} holds {wanted}. Its columns are: {', '.join(columns)}.")
    return Lookup(
        table, column_or_expression(con, table, "name_key", key), column_or_expression(con, table, "name_column", name)
    )
