"""Arrow tables on disk, in a file that has no name: nobody else can open it, and it goes when we do, however we go."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, TypeAlias

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.mining.runtime.arrays import allocate
from sqlmine.mining.runtime.budget import Budget


@dataclass(frozen=True)
class TempSettings:
    """DuckDB's settings for temporary files."""

    directory: str | None = None  # None for the system's
    max_bytes: int = 2**62
    is_encrypted: bool = False


def _nameless_file(directory: str | None) -> IO[bytes]:
    """A folder made here is removed at once, since DuckDB clears away only one that it made itself."""
    made = False
    while True:
        try:
            file = tempfile.TemporaryFile(dir=directory, prefix="sqlmine-")  # noqa: SIM115
            break
        except FileNotFoundError:  # perhaps again: another query may just have removed it
            with suppress(FileExistsError):  # another thread made it, and may have removed it again already
                os.makedirs(os.path.realpath(directory or tempfile.gettempdir()), 0o700)
            made = True
    if made and directory:
        with suppress(OSError):
            os.rmdir(directory)
    return file


def _discard(file: IO[bytes], budget: Budget, sizes: list[int]) -> None:
    with budget.lock:
        budget.spooled_bytes -= sum(sizes)
    with suppress(OSError):  # closing retries a write that failed, and that was reported
        file.close()


class Spool:
    """Threads may share it. The file is closed when the spool and all that it handed out are gone."""

    def __init__(self, settings: TempSettings, budget: Budget) -> None:
        if settings.directory == "":
            raise LimitError(
                "Partitions need a place on disk, but temp_directory is empty: set it, or raise memory_limit."
            )
        if settings.is_encrypted:
            raise LimitError(
                "Partitions need a place on disk, and sqlmine cannot encrypt them as temp_file_encryption asks: "
                "raise memory_limit and leave partitions out, or turn that setting off."
            )
        self._settings, self._budget, self._lock = settings, budget, threading.Lock()
        self._end, self._sizes = 0, list[int]()
        with self._naming_the_cause():
            self._file = _nameless_file(settings.directory and os.path.expanduser(settings.directory))
        weakref.finalize(self, _discard, self._file, budget, self._sizes)

    @contextmanager
    def _naming_the_cause(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LimitError(
                f"Cannot spool partitions under {self._settings.directory!r}: {error.strerror}. "
                "Free some space, or point temp_directory at another folder."
            ) from error

    def _reserve(self, size: int) -> None:
        with self._budget.lock:
            if self._budget.spooled_bytes + size > self._settings.max_bytes:
                raise LimitError("Partitions need more disk than max_temp_directory_size: raise it, or memory_limit.")
            self._budget.spooled_bytes += size
            self._sizes.append(size)

    def write(self, batch: pa.RecordBatch) -> "Spooled":
        message = batch.serialize(pa.system_memory_pool())
        self._reserve(message.size)
        with self._lock, self._naming_the_cause():
            start = self._file.seek(self._end)
            self._file.write(message)
            self._file.flush()
            self._end += message.size
        return Spooled(self, start, message.size, batch.schema)

    def read(self, start: int, size: int) -> pa.Buffer:
        message = allocate(size, np.uint8)
        with self._lock, self._naming_the_cause():
            self._file.seek(start)
            self._file.readinto(message.data)  # type: ignore[attr-defined]
        return pa.py_buffer(message)


@dataclass(frozen=True, slots=True)
class Spooled:
    """A record batch on disk."""

    spool: Spool
    start: int
    size: int
    schema: pa.Schema


# On a cluster it may also be a future, which Dask turns into the batch before a task sees it.
Piece: TypeAlias = Spooled | pa.RecordBatch


def loaded(piece: Piece) -> pa.RecordBatch:
    if isinstance(piece, Spooled):
        return pa.ipc.read_record_batch(piece.spool.read(piece.start, piece.size), piece.schema)
    return piece
