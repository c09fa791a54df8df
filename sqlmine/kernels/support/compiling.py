"""The decorators that compile kernels, and the argument types that their signatures are read from."""

import sys
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import NDArray

from sqlmine.kernels.support.cache import KernelCache
from sqlmine.kernels.support.cache import config as config
from sqlmine.kernels.support.steps import declare_step

# Arrays that a kernel only reads, which may be backed by Arrow, and arrays that it may write.
BytesIn = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "C", readonly=True)]
IntsIn = Annotated[NDArray[np.int32], types.Array(types.int32, 1, "C", readonly=True)]
LongsIn = Annotated[NDArray[np.int64], types.Array(types.int64, 1, "C", readonly=True)]
DoublesIn = Annotated[NDArray[np.float64], types.Array(types.float64, 1, "C", readonly=True)]
Bytes = Annotated[NDArray[np.uint8], types.uint8[::1]]
Shorts = Annotated[NDArray[np.uint16], types.uint16[::1]]
Ints = Annotated[NDArray[np.int32], types.int32[::1]]
Longs = Annotated[NDArray[np.int64], types.int64[::1]]
Doubles = Annotated[NDArray[np.float64], types.float64[::1]]
Record = Any  # a structured array, or one element of it, passed by reference; fields are attributes

Function = TypeVar("Function", bound=Callable[..., Any])

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
KERNELS: list["Kernel"] = []  # all that have been imported


def record_type(*longs: str, **others: Any) -> np.dtype:
    """A record of 64-bit integers with these names, or of fields with these types."""
    return np.dtype([*((name, np.int64) for name in longs), *others.items()], align=True)


def records(dtype: np.dtype) -> Any:
    """Return the Numba type of an array of such records, for use in `Annotated`."""
    return types.Array(numba.from_dtype(dtype), 1, "C")


def step(function: Function) -> Function:
    """Mark a function that kernels call, with positional arguments. It is inlined into them."""
    declare_step(function)
    return function


def kernel(function: Function) -> Function:
    """Mark a function that Python calls. It releases the GIL, and is compiled or loaded at its first call."""
    KERNELS.append(Kernel(function))
    return cast(Function, KERNELS[-1])


class Kernel:
    is_announced = False  # whether this process has said that it compiles

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._lock = function, threading.Lock()
        self._call: Callable[..., Any] = self._first_call
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def _first_call(self, *arguments: Any) -> Any:
        with self._lock:
            dispatcher, signature = self.ready()
            self._call = dispatcher
        result = dispatcher(*arguments)
        # Checking the types inside named tuples takes longer than a small task. A kernel that takes its arrays only
        # in those gets them from one place, so after the first call it is entered directly.
        if not config.BOUNDSCHECK and not any(isinstance(argument, types.Array) for argument in signature):
            self._call = dispatcher.overloads[signature].entry_point
        return result

    def _signature(self) -> tuple[Any, ...]:
        hints = get_type_hints(self.function, include_extras=True)
        return tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")

    def is_stored(self) -> bool:
        with global_compiler_lock:
            return KernelCache(self.function).load(self._signature()) is not None

    @cache  # noqa: B019 - kernels live as long as their modules
    def ready(self) -> tuple[Any, tuple[Any, ...]]:
        """Load or compile the kernel. Returns its dispatcher and its one signature."""
        signature = self._signature()
        with global_compiler_lock:
            options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
            dispatcher = numba.njit(**options)(self.function)
            stored = KernelCache(self.function)
            if compiled := stored.load(signature):
                dispatcher.add_overload(compiled)
            else:
                _announce()
                dispatcher.compile(signature)
                stored.save(signature, dispatcher.overloads[signature])
            dispatcher.disable_compile()
        return dispatcher, signature


def _announce() -> None:
    if not Kernel.is_announced:
        Kernel.is_announced = True
        notice = "sqlmine: compiling what this call needs, once for this installation (sqlmine compile does all of it)"
        print(notice, file=sys.stderr, flush=True)


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "_fields"):
        fields = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    return _SCALARS.get(hint) or hint.__metadata__[0]
