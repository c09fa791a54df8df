"""The Arrow functions that the macros call. Numba is imported only when one of them first runs.

They are module-level and keep no reference to a connection: all connections to a database share them.
"""

import ctypes
import threading
import traceback
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from sqlmine.engine.arguments import Arguments, checked_arguments
from sqlmine.engine.fetching import FETCHERS
from sqlmine.engine.interrupts import is_interrupted, shielded, watch_for_ctrl_c
from sqlmine.engine.sessions import fail_run, numbered_run, numbered_session
from sqlmine.engine.settings import USED_SETTINGS, size_in_bytes, temp_settings
from sqlmine.errors import InputError, SqlmineError
from sqlmine.functions import TABLE_FUNCTIONS
from sqlmine.mining.runtime.arrays import table_of, to_arrow, to_numpy, whole
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.signals import Stopped
from sqlmine.options import Items, Value

if TYPE_CHECKING:
    from sqlmine.engine.run import Run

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
_CORRELATED = (
    "A mining function cannot run for each row of an outer query, as it would in a correlated or lateral subquery. "
    "To compare its rows with outer ones, move the call into a CTE: WITH found AS MATERIALIZED (FROM ...). "
    "To mine each group on its own, use per := column."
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

        UDFS[name or f"_sqlmine_{function.__name__}"] = shielded(guarded), returns
        return guarded

    return register


def _only(column: Column) -> Any:
    """A call has one row here, unless it is repeated for the rows of an outer query."""
    if len(column) != 1:
        raise InputError(_CORRELATED)
    return column[0].as_py()


def _run(numbers: Column) -> "Run":
    return numbered_run(numbers[0].as_py())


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
def open_run(number: Column, query: Column, name: Column, texts: Column, described: Column, values: Column) -> pa.Array:
    session, function = numbered_session(_only(number)), TABLE_FUNCTIONS[_only(name)]
    options = function.checked(dict(zip(function.all_of(Value), _only(texts), strict=False)))
    settings = dict(zip(USED_SETTINGS, _only(values), strict=True))
    arguments = checked_arguments(function, _only(described), settings) if function.reads_source else Arguments()
    from sqlmine.engine.run import Run

    limit = size_in_bytes(settings["memory_limit"])
    control = Control(int(settings["threads"]), limit, temp_settings(settings), session.executor, session.budget)
    return _integers(session.add(_only(query), Run(function, options, arguments, control)))


@_udf("BIGINT")
def delegate(run: Column, source: Column, settings: Column, own_functions: Column) -> pa.Array:
    arguments = source[0].as_py(), settings[0].as_py(), own_functions[0].as_py() or []
    return to_arrow(np.full(len(run), 0 if is_interrupted() else _run(run).delegate(*arguments)))


def _keep_thread_state() -> None:
    """For each call on one of its own threads, DuckDB makes and frees a Python thread state, which takes longer than
    the call. One more reference keeps it, at about 20 kB a thread, so only threads that read large sources get one."""
    ctypes.pythonapi.PyGILState_Ensure()
    _thread.is_kept = True


@lru_cache(maxsize=8)
def _receipt(rows: int) -> pa.Table:
    """DuckDB makes a table of whatever a function returns, which for a sink is a fifth of the call's time."""
    return table_of(received=np.ones(rows, np.int8))


@_udf("TINYINT")
def sink(*columns: Column) -> pa.Table:
    run = _run(columns[0])
    run.sink(columns[1:])
    if run.intake.rows and not hasattr(_thread, "is_kept"):
        _keep_thread_state()
    return _receipt(len(columns[0]))


@_udf("BIGINT")
def keep(run: Column, name: Column, rows: Column) -> Column:
    _run(run).keep(name[0].as_py(), whole(rows))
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
def texts(run: Column, name: Column, enum_values: Column) -> pa.Array:
    interner = numbered_run(_only(run)).interner(_only(name))
    if interner.count and not interner.holds_texts:
        interner.rename(enum_values[0].values)
    keys = interner.keys()
    return _listed(keys.view(pa.large_string()) if len(keys) else pa.nulls(0, pa.large_string()))


@_udf("BIGINT")
def prepare(*columns: Column) -> Column:
    from sqlmine.engine.dictionary import Sorting
    from sqlmine.engine.item_lists import ItemLists

    run, item_type, lists, casts, *orders_and_ties = columns
    own = numbered_run(_only(run))
    arrays = [to_numpy(column[0].values) for column in orders_and_ties]
    listed = ItemLists(list(own.function.all_of(Items)), _only(lists), _only(casts))
    own.prepare(list(map(Sorting, arrays[::2], arrays[1::2])), _only(item_type), listed)
    return run


@_udf("BIGINT")
def wait(run: Column) -> pa.Array:
    return to_arrow(np.full(len(run), 0 if is_interrupted() else _run(run).wait()))


@shielded
def fetch(run: Column, tickets: Column) -> pa.Array:
    """This one raises when it fails: for SQL to check for NULL would copy every row."""
    return _run(run).fetch(to_numpy(tickets))


for _fetcher in FETCHERS.values():
    for _name, _types in _fetcher.functions().items():
        UDFS[_name] = fetch, _fetcher.returns(*_types)


@_udf("STRUCT(name VARCHAR, value DOUBLE)[]", of_run=False)
def facts(session: Column) -> pa.Array:
    control = numbered_session(session[0].as_py()).latest
    known = {"partitions": 1, "passes": 1} | dict(control.facts) if control else {}
    return pa.array(
        [[{"name": name, "value": round(float(known.get(name, 0)), 6)} for name in _FACTS if known]] * len(session)
    )


@shielded
def planned(session: Column) -> Column:
    """Declared free of side effects, so that DuckDB evaluates it while it plans, on the caller's thread."""
    watch_for_ctrl_c(numbered_session(session[0].as_py()))
    return session


@shielded
def fisher(count: Column, antecedent_count: Column, consequent_count: Column, baskets: Column) -> pa.Array:
    from sqlmine.kernels.rules.fisher import log_upper_tails

    counts = count, antecedent_count, consequent_count, baskets
    both, first, second, total = (to_numpy(column.fill_null(-1) if column.null_count else column) for column in counts)
    tails = np.empty(len(both))
    log_upper_tails(both, first, second, total, tails)
    return pa.array(tails, mask=np.isnan(tails))


# Each with its parameters and its return type.
PURE_UDFS = {"_sqlmine_planned": (planned, ["BIGINT"], "BIGINT"), "_sqlmine_fisher": (fisher, ["BIGINT"] * 4, "DOUBLE")}
