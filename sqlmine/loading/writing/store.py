"""Storing the staged rows: as they are, or as a row for each of their items."""

from sqlmine.loading.hints import Hints
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.sql import describe, identifier
from sqlmine.loading.writing.columns import TextColumn
from sqlmine.loading.writing.conversions import NOTHING, WHOLE
from sqlmine.loading.writing.repeats import refuse_repeated_baskets, refuse_shared_ids
from sqlmine.loading.writing.stage import PART, VERDICT, Account, stage
from sqlmine.loading.writing.target import Target, temporary_target


def store(target: Target, parts: list[Part], hints: Hints, allow_repeats: bool = False) -> tuple[Account, list[str]]:
    """Write the table, and return notes too. The caller holds the transaction."""
    con, first = target.con, parts[0]
    is_direct = first.keeps_columns and not target.old_types
    staged = target if is_direct else temporary_target(con)
    account, columns = stage(staged, parts, hints, old=target)
    keys = [*first.key, first.item, first.grid.key]
    remarks = {name: column.remark for name, column in columns.items() if column.remark and name not in keys}
    notes = [f"The column {name!r} stays text: {remark}." for name, remark in remarks.items()]
    notes += _serial_dates(staged, [name for name, of in columns.items() if of.options[:1] == [WHOLE]])
    has_ids = all(part.key for part in parts)
    if has_ids and not (first.keeps_columns or first.basket or _name_their_rows(staged)):
        has_ids = False
        notes.append("The ids in the file repeat or are missing, so each row got a new number.")
    if has_ids and not hints.join_baskets and (parts[1:] or target.old_types):
        refuse_shared_ids(target, staged, parts)
    if is_direct:
        con.execute(f"ALTER TABLE {target.sql} DROP {VERDICT}; ALTER TABLE {target.sql} DROP {PART}")
        return account, notes
    if first.keeps_columns:
        # A column with no values has no type to compare with the table's.
        empty = [name for name, column in columns.items() if column.options[:1] == [NOTHING]]
        query = f"SELECT * EXCLUDE ({', '.join([VERDICT, PART, *map(identifier, empty)])}) FROM {staged.sql}"
    else:
        basket = "basket" if has_ids else _new_numbers(target, staged, first.grid.key)
        query = _row_per_item(staged, first, basket, columns["item"])
    if target.old_types:
        notes += target.append(query, keys, remarks)
        if not (has_ids or allow_repeats):
            refuse_repeated_baskets(target, staged, parts)
    else:
        target.create(query)
    con.execute(f"DROP TABLE {staged.sql}")
    return account, notes


def _serial_dates(staged: Target, integers: list[str]) -> list[str]:
    """Spreadsheets count days from the end of 1899, but only the user knows if these numbers are such days."""
    named = [identifier(name) for name in integers if "date" in name.lower()]
    query = "SELECT bool_and({} BETWEEN 20000 AND 60000) FROM {}"
    found = [name for name in named if staged.con.execute(query.format(name, staged.sql)).fetchall() == [(True,)]]
    return [
        f"{name} holds numbers. If they are a spreadsheet's days, use DATE '1899-12-30' + {name}::INT."
        for name in found
    ]


def _row_per_item(staged: Target, part: Part, basket: str, item: TextColumn) -> str:
    """A basket with no items gets one row, with a NULL item, for which chr(30) stands until the end."""
    key, *others = part.columns
    lists = [name for name, kind in describe(staged.con, f"FROM {staged.sql}").items() if kind.endswith("]")]
    is_empty = r"item < '!' AND regexp_full_match(item, '\x1f*')"
    items = f"string_split(CASE WHEN {is_empty} THEN chr(30) ELSE item END, chr(31))"
    cells = [f"unnest({items})" if name == "item" else f"unnest({name})" if name in lists else name for name in others]
    numbered = f"SELECT * REPLACE ({basket} AS {key}) FROM {staged.sql}"
    rows = f"FROM (SELECT {key}, {', '.join(cells)} FROM ({numbered})) AS cells({', '.join(part.columns)})"
    value = item.options[0].of("item") if item.options else "nullif(item, chr(30))"
    return f"SELECT * REPLACE ({value} AS item) {rows} WHERE cells.item <> ''"


def _name_their_rows(staged: Target) -> bool:
    ids = f"count(DISTINCT ({PART}, basket)) FILTER (basket IS NOT NULL)"
    return staged.con.execute(f"SELECT {ids} = count(*) FROM {staged.sql}").fetchall() == [(True,)]


def _new_numbers(target: Target, staged: Target, key: str) -> str:
    """Row ids serve unless rows were skipped. A window confines the load to one thread."""
    last = f"(SELECT coalesce(max(TRY_CAST({key} AS BIGINT)), 0) FROM {target.sql})" if target.old_types else "0"
    query = f"SELECT {last}, min(rowid), max(rowid) - min(rowid) < count(*) FROM {staged.sql}"
    ((offset, first, is_dense),) = target.con.execute(query).fetchall()
    return f"rowid - {first} + {offset + 1}" if is_dense else f"row_number() OVER () + {offset}"
