"""Itemset and association rule mining inside DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlmine.api import (
        Dfis,
        association_rules,
        closed_itemsets,
        connect,
        count_itemsets,
        expand_itemsets,
        frequent_itemsets,
        matching_baskets,
        maximal_itemsets,
        nonderivable_itemsets,
        progress,
        recommend,
        register,
        score_rules,
        sqlmine_last_run,
        support_bounds,
        support_profile,
    )

__all__ = [
    "Dfis",
    "association_rules",
    "closed_itemsets",
    "connect",
    "count_itemsets",
    "expand_itemsets",
    "frequent_itemsets",
    "matching_baskets",
    "maximal_itemsets",
    "nonderivable_itemsets",
    "progress",
    "recommend",
    "register",
    "score_rules",
    "sqlmine_last_run",
    "support_bounds",
    "support_profile",
]


def __getattr__(name: str) -> Any:
    """Import DuckDB and Arrow on first use, so that `sqlmine --help` does not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'sqlmine' has no attribute {name!r}")
    return getattr(import_module("sqlmine.api"), name)


def __dir__() -> list[str]:
    return __all__
