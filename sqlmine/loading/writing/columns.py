"""The type of each column of text. The first rows propose it, and every row must bear it out."""

import re
from dataclasses import dataclass

import duckdb

from sqlmine.loading.formats.grid import SAMPLE_ROWS
from sqlmine.loading.hints import Hints
from sqlmine.loading.sql import MISSING, identifier, literal, tidy_value
from sqlmine.loading.writing.conversions import FRACTION, NOTHING, SMALL, WHOLE, Conversion, candidates
from sqlmine.shell_words import shell_words


@dataclass
class TextColumn:
    name: str
    is_list: bool  # Its values are items between JOINTs.
    options: list[Conversion]  # Those still possible, narrowest first. With none, it stays text.
    remark: str | None = None  # Why it stays text, if that may surprise.

    @property
    def rivals(self) -> list[Conversion]:
        """Two options that could read one value in different ways, if the choice lies between them."""
        found = [option for option in self.options if option.choice and option.type == self.options[0].type]
        return found[:2] if found[1:] and (self.options[0].choice or self.options[0] is FRACTION) else []

    @property
    def value(self) -> str:
        name = identifier(self.name)
        if self.is_list:
            items = f"string_split({name}, chr(31))"
            has_blanks = f"list_contains({items}, '')"
            items = f"CASE WHEN {has_blanks} THEN list_filter({items}, lambda item: item <> '') ELSE {items} END"
            return f"TRY_CAST({items} AS {self.options[0].type}[])" if self.options else items
        return self.options[0].of(name) if self.options and self.options[0] is not NOTHING else tidy_value(name)

    def misfits(self, option: Conversion, value: str | None = None) -> str:
        name, items = identifier(self.name), rf"(?:{option.pattern})?(?:\x1f(?:{option.pattern})?)*"
        return f"NOT regexp_full_match({name}, {literal(items)})" if self.is_list else f"NOT {option.fits(name, value)}"

    def first_misfit(self, option: Conversion) -> str:
        return f"min(CASE WHEN {self.misfits(option)} THEN {identifier(self.name)} END)"


def _propose(con: duckdb.DuckDBPyConnection, rows: str, column: str, hints: Hints, is_key: bool) -> list[Conversion]:
    """The options that fit most of the column's first values. Ids and items can only be integers."""
    cells = con.execute(f"SELECT DISTINCT trim({identifier(column)}) {rows}").fetchall()
    values = [cell for (cell,) in cells if cell and not re.fullmatch(MISSING, cell)]
    options = [WHOLE] if is_key else candidates(values, hints)
    if not values:
        return [NOTHING, *options]
    options = [option for option in options if any(map(re.compile(option.pattern).fullmatch, values))]
    counts = ", ".join(f"count_if({option.fits(identifier(column))})" for option in options)
    ((total, *fits),) = con.execute(f"SELECT count({identifier(column)}), {counts} {rows}").fetchall()
    return [option for option, count in zip(options, fits, strict=True) if count == max(fits) > total / 2]


def text_columns(
    con: duckdb.DuckDBPyConnection, rows: str, names: list[str], lists: set[str], keys: list[str], hints: Hints
) -> list[TextColumn]:
    con.execute(f"CREATE TEMP TABLE sqlmine_start AS {rows} LIMIT {SAMPLE_ROWS}")
    columns = [
        TextColumn(name, True, [SMALL, WHOLE])
        if name in lists
        else TextColumn(name, False, _propose(con, "FROM sqlmine_start", name, hints, name in keys))
        for name in names
    ]
    _narrow(con, "FROM sqlmine_start", columns)
    con.execute("DROP TABLE sqlmine_start")
    return columns


def _narrow(con: duckdb.DuckDBPyConnection, rows: str, columns: list[TextColumn]) -> None:
    """Keep only the options that fit all these rows."""
    columns = [column for column in columns if column.options]
    examples = ", ".join(f"[{', '.join(map(column.first_misfit, column.options))}]" for column in columns)
    ((_, *found),) = con.execute(f"SELECT count(*), {examples} {rows}").fetchall()
    for column, misfits in zip(columns, found, strict=True):
        if all(misfits) and not column.is_list and NOTHING not in column.options:
            column.remark = f"{misfits[-1]!r} is unlike its other values"
        column.options = [option for option, misfit in zip(column.options, misfits, strict=True) if misfit is None]


def settle(con: duckdb.DuckDBPyConnection, rows: str, columns: list[TextColumn]) -> None:
    """Narrow by every row. A column stays text if two options still fit it, and differ on a value."""
    _narrow(con, rows, columns)
    for column in (column for column in columns if column.rivals):
        name, choices = identifier(column.name), " or ".join(shell_words(*rival.choice) for rival in column.rivals)
        differ = " <> ".join(rival.of(name) for rival in column.rivals)
        for (value,) in con.execute(f"SELECT {name} FROM ({rows}) WHERE {differ} LIMIT 1").fetchall():
            column.options, column.remark = [], f"{value!r} can be read in two ways. To type it, pass {choices}"
