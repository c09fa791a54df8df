"""Giving text columns a type, only where no value loses anything by it."""

from dataclasses import dataclass

import duckdb

from sqlmine.loading.cells import MISSING
from sqlmine.loading.sql import literals, trimmed

SURVEYED_ROWS = 2048


@dataclass(frozen=True)
class Conversion:
    """`template` converts the text `{x}`, and gives NULL if it does not fit."""

    type: str
    template: str
    is_day_or_month_first: bool = False

    def of(self, text: str) -> str:
        return self.template.replace("{x}", text)

    def is_nothing(self, text: str, is_key: bool) -> str:
        """`NA` among numbers is a missing number, but among baskets or items it may be a code."""
        return f"coalesce(lower({trimmed(text)}), '') IN ({literals([''] if is_key else sorted(MISSING))})"

    def fits(self, text: str, is_key: bool) -> str:
        return (
            f"({self.of(text)} IS NOT NULL OR {self.is_nothing(text, is_key)} OR {self._of_trimmed(text)} IS NOT NULL)"
        )

    def checked(self, text: str, is_key: bool, otherwise: str) -> str:
        """The converted value, or `otherwise` for one that does not fit."""
        if self is TEXT:
            return trimmed(text)
        untidy = (
            f"CASE WHEN NOT {self.is_nothing(text, is_key)} THEN coalesce({self._of_trimmed(text)}, {otherwise}) END"
        )
        return f"coalesce({self.of(text)}, CASE WHEN {text} IS NOT NULL THEN {untidy} END)"

    def _of_trimmed(self, text: str) -> str:
        return self.of(f"trim({text})")


def _dates(day_format: str, is_day_or_month_first: bool = False) -> list[Conversion]:
    times = [f"{day_format} {time}" for time in ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")]
    # %Y also takes 24 for the year 24.
    has_year = "CASE WHEN regexp_matches({x}, '[0-9]{4}') THEN "
    return [
        Conversion("DATE", f"{has_year}try_strptime({{x}}, '{day_format}')::DATE END", is_day_or_month_first),
        Conversion(
            "TIMESTAMP", f"{has_year}try_strptime({{x}}, [{literals([*times, day_format])}]) END", is_day_or_month_first
        ),
    ]


TEXT = Conversion("VARCHAR", "{x}")
# DuckDB's casts also take 007, 1.5 and 1e3. Writing the integer out again shows whether it was one.
INTEGER = Conversion("BIGINT", "CASE WHEN TRY_CAST({x} AS BIGINT)::VARCHAR = {x} THEN {x}::BIGINT END")
CONVERSIONS = [
    INTEGER,
    Conversion(
        "DOUBLE",
        "CASE WHEN ({x} >= '1' AND {x} < ':' OR prefix({x}, '0.') OR {x} = '0' OR prefix({x}, '-') OR prefix({x}, '.'))"
        " AND (contains({x}, '.') OR strlen({x}) <= 15 AND regexp_full_match({x}, '-?[0-9]+(e-[0-9]+)?'))"
        " THEN TRY_CAST({x} AS DOUBLE) END",
    ),
    # A decimal comma. 1,234 might be a thousand, so it does not fit.
    Conversion(
        "DOUBLE",
        "CASE WHEN regexp_full_match({x}, '-?(0|[1-9][0-9]{0,14})(,[0-9]{1,2}|,[0-9]{4,})?|-?0,[0-9]+')"
        " THEN replace({x}, ',', '.')::DOUBLE END",
    ),
    Conversion("BOOLEAN", "CASE lower({x}) WHEN 'true' THEN true WHEN 'false' THEN false END"),
    Conversion("DATE", "CASE WHEN strlen({x}) = 10 AND {x} LIKE '____-%' THEN TRY_CAST({x} AS DATE) END"),
    Conversion(
        "TIMESTAMP",
        "CASE WHEN strlen({x}) IN (10, 16, 19) AND {x} LIKE '____-%' OR regexp_full_match({x}, '.{19}[.][0-9]{1,6}')"
        " THEN TRY_CAST({x} AS TIMESTAMP) END",
    ),
    Conversion("TIME", "CASE WHEN {x} LIKE '%_:__:__' AND strlen({x}) <= 8 THEN TRY_CAST({x} AS TIME) END"),
    *(
        date
        for day in ("%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
        for date in _dates(day)
    ),
    *(date for day in ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y") for date in _dates(day, True)),
]


def choose_conversions(
    con: duckdb.DuckDBPyConnection, scans: list[str], columns: list[str], keys: set[str], is_thorough: bool
) -> dict[str, Conversion | None]:
    """The conversion for each text column of the scans, or None for dates that may have the day or the month first.

    Unless `is_thorough` the first rows decide, so the load must check each value. `keys` are integers or text."""
    starts = " UNION ALL ".join(f"(FROM ({scan}) LIMIT {SURVEYED_ROWS})" for scan in scans)
    candidates = _fitting_in_sample(con, starts, columns, keys)
    doubtful = {column: found for column, found in candidates.items() if found and (is_thorough or _is_torn(found))}
    if doubtful:
        pairs = [(column, conversion) for column, found in doubtful.items() for conversion in found]
        tests = ", ".join(f"bool_and({conversion.fits(column, column in keys)})" for column, conversion in pairs)
        (verdicts,) = con.execute(f"SELECT {tests} FROM ({' UNION ALL '.join(f'({s})' for s in scans)})").fetchall()
        for (column, conversion), fits in zip(pairs, verdicts, strict=True):
            if not fits:
                candidates[column].remove(conversion)
    return {column: None if _is_torn(found) else found[0] if found else TEXT for column, found in candidates.items()}


def _is_torn(found: list[Conversion]) -> bool:
    return sum(other.is_day_or_month_first and other.type == found[0].type for other in found) > 1


def _fitting_in_sample(
    con: duckdb.DuckDBPyConnection, rows: str, columns: list[str], keys: set[str]
) -> dict[str, list[Conversion]]:
    tests = ", ".join(f"bool_and({conversion.of('value')} IS NOT NULL)" for conversion in CONVERSIONS)
    cells = (
        f"SELECT DISTINCT unnest([{literals(columns)}]) AS name, unnest([{', '.join(columns)}]) AS cell FROM ({rows})"
    )
    verdicts = con.execute(
        f"SELECT name, {tests} FROM (SELECT name, {trimmed('cell')} AS value FROM ({cells})) "
        f"WHERE value IS NOT NULL AND (name IN ({literals(['', *keys])}) OR NOT {TEXT.is_nothing('value', False)}) "
        "GROUP BY name"
    ).fetchall()
    candidates: dict[str, list[Conversion]] = {column: [] for column in columns}
    for column, *fits in verdicts:
        fitting = [conversion for conversion, fit in zip(CONVERSIONS, fits, strict=True) if fit]
        candidates[column] = [conversion for conversion in fitting if conversion is INTEGER or column not in keys]
    return candidates
