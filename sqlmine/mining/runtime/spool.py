"""Arrow tables on disk, in a file that has no name: nobody else can open it, and it goes when we do, however we go."""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

import pyarrow as pa

from sqlmine.errors import LimitError


def _nameless_file(directory: str | None) -> IO[bytes]:
    """A folder made here is removed at once, since DuckDB clears away only one that it made itself."""
    made = False
    while True:
        try:
            file = tempfile.TemporaryFile(dir=directory, prefix="sqlmine-")  # noqa: SIM115
            break
        except FileNotFoundError:  # perhaps again: another query may just have removed it
            os.makedirs(directory or tempfile.gettempdir(), 0o700, exist_ok=True)
            made = True
    if made and directory:
        with suppress(OSError):
            os.rmdir(directory)
    return file


class Spool:
    """Record batches, filed by bucket number. Threads may share it."""

    def __init__(self, directory: str | None) -> None:
        if directory == "":
            raise LimitError(
                "Partitions need a place on disk, but temp_directory is empty: set it, or raise memory_limit."
            )
        self._directory = directory
        self._lock = threading.Lock()
        self._places: defaultdict[int, list[tuple[int, int, pa.Schema]]] = defaultdict(list)
        self._end = 0
        self.rows: defaultdict[int, int] = defaultdict(int)
        with self._naming_the_cause():
            self._file = _nameless_file(directory)

    @contextmanager
    def _naming_the_cause(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LimitError(
                f"Cannot spool partitions under {self._directory!r}: {error.strerror}. "
                "Free some space, or point temp_directory at another folder."
            ) from error

    def write(self, schema: pa.Schema, batches: Iterable[tuple[int, pa.RecordBatch]]) -> None:
        messages = [(bucket, batch, batch.serialize()) for bucket, batch in batches if len(batch)]
        with self._lock, self._naming_the_cause():
            self._file.seek(self._end)
            for bucket, batch, message in messages:
                self._file.write(message)
                self._places[bucket].append((self._end, message.size, schema))
                self._end += message.size
                self.rows[bucket] += len(batch)
            self._file.flush()

    def read(self, bucket: int) -> Iterator[pa.RecordBatch]:
        for start, size, schema in self._places.get(bucket, ()):
            with self._lock, self._naming_the_cause():
                self._file.seek(start)
                message = self._file.read(size)
            yield pa.ipc.read_record_batch(pa.py_buffer(message), schema)

    def close(self) -> None:
        with self._lock, suppress(OSError):  # closing retries a write that failed, and that was reported
            self._file.close()
