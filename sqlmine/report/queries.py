"""The SQL behind each part of the page. What the report runs and what it shows are the same text."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from duckdb import DuckDBPyConnection

from sqlmine.report.request import Request

Row = dict[str, Any]


class Part(NamedTuple):
    rows: list[Row]
    sql: str  # runs as it is in `sqlmine sql`


@dataclass(frozen=True)
class Steps:
    """Named queries that build on each other. Here each is a temporary table or view, and on the page a CTE."""

    con: DuckDBPyConnection
    request: Request
    steps: tuple[tuple[str, str], ...] = ()

    @property
    def last(self) -> str:
        return self.steps[-1][0]

    def then(self, name: str, sql: str, *, stored: bool = True) -> Self:
        self.con.execute(f"CREATE OR REPLACE TEMP {'TABLE' if stored else 'VIEW'} {name} AS {sql}")
        return replace(self, steps=(*self.steps, (name, sql)))

    def named(self) -> Self:
        naming = self.request.naming
        return self.then(f"{self.last}_named", naming(self.last)) if naming else self

    def part(self, sql: str, *others: Self) -> Part:
        result = self.con.sql(sql)
        columns = result.columns
        rows = [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
        steps = [step for source in (self, *others) for step in source.steps]
        # Only the first line is indented: a later one may be inside a quoted name.
        clauses = ", ".join(f"{name} AS (\n    {query}\n)" for name, query in steps)
        return Part(rows, self._for_readers(f"WITH {clauses}\n{sql};"))

    def _for_readers(self, sql: str) -> str:
        commands = []
        for source in self.request.inputs:
            if source.command and source.sql in sql:
                commands.append(source.command)
                sql = sql.replace(source.sql, source.shown)
        return "\n".join([*commands, sql])
