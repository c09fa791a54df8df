"""Where compiled kernels are kept, and how one is loaded without starting Numba's compiler."""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

config: Any = numba.config  # its settings are made at run time


class _Unrefreshed:
    """Before it loads anything, Numba readies all that it can compile, which imports SciPy where there is one and
    takes longer than a small query. Machine code needs none of that."""

    def refresh(self) -> None:
        rtsys.initialize(cpu_target.target_context)

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.target_context, name)


class KernelCache:
    def __init__(self, function: Callable[..., Any]) -> None:
        users_folder, config.CACHE_DIR = config.CACHE_DIR, str(_folder_for(function.__module__))
        try:
            self._cache = FunctionCache(function)
        finally:
            config.CACHE_DIR = users_folder

    def load(self, signature: tuple[Any, ...]) -> Any:
        """Return Numba's compile result, or None."""
        try:
            return self._cache.load_overload(signature, _Unrefreshed())
        except (EOFError, pickle.UnpicklingError):  # a file was cut short, as by a full disk
            self._cache.flush()
            return None

    def save(self, signature: tuple[Any, ...], compiled: Any) -> None:
        self._cache.save_overload(signature, compiled)


def _folder_for(module: str) -> Path:
    """Name the folder after all that the machine code depends on: Numba notices changes to one file only."""
    settings = (config.BOUNDSCHECK, config.CPU_NAME, config.CPU_FEATURES)
    return cache_root() / hashlib.sha256(repr(settings).encode() + _source_digest(module)).hexdigest()[:16]


@cache
def _source_digest(module: str) -> bytes:
    """Follows `from sqlmine... import`, which is how kernels import each other."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imports = (line.split()[1].decode() for line in source.splitlines() if line.startswith(b"from sqlmine."))
    imported = list(map(_source_digest, imports))
    return hashlib.sha256(b"".join([source, *imported])).digest()


@cache
def cache_root() -> Path:
    root = Path(config.CACHE_DIR or platformdirs.user_cache_dir()) / "sqlmine"
    nearest = next(folder for folder in (root, *root.parents) if os.path.exists(folder))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return root
    return Path(_private_folder().name)


def is_private() -> bool:
    """Whether what is compiled is lost when the process ends."""
    cache_root()
    return bool(_private_folder.cache_info().currsize)


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    """Without a writable home, keep kernels for this process alone: a shared folder could feed us others' code."""
    return tempfile.TemporaryDirectory(prefix="sqlmine-kernels-")
