"""Compile kernels ahead of time. Numba compiles one thing at a time in a process, so this takes several."""

import multiprocessing
import os
import pkgutil
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlmine.errors import InputError
from sqlmine.kernels.support.cache import cache_root, is_private
from sqlmine.kernels.support.compiling import KERNELS, Kernel

_MOST_PROCESSES = 8  # each takes about 400 MB


def _compile(kernel: Kernel) -> None:
    Kernel.is_announced = True
    kernel.ready()


def _compile_unseen(kernels: list[Kernel]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends with its parent
    for kernel in kernels:
        _compile(kernel)


def compile_aside(*kernels: Any) -> Callable[[], None]:
    """Have another process compile kernels that this one will need later. Returns a function that waits for it."""
    missing = [kernel for kernel in kernels if not (is_private() or kernel.is_stored())]
    if not missing:
        return lambda: None
    process = multiprocessing.get_context("spawn").Process(target=_compile_unseen, args=[missing], daemon=True)
    process.start()
    return process.join


def compile_all() -> tuple[int, Path]:
    """Return how many kernels there are, and where they are kept."""
    if is_private():
        raise InputError("There is no cache folder that can be written to: set NUMBA_CACHE_DIR to one.")
    package = import_module("sqlmine.kernels")
    for module in pkgutil.walk_packages(package.__path__, "sqlmine.kernels."):
        import_module(module.name)
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        return len(list(pool.map(_compile, KERNELS))), cache_root()
