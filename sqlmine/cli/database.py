"""The connection that a command works on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlmine
from sqlmine.cli.interrupts import on_interrupt
from sqlmine.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def _cluster(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingExtraError("--scheduler", "cluster") from error
    return Client(scheduler)


@contextmanager
def connection(
    db: Path | None,
    *,
    read_only: bool = False,
    threads: int | None = None,
    memory_limit: str | None = None,
    scheduler: str | None = None,
) -> Iterator[DuckDBPyConnection]:
    if db and read_only and not db.exists():
        raise InputError(f"There is no database {db}. Check --db, or create it with sqlmine load.")
    settings = {"threads": threads, "memory_limit": memory_limit}
    with ExitStack() as stack:
        con = stack.enter_context(
            sqlmine.connect(
                str(db or ":memory:"),
                read_only=read_only and db is not None,
                config={name: value for name, value in settings.items() if value is not None},
                executor=stack.enter_context(_cluster(scheduler)) if scheduler else None,
            )
        )
        # On a KeyboardInterrupt alone, DuckDB waits for its other threads to finish their part of the query.
        with on_interrupt(con.interrupt):
            yield con
