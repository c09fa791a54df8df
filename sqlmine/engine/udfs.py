"""The Arrow functions that the macros call. Numba is imported only when one of them first runs.

They are module-level and keep no reference to a connection: all connections to a database share them.
"""

import ctypes
import re
import threading
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from sqlmine.engine.arguments import checked_arguments
from sqlmine.engine.interrupts import watch_for_ctrl_c
from sqlmine.engine.sessions import fail_run, numbered_run, numbered_session
from sqlmine.engine.shapes import SHAPES, batch_functions, batch_type
from sqlmine.errors import InputError, SqlmineError
from sqlmine.mining.runtime.arrays import to_arrow, to_numpy, whole
from sqlmine.mining.runtime.control import Control, Stopped
from sqlmine.options import parse_options

Column: TypeAlias = pa.ChunkedArray
UDFS: dict[str, tuple[Callable[..., Any], str]] = {}
_FACTS = (
    "baskets",
    "items",
    "distinct baskets",
    "partitions",
    "candidates",
    "passes",
    "seconds",
    "search_seconds",
    "rows",
    "out of core",
)
_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50}
_CORRELATED = (
    "A mining function cannot depend on the rows of an outer query, as in a correlated or lateral subquery: "
    "to mine each group on its own, use per := column."
)
_thread = threading.local()
_failures: dict[int, str] = {}  # by thread; threading.local does not last from one call to the next on DuckDB's threads


def _message(error: BaseException) -> str:
    if isinstance(error, SqlmineError):
        return str(error)
    if isinstance(error, Stopped | KeyboardInterrupt):
        return "The mining call was interrupted."
    if isinstance(error, MemoryError):
        return (
            "The system has no more memory for mining: lower memory_limit to what it can give, or raise the threshold."
        )
    return "sqlmine failed unexpectedly:\n" + "".join(traceback.format_exception(error))


def _udf(returns: str, name: str = "", of_run: bool = True) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register a function. If it fails, its run ends and it returns NULL, for SQL to fetch the message and raise it."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def guarded(*columns: Column) -> pa.Array:
            try:
                return function(*columns)
            except (Exception, KeyboardInterrupt) as error:
                message = fail_run(columns[0][0].as_py(), _message(error)) if of_run else _message(error)
                _failures[threading.get_ident()] = message
                return pa.nulls(len(columns[0]))

        UDFS[name or f"_sqlmine_{function.__name__}"] = guarded, returns
        return guarded

    return register


def _only(column: Column) -> Any:
    """A call has one row here, unless it is repeated for the rows of an outer query."""
    if len(column) != 1:
        raise InputError(_CORRELATED)
    return column[0].as_py()


def _integers(*values: int) -> pa.Array:
    return to_arrow(np.array(values, np.int64))


