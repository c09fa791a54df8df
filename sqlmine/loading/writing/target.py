"""The table that a load writes."""

import uuid
from dataclasses import dataclass, field

import duckdb

from sqlmine.errors import InputError, OptionError
from sqlmine.loading.sql import describe, identifier

# An appended column may be of another type in its family. The wider of the two comes later.
FAMILIES = [
    ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "FLOAT", "DOUBLE"],
    ["DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"],
]


@dataclass
class Target:
    con: duckdb.DuckDBPyConnection
    name: str
    sql: str
    is_temporary: bool
    # The columns of the table being appended to, by lower-case name. Empty if a new table is made.
    old_types: dict[str, str] = field(default_factory=dict)

    def old_type(self, column: str) -> str | None:
        """For a list, that of its items."""
        return self.old_types.get(column.lower(), "").removesuffix("[]") or None

    def create(self, query: str) -> None:
        self.con.execute(f"CREATE OR REPLACE {'TEMP ' * self.is_temporary}TABLE {self.sql} AS {query}")

    def append(self, query: str, keys: list[str], remarks: dict[str, str]) -> list[str]:
        """Add the query's rows, and return notes. Of the columns of integers, only `keys` may become text."""
        notes = []
        for name, new in describe(self.con, query).items():
            old, kind = self.old_type(name), new.removesuffix("[]")
            is_wider = any(old in family and kind in family[family.index(old) + 1 :] for family in FAMILIES)
            if is_wider or (kind == "VARCHAR" and old in FAMILIES[0] and name in keys):
                self.con.execute(f"ALTER TABLE {self.sql} ALTER {identifier(name)} TYPE {new}")
                notes.append(f"The column {name!r} became {new} to hold the new values.")
            elif any(old in family and kind not in family for family in [*FAMILIES, ["BOOLEAN"], ["TIME"]]):
                cause = remarks.get(name, "mend its values, or load the file into another table")
                raise InputError(
                    f"Cannot append: the column {name!r} is {old} in {self.name}, but {kind} here: {cause}."
                )
        self.con.execute(f"INSERT INTO {self.sql} BY NAME {query}")
        return notes

    def check_columns(self, names: list[str]) -> None:
        if self.old_types and set(map(str.lower, names)) != set(self.old_types):
            raise InputError(
                f"Cannot append: {self.name} has the columns {', '.join(self.old_types)}, but the file gives "
                f"{', '.join(names)}. Load it into another table, or pass --replace."
            )


def temporary_target(con: duckdb.DuckDBPyConnection) -> Target:
    name = f"sqlmine_file_{uuid.uuid4().hex[:8]}"
    return Target(con, name, name, is_temporary=True)


def find_target(con: duckdb.DuckDBPyConnection, name: str, replace: bool, append: bool) -> Target:
    if replace and append:
        raise OptionError("Pass either --replace or --append, not both.")
    if not name.strip():
        raise OptionError("--table needs a name.")
    (place,) = con.execute("SELECT current_database(), current_schema()").fetchall()
    target = Target(con, name, ".".join(map(identifier, [*place, name])), is_temporary=False)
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
        target.old_types = {column.lower(): kind for column, kind in describe(con, f"FROM {target.sql}").items()}
    return target
