"""Itemset and association rule mining inside DuckDB."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlmine.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Import DuckDB and Arrow on first use, so that `sqlmine --help` does not wait for them."""
    if name == "__all__":
        return __dir__()
    if name.startswith("_") or find_spec(f"sqlmine.{name}") or name not in __dir__():
        raise AttributeError(f"module 'sqlmine' has no attribute {name!r}")
    return getattr(import_module("sqlmine.api"), name)


def __dir__() -> list[str]:
    members = vars(import_module("sqlmine.api")).items()
    return [
        name for name, value in members if getattr(value, "__module__", "").startswith("sqlmine") and name != "twin"
    ]
