"""Reading every row once into a table, typed and checked, and accounting for those that are not kept."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

from sqlmine.errors import InputError
from sqlmine.loading.formats.grid import Check
from sqlmine.loading.hints import Hints
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.sql import JOINT, describe, identifier
from sqlmine.loading.writing.columns import TextColumn, narrow, refuse_to_choose, text_columns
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
    con, first = table.con, parts[0]
    checks = list(dict.fromkeys(check for part in parts for check in part.all_checks))
    rows = " UNION ALL BY NAME ".join(
        f"SELECT *, {n} AS {PART} FROM ({_checked(of, checks)})" for n, of in enumerate(parts)
    )
    kept = f"FROM ({rows}) WHERE {VERDICT} IS NULL"
    is_text = any(part.grid.is_text for part in parts) or not first.keeps_columns
    names = [
        name for name, kind in describe(con, rows).items() if kind == "VARCHAR" and (is_text or name in first.lists)
    ]
    columns = text_columns(con, kept, names, first.lists, [*first.key, first.item], hints)
    for column in columns:
        if old.old_type(column.name) == "VARCHAR" or not is_text:
            column.options = []
        elif column.options[:1] == [FRACTION] and first.grid.delimiter != ";":
            column.options = [option for option in column.options if option.choice != ("--decimal", ",")]

    def write() -> dict[int | None, int]:
        typed = {f"sqlmine_value{n}": of for n, of in enumerate(columns) if first.keeps_columns or not of.is_list}
        aliases = {column.name: alias for alias, column in typed.items()}
        misfit = " OR ".join(
            ["false", *(of.misfits(of.options[0], aliases.get(of.name)) for of in columns if of.options)]
        )
        values = [f"{aliases.get(name, identifier(name))} AS {identifier(name)}" for name in first.columns]
        verdict = f"coalesce({VERDICT}, CASE WHEN {misfit} THEN {MISFIT} END) AS {VERDICT}"
        converted = ", ".join(["*", *(f"{column.value} AS {alias}" for alias, column in typed.items())])
        table.create(f"SELECT {', '.join(values)}, {verdict}, {PART} FROM (SELECT {converted} FROM ({rows}))")
        return dict(con.execute(f"SELECT {VERDICT}, count(*) FROM {table.sql} GROUP BY 1 ORDER BY 1").fetchall())

    # Usually the first rows tell the types, and the files are read once.
    if any(column.rivals for column in columns) or MISFIT in (counts := write()):
        narrow(con, kept, columns)
        for column in columns:
            if column.rivals:
                refuse_to_choose(con, kept, column)
        counts = write()
    for part in parts:
        part.grid.raise_unparsed()
    skipped = sum((part.skipped for part in parts), Counter[str]())
    for check, count in ((checks[number], count) for number, count in counts.items() if number is not None):
        if check.culprit:
            ((number,),) = con.execute(
                f"SELECT min({PART}) FROM {table.sql} WHERE {VERDICT} = {checks.index(check)}"
            ).fetchall()
            raise _refusal(parts[number], check, check.culprit)
        skipped[check.reason] += count
    con.execute(f"DELETE FROM {table.sql} WHERE {VERDICT} IS NOT NULL")
    return Account(counts.get(None, 0), skipped), {column.name: column for column in columns}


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