def _listed(values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(_integers(0, len(values)), values)


def _text(text: str) -> pa.Array:
    data = text.encode(errors="replace")
    return pa.Array.from_buffers(pa.large_string(), 1, [None, _integers(0, len(data)).buffers()[1], pa.py_buffer(data)])


@_udf("VARCHAR", of_run=False)
def failure(rows: Column) -> pa.Array:
    return pa.concat_arrays([_text(_failures.pop(threading.get_ident(), ""))] * len(rows))


@_udf("BIGINT", "_sqlmine_open", of_run=False)
def open_run(
    number: Column,
    query: Column,
    function: Column,
    options: Column,
    names: Column,
    threads: Column,
    memory: Column,
    temp: Column,
) -> pa.Array:
    session, checked = numbered_session(_only(number)), parse_options(_only(function), _only(options))
    arguments = checked_arguments(_only(function), _only(names)) if _only(names) else None
    from sqlmine.engine.run import Run

    size = re.fullmatch(r"([\d.]+) (\w+)", _only(memory))
    limit = min(int(float(size[1]) * _UNITS.get(size[2], 1)), 2**60) if size else 2**60
    control = Control(_only(threads), limit, _only(temp), session.executor)
    return _integers(session.add(_only(query), Run(_only(function), checked, arguments, control)))


@_udf("BIGINT")
def delegate(run: Column, source: Column, collation: Column, time_zone: Column) -> pa.Array:
    settings = {"default_collation": collation[0].as_py(), "TimeZone": time_zone[0].as_py()}
    return _integers(*[numbered_run(run[0].as_py()).delegate(source[0].as_py(), settings)] * len(run))


def _keep_thread_state() -> None:
    """For each call on one of its own threads, DuckDB makes and frees a Python thread state, which takes longer than
    the call. One more reference keeps it, at about 20 kB a thread, so only threads that read large sources get one."""
    ctypes.pythonapi.PyGILState_Ensure()
    _thread.is_kept = True


@_udf("BIGINT")
def sink(*columns: Column) -> Column:
    intake = numbered_run(columns[0][0].as_py()).intake
    intake.add(*columns[1:])
    if intake.rows and not hasattr(_thread, "is_kept"):
        _keep_thread_state()
    return columns[0]


@_udf("BIGINT")
def keep(run: Column, name: Column, rows: Column) -> Column:
    numbered_run(run[0].as_py()).keep(name[0].as_py(), whole(rows))
    return run


@_udf("BIGINT")
def finish(run: Column, rows_fed: Column) -> Column:
    if not numbered_run(_only(run)).finish(_only(rows_fed)):
        raise InputError(_CORRELATED)
    return run


@_udf("BIGINT[]")
def integers(run: Column, name: Column) -> pa.Array:
    return _listed(numbered_run(_only(run)).interner(_only(name)).keys())


@_udf("VARCHAR[]")
def texts(run: Column, name: Column) -> pa.Array:
    keys = numbered_run(_only(run)).interner(_only(name)).keys()
    return _listed(keys.view(pa.large_string()) if len(keys) else pa.nulls(0, pa.large_string()))


@_udf("BIGINT")
def prepare(
    run: Column,
    item_order: Column,
    item_ties: Column,
    group_order: Column,
    group_ties: Column,
    item_type: Column,
    lists: Column,
    casts: Column,
) -> Column:
    items = to_numpy(whole(item_order).flatten()), to_numpy(whole(item_ties).flatten())
    groups = to_numpy(whole(group_order).flatten()), to_numpy(whole(group_ties).flatten())
    numbered_run(_only(run)).prepare(items, groups, *map(_only, (item_type, lists, casts)))
    return run


@_udf("BIGINT")
def wait(numbers: Column) -> pa.Array:
    return to_arrow(numbered_run(numbers[0].as_py()).wait(len(numbers)))


@_udf("BIGINT")
def hold(run: Column, slots: Column) -> pa.Array:
    return to_arrow(numbered_run(run[0].as_py()).hold(to_numpy(slots)))


def batch(run: Column, slots: Column) -> pa.Array:
    """This one raises when it fails: for SQL to check for NULL would copy every row."""
    return numbered_run(run[0].as_py()).fetch(to_numpy(slots))


for _shape in SHAPES:
    for _name, _wires in batch_functions(_shape).items():
        UDFS[_name] = batch, batch_type(_shape, *_wires)


@_udf("STRUCT(name VARCHAR, value DOUBLE)[]", of_run=False)
def facts(session: Column) -> pa.Array:
    control = numbered_session(session[0].as_py()).latest
    known = {"partitions": 1, "passes": 1} | dict(control.facts) if control else {}
    return pa.array([[{"name": name, "value": float(known.get(name, 0))} for name in _FACTS if known]] * len(session))


def planned(session: Column) -> Column:
    """Declared free of side effects, so that DuckDB evaluates it while it plans, on the caller's thread."""
    watch_for_ctrl_c(numbered_session(session[0].as_py()))
    return session


def fisher(count: Column, antecedent_count: Column, consequent_count: Column, baskets: Column) -> pa.Array:
    from sqlmine.kernels.rules.fisher import upper_tails

    columns = (count, antecedent_count, consequent_count, baskets)
    both, first, second, total = (to_numpy(column.fill_null(-1) if column.null_count else column) for column in columns)
    tails = np.empty(len(count))
    upper_tails(both, first, second, total, tails)
    return pa.array(tails, mask=np.isnan(tails))
