"""What a table holds: its baskets and items, and whether they make sense."""

from typing import NamedTuple

from sqlmine.errors import InputError
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.sql import literal, readable_identifier
from sqlmine.loading.writing.target import Target

ASCII = "".join(map(chr, range(0x21, 0x7F)))
FULL_WIDTH = "".join(chr(ord(letter) + 0xFEE0) for letter in ASCII)


class Counts(NamedTuple):
    baskets: int
    filled: int  # Rows that have a basket and an item.
    notes: list[str]


class Census:
    def __init__(self, target: Target, part: Part) -> None:
        self.con, self.table, self.part = target.con, target.sql, part
        key = part.basket if part.keeps_columns else [part.grid.key, *["time"] * (part.layout == "sequences")]
        self.key, self.item = list(map(readable_identifier, key)), readable_identifier(part.item)
        self.basket = f"({', '.join(self.key)})" if self.key[1:] else "".join(self.key) or None
        self.has_basket = " AND ".join(f"{column} IS NOT NULL" for column in self.key) or "true"
        self.has_item = f"len({self.item}) > 0" if part.layout == "lists" else f"{self.item} IS NOT NULL"
        self.each_item = f"unnest({self.item})" if part.layout == "lists" else self.item

    def rows(self) -> int:
        return self.con.execute(f"SELECT count(*) FROM {self.table}").fetchall()[0][0]

    def count(self) -> Counts:
        baskets = f"count(DISTINCT {self.basket})" if self.basket else "count(*)"
        counts = f"SELECT {baskets}, count(*), count(*) FILTER ({self.has_item}) FROM {self.table}"
        ((baskets, placed, filled),) = self.con.execute(f"{counts} WHERE {self.has_basket}").fetchall()
        lacking = {"basket, which mining leaves out": self.rows() - placed}
        lacking["item"] = placed - filled if self.part.layout == "long" else 0
        return Counts(baskets, filled, [f"Rows with no {what}: {rows:,}." for what, rows in lacking.items() if rows])

    def nothing_to_mine(self) -> InputError:
        return InputError(f"{self.part.grid.path} has no row with both a basket and an item. Check the options.")

    def verify(self) -> None:
        """Refuse a table with nothing to mine, and a guess by which no basket has two items."""
        rows = f"FROM {self.table} WHERE {self.has_basket} AND {self.has_item}"
        if not self.con.execute(f"SELECT 1 {rows} LIMIT 1").fetchall():
            raise self.nothing_to_mine()
        pairs = f"SELECT {self.basket or 'row_number() OVER ()'} AS basket, {self.each_item} AS item {rows}"
        # The first rows usually settle it.
        queries = (
            f"SELECT 1 FROM ({pairs} {limit}) GROUP BY basket HAVING min(item) < max(item) LIMIT 1"
            for limit in ("LIMIT 10000", "")
        )
        if self.part.ask and not any(self.con.execute(query).fetchall() for query in queries):
            raise self.part.ask()

    def items(self) -> tuple[int, list[str]]:
        """Count the items, and point out those that look alike. Only the user knows if they are the same."""
        translated = f"translate(item, '{FULL_WIDTH}', {literal(ASCII)})"
        narrow = f"CASE WHEN strlen(item) = length(item) THEN item ELSE {translated} END"
        distinct = f"SELECT DISTINCT {self.each_item} AS item FROM {self.table} WHERE {self.has_basket}"
        ((items, lookalikes, example),) = self.con.execute(
            f"""SELECT sum(len(spellings)), count(*) FILTER (len(spellings) > 1),
                       min(list_sort(spellings)) FILTER (len(spellings) > 1)
                FROM (SELECT list(item) AS spellings FROM (SELECT item::VARCHAR AS item FROM ({distinct}))
                      WHERE item IS NOT NULL GROUP BY rtrim(lower(replace({narrow}, ' ', '')), '.'))"""
        ).fetchall()
        if not lookalikes:
            return items, []
        return items, [
            f"{lookalikes:,} of the items are spelled in ways that differ only in letter case, spacing or a full stop, "
            f"such as {' and '.join(map(repr, example[:2]))}. They are kept apart."
        ]
