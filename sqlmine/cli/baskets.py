"""From what the user typed for a source, its columns and its items, to a call of a mining function."""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from glob import glob
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from sqlmine.cli.reading import ReadingOptions
from sqlmine.cli.table import is_number
from sqlmine.cli.terminal import progress, say
from sqlmine.engine.quoting import identifier, literal
from sqlmine.engine.twins import call_sql
from sqlmine.errors import InputError, OptionError
from sqlmine.functions import TABLE_FUNCTIONS
from sqlmine.options import Expression, Items
from sqlmine.shell_words import flag

if TYPE_CHECKING:
    from sqlmine.loading import Source


@dataclass(frozen=True)
class Baskets:
    """The three arguments of a mining function, as SQL."""

    con: duckdb.DuckDBPyConnection
    source: str
    basket: str | None
    item: str
    # Set for a file: the options given for it, and how it was read, by the names that `load` would give its columns.
    reading: ReadingOptions = field(default_factory=dict)
    file: "Source | None" = None

    def call(self, function: str, **options: Any) -> str:
        """An expression that the function needs, and that no option gives, is the column of its name."""
        declaration, opened = (
            TABLE_FUNCTIONS[function],
            {"source": self.source, "basket": self.basket, "item": self.item},
        )
        for name in declaration.all_of(Items).keys() & options.keys():
            options[name] = [self._typed_item(name, text) for text in options[name]]
        for name in declaration.all_of(Expression):
            if name not in opened and (name in options or name in declaration.arguments):
                options[name] = column_or_expression(self.con, self.source, name, options.get(name, name))
        options |= {name: value for name, value in opened.items() if name in declaration.arguments}
        positional = list(takewhile(options.get, declaration.arguments))
        return call_sql(function, *[options.pop(name) for name in positional], **options)

    def _typed_item(self, option: str, text: str) -> object:
        items = self.con.sql(f"SELECT unnest([{self.item}], max_depth := 2) AS item FROM {self.source}")
        (item_type,) = items.types
        typed = f"TRY_CAST({literal(text)} AS {item_type})"
        # A cast alone would round 1.5 to the item 2.
        rounds = is_number(item_type.id) and item_type.id != "float"
        exact = f"{typed} = TRY_CAST({literal(text)} AS DOUBLE)" if rounds else f"{typed} IS NOT NULL"
        found = self.con.sql(f"SELECT {typed} WHERE {exact}").fetchall()
        if not found:
            raise OptionError(f"{flag(option)} is {text!r}, but the items are {item_type}. Give it once for each item.")
        if not items.filter(f"item = {typed}").limit(1).fetchall():
            say(f"Note: no basket holds {text!r}. {flag(option)} takes one item, and can be repeated.")
        return found[0][0]


def tables(con: duckdb.DuckDBPyConnection) -> dict[str, str]:
    """The SQL name of each table and view, by what a user types for it, in lower case."""
    rows = con.sql(
        "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = current_database()"
    ).fetchall()
    qualified = {f"{schema}.{name}".lower(): f"{identifier(schema)}.{identifier(name)}" for schema, name in rows}
    return qualified | {name.lower(): identifier(name) for schema, name in rows if schema == "main"}


def _columns(con: duckdb.DuckDBPyConnection, source: str) -> list[str]:
    return con.sql(f"FROM {source}").columns


def column_or_expression(con: duckdb.DuckDBPyConnection, source: str, option: str, text: str) -> str:
    columns = _columns(con, source)
    if text.lower() in map(str.lower, columns):
        return identifier(text)
    try:
        duckdb.SQLExpression(text)
        con.sql(f"SELECT {text} FROM {source}")
    except duckdb.Error as error:
        raise OptionError(
            f"{flag(option)} is {text!r}, which is neither a column nor an expression over them. "
            f"The columns are: {', '.join(columns)}.\n{str(error).splitlines()[0]}"
        ) from error
    return text


def _from_table(con: duckdb.DuckDBPyConnection, table: str, basket: list[str], item: str | None) -> Baskets:
    columns = _columns(con, table)
    advice = f"The columns of {table} are: {', '.join(columns)}."
    if item is None and "item" not in columns:
        raise OptionError(f"Say which column holds the items with --item, and the baskets with --basket. {advice}")
    item = column_or_expression(con, table, "item", item or "item")
    if not basket and con.sql(f"SELECT {item} FROM {table}").types[0].id in ("list", "array"):
        return Baskets(con, table, None, item)
    if not basket and "basket" not in columns:
        raise OptionError(f"Say which column tells the baskets apart with --basket. {advice}")
    key = [column_or_expression(con, table, "basket", part) for part in basket or ["basket"]]
    return Baskets(con, table, f"({', '.join(key)})" if key[1:] else key[0], item)


def open_baskets(con: duckdb.DuckDBPyConnection, source: str, reading: ReadingOptions) -> Baskets:
    """`source` names a table if the database has one of that name, and else files."""
    known = tables(con)
    if source.lower() in known:
        if unfit := [name for name in reading if name not in ("basket", "item")]:
            raise OptionError(f"{flag(unfit[0])} is for files, and {source} is a table. Leave it out.")
        return _from_table(con, known[source.lower()], reading.get("basket", []), reading.get("item"))
    if not (Path(source).expanduser().exists() or glob(os.path.expanduser(source), recursive=True)):
        names = [name for name in known if not name.startswith("main.")]
        candidates = ", ".join(get_close_matches(source.lower(), names) or names)
        advice = f"Candidates: {candidates}." if candidates else "For a table, name its database with --db."
        raise InputError(f"There is no table or file {source!r}. {advice}")

    from sqlmine.loading import open_source

    with progress(con, f"Reading {source}"):
        opened = open_source(con, [source], **reading)
    for note in opened.notes:
        say(f"Note: {note}")
    basket = opened.basket or "each row"
    say(f"Read {source}: layout {opened.layout}, basket {basket}, item {opened.item}. {opened.rows}")
    if opened.parquet:
        path, item = opened.parquet
        return Baskets(con, literal(path), opened.basket, item, reading, opened)
    return Baskets(con, identifier(opened.table), opened.basket, opened.item, reading, opened)


def mining_call(
    con: duckdb.DuckDBPyConnection, function: str, source: str, reading: ReadingOptions, options: dict[str, Any]
) -> str:
    """Open the source, and write the call. A function may have its own name for the basket, such as `customer`."""
    role = TABLE_FUNCTIONS[function].role("basket") or "basket"
    if role == "basket":
        return open_baskets(con, source, reading).call(function, **options)
    if "basket" in reading:
        raise OptionError(f"{function} has no --basket. Use {flag(role)}.")
    try:
        baskets = open_baskets(con, source, {"basket": [options.get(role, role)]} | reading)
    except (InputError, OptionError) as error:
        raise type(error)(str(error).replace("--basket", flag(role))) from error
    return baskets.call(function, **options)
