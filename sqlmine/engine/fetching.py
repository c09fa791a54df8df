"""The functions by which SQL fetches a result's batches.

A function's return type is fixed, so there is one for each set of fields and each way of sending items and groups, and
a macro picks among them by type.
"""

from dataclasses import dataclass
from itertools import product

from sqlmine.functions import TABLE_FUNCTIONS
from sqlmine.functions.declaration import GROUP, ITEMS, SEQUENCE

_ITEM_TYPES, _GROUP_TYPES = ("INTEGER", "BIGINT", "VARCHAR"), ("BIGINT", "VARCHAR")


@dataclass(frozen=True)
class Fetcher:
    name: str  # of its macro
    fields: tuple[tuple[str, str], ...]

    def functions(self) -> dict[str, tuple[str, str]]:
        """Name a function for each pair of types in which items and groups can be sent."""
        return {
            f"{self.name}_{item}_{group}".lower(): (item, group) for item, group in product(_ITEM_TYPES, _GROUP_TYPES)
        }

    def returns(self, item: str, group: str) -> str:
        types = {ITEMS: f"{item}[]", SEQUENCE: f"{item}[][]", GROUP: group}
        fields = (f'"{name}" {types.get(kind, kind)}' for name, kind in self.fields)
        return f"STRUCT({', '.join(fields)})[]"


def _fetchers() -> dict[str, Fetcher]:
    """Functions with the same fields share one."""
    shared: dict[tuple[tuple[str, str], ...], Fetcher] = {}
    by_function = {name: tuple(function.columns.fields.items()) for name, function in TABLE_FUNCTIONS.items()}
    return {name: shared.setdefault(own, Fetcher(f"_sqlmine_fetch_{name}", own)) for name, own in by_function.items()}


FETCHERS = _fetchers()


def fetch_macro(fetcher: Fetcher) -> str:
    overloads = (
        f"(_item {item}, _group {group}, _run, _ticket) AS {name}(_run, _ticket)".replace(
            " VARCHAR", ""
        )  # takes any type
        for name, (item, group) in fetcher.functions().items()
    )
    return f"CREATE OR REPLACE TEMP MACRO {fetcher.name} {', '.join(overloads)};"


def field_sql(name: str, kind: str) -> str:
    """A fetched field as the user should see it."""
    types = {ITEMS: "[_any_item]", SEQUENCE: "[[_any_item]]", GROUP: "_any_group"}
    if kind in types:
        return f"cast_to_type(_row['{name}'], {types[kind]})"
    return f"_row['{name}']::BIGINT" if kind == "INTEGER" else f"_row['{name}']"
