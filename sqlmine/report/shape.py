"""Which columns a result has. A stored table may lack some, have others, or hold its lists as text."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from sqlmine.engine.quoting import identifier
from sqlmine.errors import InputError
from sqlmine.report.kinds import ITEM_COLUMNS, NUMBERS, RULES, UNSHOWN, Column, Kind, kind_of

_SHARES = ("support", "confidence", "target_rate", "base_rate")


@dataclass(frozen=True)
class Shape:
    kind: Kind
    lists: dict[str, str]  # the SQL of each list of items
    numbers: dict[str, str]  # and of each number that we know
    groups: list[str]  # other columns that come before the items, as that of `per` does
    extras: list[str]  # and those that come after

    @property
    def has_lists_as_text(self) -> bool:
        return any(name != sql for name, sql in self.lists.items())

    @property
    def columns(self) -> list[Column]:
        """Those of the page's table."""
        groups, extras = ([Column(name, name) for name in names] for names in (self.groups, self.extras))
        return [*groups, *self.kind.sides, *(c for c in self.kind.measures if c.name in self.numbers), *extras]

    @property
    def strongest_first(self) -> str:
        measures = [f"{name} DESC" for name in self.kind.strength if name in self.numbers]
        return ", ".join([*measures, *(side.name for side in self.kind.sides), *map(identifier, self.groups)])

    @property
    def combination(self) -> str:
        """What the rules over one set of items have in common."""
        items = f"list_sort({' || '.join(side.name for side in self.kind.sides)})"
        return ", ".join([*map(identifier, self.groups), items])

    def with_lists(self, table: str) -> str:
        return f"SELECT * REPLACE ({', '.join(f'{sql} AS {name}' for name, sql in self.lists.items())}) FROM {table}"

    def select(self, table: str) -> str:
        lists = [*map(identifier, self.groups), *(f"{name}::VARCHAR[] AS {name}" for name in self.lists)]
        numbers = [name if sql == name else f"{sql} AS {name}" for name, sql in self.numbers.items()]
        lines = filter(None, map(", ".join, [lists, [*numbers, *map(identifier, self.extras)]]))
        return "SELECT " + ",\n           ".join(lines) + f"\n    FROM {table}"


def shape_of(con: DuckDBPyConnection, table: str) -> Shape:
    result = con.sql(f"FROM {table}")
    kind = kind_of(result.columns)
    assert kind is not None
    names = {name.lower(): name for name in result.columns}
    types = dict(zip(names, map(str, result.types), strict=True))
    lists = {name: _list(name, types[name]) for name in ITEM_COLUMNS if name in names}
    numbers = {
        name: name if (names[name], types[name]) in ((name, "BIGINT"), (name, "DOUBLE")) else f"{name}::DOUBLE"
        for name in NUMBERS
        if name in names
    }
    _check_numbers(con, table, list(numbers))
    if kind is RULES and {"count", "lift"} <= numbers.keys():
        # Rounded, so that both directions of a pair tie.
        numbers["above_chance"] = "round(count - count / nullif(lift, 0), 6)::DOUBLE"
    position = {name: position for position, name in enumerate(names)}
    others = [name for name in names if name not in (*lists, *numbers, *UNSHOWN)]
    groups = [names[name] for name in others if position[name] < min(map(position.__getitem__, lists))]
    return Shape(kind, lists, numbers, groups, [names[name] for name in others if names[name] not in groups])


def _list(name: str, column_type: str) -> str:
    if column_type.endswith("[][]"):
        raise InputError(f"The report cannot show sequences, as in {name}. For a table of them, write an .xlsx file.")
    if column_type.endswith("]"):
        return name
    # A CSV file has [bread, jam], and a workbook bread + jam.
    return f"coalesce(TRY_CAST({name}::VARCHAR AS VARCHAR[]), string_split({name}::VARCHAR, ' + '))"


def _check_numbers(con: DuckDBPyConnection, table: str, names: list[str]) -> None:
    for name in names:
        wanted, bounds = ("a fraction from 0 to 1", "0 AND 1") if name in _SHARES else ("a number", "'-inf' AND 'nan'")
        unfit = f"{name} IS NOT NULL AND (TRY_CAST({name} AS DOUBLE) BETWEEN {bounds}) IS NOT true"
        for (value,) in con.sql(f"SELECT {name}::VARCHAR FROM {table} WHERE {unfit} LIMIT 1").fetchall():
            raise InputError(f"The column {name} has {value!r}, but must be {wanted}. Mend it, or rename the column.")
