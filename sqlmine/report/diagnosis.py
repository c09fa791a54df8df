"""Why a search found nothing. Its conditions are put back one at a time, until the last row goes."""

from difflib import get_close_matches
from typing import Any

from duckdb import DuckDBPyConnection

from sqlmine.report.numbers import percent, whole
from sqlmine.report.request import Mining
from sqlmine.report.scope import CONDITIONS, all_of, conditions
from sqlmine.shell_words import flag

_REQUIRED_ITEMS = ("containing", "antecedent_in", "consequent_in")


def why_nothing(con: DuckDBPyConnection, mining: Mining) -> str:
    pair = con.sql(f"SELECT count, support {mining.call_plainly('frequent_itemsets', top=1, min_size=2)}").fetchall()
    if not pair:
        return (
            "No basket holds two different items, so nothing can go together. "
            "Check that --basket names what the items of one purchase share, and --item the items."
        )
    return _absent_item(con, mining) or _unmet_condition(con, mining, *pair[0])


def _absent_item(con: DuckDBPyConnection, mining: Mining) -> str | None:
    singles = mining.call_plainly("frequent_itemsets", min_count=1, max_size=1)
    items = {text.lower(): text for (text,) in con.sql(f"SELECT itemset[1]::VARCHAR {singles}").fetchall()}
    for option in _REQUIRED_ITEMS:
        given = mining.options.get(option, [])
        absent = [item for item in given if not _finds(con, mining, "frequent_itemsets", containing=[item], max_size=1)]
        # One item is enough for a side to draw on.
        if absent and (option == "containing" or absent == given):
            meant = [f" Did you mean {items[text]!r}?" for text in get_close_matches(absent[0].lower(), items, n=1)]
            return f"No basket holds {absent[0]!r}, which {flag(option)} asks for.{''.join(meant)}"
    return None


def _finds(con: DuckDBPyConnection, mining: Mining, function: str, **options: Any) -> bool:
    return bool(con.sql(mining.call_plainly(function, **options | {"top": 1})).fetchall())


def _unmet_condition(con: DuckDBPyConnection, mining: Mining, pair_count: int, pair_support: float) -> str:
    noun = "rule" if mining.function == "association_rules" else "finding"
    options = {name: value for name, value in mining.options.items() if name not in CONDITIONS}
    wanted = conditions(mining)
    if "min_surprise" in wanted:
        options["min_surprise"] = 0
    if noun == "finding" and not _finds(con, mining, mining.function, **options):
        return (
            "No items are bought together more often than luck explains. "
            "To see the best candidates all the same, add --min-surprise 0."
        )
    met: list[str] = []
    for name, phrase in wanted.items():
        options[name] = mining.options[name]
        # The search with every condition is the one that found nothing.
        if len(met) + 1 == len(wanted) or not _finds(con, mining, mining.function, **options):
            break
        met.append(phrase)
    cause = f"No {noun} {'that ' + all_of(met) + ' also ' if met else ''}{phrase}."
    if name in ("min_support", "min_count"):
        cause += f" The most common pair is in {whole(pair_count)} of them, or {percent(pair_support)}."
    remedy = "Lower" if name.startswith("min_") else "Raise" if name.startswith("max_") else "Change or drop"
    return f"{cause} {remedy} {flag(name)}."
