"""The connection that a command works on."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from sqlmine.cli.interrupts import on_interrupt
from sqlmine.cli.terminal import say
from sqlmine.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def _cluster(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingExtraError("--scheduler", "cluster") from error
    return Client(scheduler)


def is_missing(db: Path | None) -> TypeGuard[Path]:
    """Whether DuckDB would create this file. It also takes names such as `:memory:` and `md:shop`, which are none."""
    return db is not None and not re.match(r":|\w\w+:", str(db)) and not db.expanduser().exists()


def no_database(db: Path) -> InputError:
    neighbours = [path.name for path in db.expanduser().parent.glob("*") if path.suffix in (db.suffix, ".duckdb")]
    advice = [f"Did you mean {db.with_name(name)}?" for name in get_close_matches(db.name, neighbours, n=1)]
    return InputError(" ".join([f"There is no database {db}.", *advice, "Check --db, or create it with sqlmine load."]))


@contextmanager
def _kept_only_if_used(db: Path) -> Iterator[None]:
    """A command that fails on a new database was probably meant for another, and should leave no empty file."""
    import duckdb

    try:
        yield
    except Exception:
        if not is_missing(db):
            with duckdb.connect(str(db), read_only=True) as con:
                is_empty = con.sql("SELECT used_blocks FROM pragma_database_size()").fetchall() == [(0,)]
            if is_empty:
                db.expanduser().unlink()
                say(f"Note: {no_database(db)}")
        raise


@contextmanager
def connection(
    db: Path | None,
    *,
    read_only: bool = False,
    threads: int | None = None,
    memory_limit: str | None = None,
    scheduler: str | None = None,
    only: str | None = None,
) -> Iterator[DuckDBPyConnection]:
    """`only` names the one mining function that the command will call."""
    import duckdb

    from sqlmine.engine.registration import register

    if read_only and is_missing(db):
        raise no_database(db)
    if only:  # importing Numba needs the GIL, and DuckDB's work until the call does not
        threading.Thread(target=import_module, args=["sqlmine.engine.run"]).start()
    settings = {"threads": threads, "memory_limit": memory_limit}
    with ExitStack() as stack:
        if is_missing(db):
            stack.enter_context(_kept_only_if_used(db))
        executor = stack.enter_context(_cluster(scheduler)) if scheduler else None
        config: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
        con = stack.enter_context(duckdb.connect(str(db or ":memory:"), read_only and db is not None, config))
        register(con, executor, only)
        # On a KeyboardInterrupt alone, DuckDB waits for its other threads to finish their part of the query.
        with on_interrupt(con.interrupt):
            yield con
