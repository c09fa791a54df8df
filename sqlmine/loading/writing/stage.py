"""Reading every row once into a table, typed and checked, and accounting for those that are not kept."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from sqlmine.errors import InputError
from sqlmine.loading.formats.grid import Check
from sqlmine.loading.hints import Hints
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.sql import JOINT, describe, identifier
from sqlmine.loading.writing.columns import TextColumn, settle, text_columns
from sqlmine.loading.writing.conversions import FRACTION
from sqlmine.loading.writing.target import Target

# Two columns beside the user's. The first is NULL for a row that is kept, MISFIT, or the number of a check.
VERDICT, PART = "sqlmine_verdict", "sqlmine_part"
MISFIT = -1


@dataclass(frozen=True)
class Account:
    """The files' rows, headers and blank lines aside."""

    stored: int
    skipped: Counter[str]

    def __str__(self) -> str:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in self.skipped.items())
        skipped = f"{self.skipped.total():,} skipped" + f" ({reasons})" * bool(reasons)
        return f"Rows: {self.stored + self.skipped.total():,} read, {self.stored:,} stored, {skipped}."


def stage(table: Target, parts: list[Part], hints: Hints, old: Target) -> tuple[Account, dict[str, TextColumn]]:
    """Create the table with the rows that are kept, and VERDICT and PART. What is text in `old` stays text."""
    checks = list(dict.fromkeys(check for part in parts for check in part.all_checks))
    selects = (f"SELECT *, {number} AS {PART} FROM ({_checked(part, checks)})" for number, part in enumerate(parts))
    rows = " UNION ALL BY NAME ".join(selects)
    kept = f"FROM ({rows}) WHERE {VERDICT} IS NULL"
    columns = _columns_to_type(parts, kept, hints, old)
    # Usually the first rows tell the types, and the files are read once.
    if any(column.rivals for column in columns) or MISFIT in (counts := _write(table, parts[0], rows, columns)):
        settle(table.con, kept, columns)
        counts = _write(table, parts[0], rows, columns)
    for part in parts:
        part.grid.raise_unparsed()
    stored, skipped = counts.pop(None, 0), sum((part.skipped for part in parts), Counter[str]())
    for number, count in counts.items():
        if culprit := checks[number].culprit:
            first = f"SELECT min({PART}) FROM {table.sql} WHERE {VERDICT} = {number}"
            raise _refusal(parts[table.con.execute(first).fetchall()[0][0]], checks[number], culprit)
        skipped[checks[number].reason] += count
    table.con.execute(f"DELETE FROM {table.sql} WHERE {VERDICT} IS NOT NULL")
    return Account(stored, skipped), {column.name: column for column in columns}


def _columns_to_type(parts: list[Part], rows: str, hints: Hints, old: Target) -> list[TextColumn]:
    first = parts[0]
    is_text = any(part.grid.is_text for part in parts) or not first.keeps_columns
    names = [name for name, kind in describe(old.con, rows).items() if kind == "VARCHAR"]
    names = names if is_text else list(first.lists)
    columns = text_columns(old.con, rows, names, first.lists, [*first.key, first.item], hints)
    for column in columns:
        if old.old_type(column.name) == "VARCHAR" or not is_text:
            column.options = []
        elif column.options[:1] == [FRACTION] and first.grid.delimiter != ";":
            # Only where semicolons part the cells may 1.234 well be a thousand.
            column.options = [option for option in column.options if option.choice != ("--decimal", ",")]
    return columns


def _write(table: Target, part: Part, rows: str, columns: list[TextColumn]) -> dict[Any, int]:
    """Convert each column by its first option, and count the rows by their verdict."""
    typed = [column for column in columns if part.keeps_columns or not column.is_list]
    aliases = {column.name: f"sqlmine_value{number}" for number, column in enumerate(typed)}
    converted = ", ".join(["*", *(f"{column.value} AS {aliases[column.name]}" for column in typed)])
    misfits = [column.misfits(column.options[0], aliases.get(column.name)) for column in columns if column.options]
    verdict = f"coalesce({VERDICT}, CASE WHEN {' OR '.join(['false', *misfits])} THEN {MISFIT} END) AS {VERDICT}"
    values = ", ".join(f"{aliases.get(name, identifier(name))} AS {identifier(name)}" for name in part.columns)
    table.create(f"SELECT {values}, {verdict}, {PART} FROM (SELECT {converted} FROM ({rows}))")
    return dict(table.con.execute(f"SELECT {VERDICT}, count(*) FROM {table.sql} GROUP BY 1 ORDER BY 1").fetchall())


def _checked(part: Part, checks: list[Check]) -> str:
    cases = ["NULL"]
    for guard, group in groupby(part.all_checks, lambda check: check.guard):
        branches = " ".join(f"WHEN {check.condition} THEN {checks.index(check)}" for check in group)
        cases.append(f"CASE WHEN {guard} THEN CASE {branches} END END")
    return part.select(f"coalesce({', '.join(cases)})::INTEGER AS {VERDICT}")


def _refusal(part: Part, check: Check, culprit: str) -> InputError:
    grid, rows = part.grid, _checked(replace(part, columns={"culprit": culprit}), part.all_checks)
    numbered = f"SELECT row_number() OVER () - 1 AS before, * FROM ({rows})"
    query = f"SELECT before, culprit FROM ({numbered}) WHERE {VERDICT} = {part.all_checks.index(check)} LIMIT 1"
    ((before, shown),) = grid.con.execute(query).fetchall()
    place = f"{grid.path}, {grid.unit} {grid.line_of(part.scan, part.first_line, before)}"
    return InputError(f"{place}: {shown.replace(JOINT, grid.delimiter or ', ')[:60]!r} {check.reason}")
