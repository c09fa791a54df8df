"""The table that a load writes."""

from dataclasses import dataclass, field

import duckdb

from sqlmine.engine.quoting import identifier
from sqlmine.errors import InputError, OptionError
from sqlmine.loading.typed import describe

INTEGER_TYPES = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT"]


@dataclass
class Target:
    con: duckdb.DuckDBPyConnection
    name: str
    sql: str
    is_temporary: bool
    # The columns of the table being appended to, by lower-case name. Empty if a new table is made.
    old_types: dict[str, str] = field(default_factory=dict)

    def write(self, query: str, keys: set[str]) -> list[str]:
        """Store the query's rows, and return notes. On appending, integer `keys` columns may become text."""
        if not self.old_types:
            self.con.execute(f"CREATE OR REPLACE {'TEMP ' * self.is_temporary}TABLE {self.sql} AS {query}")
            return []
        names, types = describe(self.con, query)
        if {name.lower() for name in names} != set(self.old_types):
            raise InputError(
                f"Cannot append: {self.name} has the columns {', '.join(self.old_types)}, but the file gives "
                f"{', '.join(names)}. Load it into another table, or pass --replace."
            )
        notes = []
        for name, new in zip(names, types, strict=True):
            if self.must_widen(name, new, name in keys):
                self.con.execute(f"ALTER TABLE {self.sql} ALTER {identifier(name)} TYPE {new}")
                notes.append(f"The column {name!r} became {new} to hold the new values.")
        self.con.execute(f"INSERT INTO {self.sql} BY NAME {query}")
        return notes

    def must_widen(self, name: str, new_type: str, is_key: bool) -> bool:
        """Whether the old column is of integers and would change the new values: 007 to 7, or 1.5 to 2."""
        old, new = self.old_types.get(name.lower(), "").removesuffix("[]"), new_type.removesuffix("[]")
        if old not in INTEGER_TYPES:
            return False
        return new in ("DOUBLE", "FLOAT") or (is_key and new == "VARCHAR") or (old, new) == ("INTEGER", "BIGINT")


def find_target(con: duckdb.DuckDBPyConnection, name: str, replace: bool, append: bool, temporary: bool) -> Target:
    if replace and append:
        raise OptionError("Pass either --replace or --append, not both.")
    if not name.strip():
        raise OptionError("--table needs a name.")
    (place,) = (
        [("temp", "main")] if temporary else con.execute("SELECT current_database(), current_schema()").fetchall()
    )
    target = Target(con, name, ".".join(map(identifier, [*place, name])), temporary)
    existing = con.execute(
        "SELECT table_type FROM information_schema.tables "
        "WHERE table_catalog = ? AND table_schema = ? AND lower(table_name) = lower(?)",
        [*place, name],
    ).fetchall()
    if existing == [("VIEW",)]:
        raise OptionError(f"{name} is a view. Pass another --table.")
    if existing and not (replace or append):
        raise OptionError(f"The table {name} exists already. Pass --replace to overwrite it, or --append to add to it.")
    if existing and append:
        names, types = describe(con, f"FROM {target.sql}")
        target.old_types = {column.lower(): kind for column, kind in zip(names, types, strict=True)}
    return target
