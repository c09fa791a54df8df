"""The decorators that compile kernels, and the argument types that their signatures are read from."""

import ast
import hashlib
import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
import platformdirs
from numba import types
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

# Arrays that a kernel only reads, which may be backed by Arrow, and arrays that it may write.
BytesIn = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "C", readonly=True)]
IntsIn = Annotated[NDArray[np.int32], types.Array(types.int32, 1, "C", readonly=True)]
LongsIn = Annotated[NDArray[np.int64], types.Array(types.int64, 1, "C", readonly=True)]
DoublesIn = Annotated[NDArray[np.float64], types.Array(types.float64, 1, "C", readonly=True)]
Bytes = Annotated[NDArray[np.uint8], types.uint8[::1]]
Ints = Annotated[NDArray[np.int32], types.int32[::1]]
Longs = Annotated[NDArray[np.int64], types.int64[::1]]
Doubles = Annotated[NDArray[np.float64], types.float64[::1]]
Record = Any  # a structured array, or one element of it, passed by reference; fields are attributes

Function = TypeVar("Function", bound=Callable[..., Any])

config: Any = numba.config  # its settings are made at run time
_FLAGS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_lock = threading.Lock()


def records(dtype: np.dtype) -> Any:
    """Return the Numba type of an array of such records, for use in `Annotated`."""
    return types.Array(numba.from_dtype(dtype), 1, "C")


def step(function: Function) -> Function:
    """Mark a function that kernels call. It is inlined into them.

    Steps allocate nothing, so they go without reference counting, except under bounds checks, where a view is an array.
    Kernels keep it: without it they would never let go of their arguments."""
    return register_jitable(forceinline=True, _nrt=bool(config.BOUNDSCHECK), **_FLAGS)(function)


def kernel(function: Function) -> Function:
    """Mark a function that Python calls. It releases the GIL, and is compiled or loaded at its first call."""
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _lock:
                compiled = compiled or _compile(function)
        return compiled(*arguments)

    return cast(Function, update_wrapper(call, function))


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(_cache_folder(function.__module__))
    try:
        dispatcher = numba.njit(nogil=True, cache=True, **_FLAGS)(function)
    finally:
        config.CACHE_DIR = users_folder
    with event.install_listener("numba:compile", _Notice(dispatcher)):
        try:
            dispatcher.compile(signature)
        except (EOFError, pickle.UnpicklingError):  # a cache file was cut short, as by a full disk
            dispatcher.recompile()  # with nothing compiled yet, this only empties the cache's index
            dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "_fields"):
        fields = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    return _SCALARS.get(hint) or hint.__metadata__[0]


def _cache_folder(module: str) -> Path:
    """Name the folder after all that the machine code depends on: Numba notices changes to one file only."""
    settings = (config.BOUNDSCHECK, config.CPU_NAME, config.CPU_FEATURES)
    digest = hashlib.sha256(repr(settings).encode() + _source_digest(module))
    return _cache_root() / digest.hexdigest()[:16]


@cache
def _source_digest(module: str) -> bytes:
    spec = find_spec(module)
    source = Path(spec.origin).read_bytes() if spec and spec.origin else b""
    imports = (node.module or "" for node in ast.parse(source).body if isinstance(node, ast.ImportFrom))
    imported = [_source_digest(name) for name in imports if name.startswith("sqlmine.")]
    return hashlib.sha256(b"".join([source, *imported])).digest()


@cache
def _cache_root() -> Path:
    root = Path(config.CACHE_DIR or platformdirs.user_cache_dir()) / "sqlmine"
    nearest = next(folder for folder in (root, *root.parents) if os.path.exists(folder))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return root
    return Path(_private_folder().name)


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    """Without a writable home, keep kernels for this process alone: a shared folder could feed us others' code."""
    return tempfile.TemporaryDirectory(prefix="sqlmine-kernels-")


class _Notice(event.Listener):
    """Explains the wait on standard error. Loading from the cache raises no event."""

    announced: set[str] = set()  # noqa: RUF012

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def on_start(self, started: event.Event) -> None:
        topic = self.dispatcher.__module__.rpartition(".")[2]
        if started.data["dispatcher"] is self.dispatcher and topic not in self.announced:
            self.announced.add(topic)
            print(f"sqlmine: compiling the {topic} kernels, once for this installation", file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        pass
