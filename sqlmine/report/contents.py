"""What the page shows, each part with the SQL that gives it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from sqlmine.report.diagnosis import why_nothing
from sqlmine.report.kinds import ITEM_COLUMNS, NUMBERS, RULES, Kind
from sqlmine.report.queries import Part, Row, Steps
from sqlmine.report.request import Mining, Request
from sqlmine.report.scope import is_capped, scope
from sqlmine.report.shape import Shape, shape_of

MAX_ROWS = 100_000
HAND_PICKED = 25  # a stored table of up to this many rows is drawn whole, and in its own order
_HEADLINES = 4
_CANDIDATES = 100  # for the headlines
_COMMON_ITEMS = 20


class Baskets(NamedTuple):
    profile: Part
    common_items: Part


@dataclass(frozen=True)
class Contents:
    request: Request
    shape: Shape
    total: int
    baskets: Baskets | None  # None for a stored table
    scope: list[str]
    is_capped: bool
    is_hand_picked: bool
    why_empty: str | None
    headlines: Part
    strongest: Part
    groups: list[list[Row]]  # the strongest again, for the chart
    listed: Part


def gather(con: DuckDBPyConnection, request: Request) -> Contents:
    mining = request.rows if isinstance(request.rows, Mining) else None
    rows, shape = _rows(con, request)
    ((total, least_count),) = con.sql(
        f"SELECT count(*), {'min(count)' if mining else 'NULL'} FROM {rows.last}"
    ).fetchall()
    is_hand_picked = not mining and total <= HAND_PICKED
    best = rows.then("report_best", _ranked(rows.last, shape, is_hand_picked))

    def at_places(condition: str) -> Part:
        sql = f"SELECT * EXCLUDE (report_place) FROM report_best WHERE report_place {condition} ORDER BY report_place"
        return _tidied(best.part(sql))

    places = _varied(at_places(f"<= {_CANDIDATES}").rows)
    strongest = at_places(f"<= {HAND_PICKED if is_hand_picked else shape.kind.explained}")
    order = f" ORDER BY {shape.strongest_first}" if mining else ""
    return Contents(
        request,
        shape,
        total,
        baskets=_baskets(mining, rows, shape.kind) if mining else None,
        scope=scope(mining, total, least_count) if mining and total else [],
        is_capped=bool(mining and is_capped(mining, total)),
        is_hand_picked=is_hand_picked,
        why_empty=None if total else why_nothing(con, mining) if mining else "The table has no rows.",
        headlines=at_places(f"IN ({', '.join(map(str, places or [1]))})"),
        strongest=strongest,
        groups=_linked(strongest.rows) if shape.kind is RULES and not is_hand_picked else [strongest.rows],
        listed=_tidied(rows.part(f"FROM {rows.last}{order} LIMIT {MAX_ROWS}")),
    )


def _rows(con: DuckDBPyConnection, request: Request) -> tuple[Steps, Shape]:
    source = request.rows
    query = source.call(source.function, **source.options) if isinstance(source, Mining) else f"FROM {source}"
    steps = Steps(con, request).then("report_found", query)
    shape = shape_of(con, steps.last)
    if shape.has_lists_as_text:
        steps = steps.then("report_lists", shape.with_lists(steps.last), stored=False)
    steps = steps.named()
    return steps.then("report_rows", shape.select(steps.last), stored=False), shape


def _ranked(rows: str, shape: Shape, is_hand_picked: bool) -> str:
    if is_hand_picked:
        return f"SELECT *, row_number() OVER () AS report_place FROM {rows}"
    order = shape.strongest_first
    select = f"SELECT *, row_number() OVER (ORDER BY {order}) AS report_place"
    if shape.kind is not RULES:
        return f"{select}\n    FROM (FROM {rows} ORDER BY {order} LIMIT {shape.kind.explained})"
    above_chance = " WHERE lift > 1" if "lift" in shape.numbers else ""
    return f"""{select}
    FROM (SELECT DISTINCT ON ({shape.combination}) *  -- one rule for each combination of items
          FROM (FROM {rows}{above_chance} ORDER BY {order} LIMIT 2000)
          ORDER BY {order})"""


def _tidied(part: Part) -> Part:
    """Give every row every column that a sentence may use, with None for what is missing or not finite."""
    blank = dict.fromkeys((*ITEM_COLUMNS, *NUMBERS))
    for position, row in enumerate(part.rows):
        row = part.rows[position] = blank | row
        row |= {name: None for name in NUMBERS if not math.isfinite(row[name] or 0)}
    return part


def _items(row: Row) -> set[str]:
    return {item for name in ITEM_COLUMNS for item in row[name] or ()}


def _varied(rows: list[Row]) -> list[int]:
    """The places of the headlines: each is the strongest of the rows that repeat the fewest items of those before."""
    waiting, shown, places = dict(enumerate(map(_items, rows), start=1)), set[str](), list[int]()
    while waiting and len(places) < _HEADLINES:
        place = min(waiting, key=lambda place: len(waiting[place] & shown))
        shown |= waiting.pop(place)
        places.append(place)
    return sorted(places)


def _linked(rows: list[Row]) -> list[list[Row]]:
    """Group the rows that share items, directly or through other rows. The strongest still come first."""
    groups: list[list[int]] = []
    for position, row in enumerate(rows):
        linked = [group for group in groups if any(_items(row) & _items(rows[other]) for other in group)]
        merged = sorted([position, *(other for group in linked for other in group)])
        groups = [*(group for group in groups if group not in linked), merged]
    return [[rows[position] for position in group] for group in sorted(groups)]


def _baskets(mining: Mining, rows: Steps, kind: Kind) -> Baskets:
    singles = mining.call_plainly("frequent_itemsets", min_count=1, max_size=1)
    items = Steps(rows.con, rows.request).then("report_items", singles)
    profile = f"""\
SELECT coalesce(round(any_value(count / support)), 0)::BIGINT AS baskets, count(*) AS items,
       round(coalesce(sum(support), 0), 1) AS items_per_basket, (SELECT count(*) FROM {rows.last}) AS {kind.noun}s
FROM {items.last}"""
    named = items.named()
    common = f"SELECT itemset[1]::VARCHAR AS item, count, support FROM {named.last} ORDER BY count DESC, item"
    return Baskets(items.part(profile, rows), named.part(f"{common} LIMIT {_COMMON_ITEMS}"))
