"""Finding the user's files, and unpacking them."""

import bz2
import glob
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sqlmine.errors import InputError, OptionError


def _open_zstd(path: Path) -> Any:
    import pyarrow

    return io.BufferedReader(pyarrow.input_stream(str(path), compression="zstd"))


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise InputError(f"{path} holds {len(members)} files. Unpack it, and name the ones to load.")
        return archive.open(members[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".zst": _open_zstd,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def find_files(names: Sequence[str | Path]) -> list[Path]:
    """Expand globs, in name order. A file that is named twice is read once."""
    if not names:
        raise OptionError("Name at least one file to load.")
    found: dict[Path, Path] = {}
    for name in map(os.path.expanduser, map(str, names)):
        matches = [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))
        if not matches:
            raise InputError(f"No file matches {name}. Check the path.")
        files = [Path(match) for match in matches if os.path.isfile(match)]
        if not files:
            raise InputError(f"{name} is not a file. For the files in a folder, give a glob such as folder/*.csv.")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def format_suffix(path: Path) -> str:
    """`.csv` for both `a.CSV` and `a.csv.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    try:
        with decompress(path) if decompress else path.open("rb") as stream:
            yield stream
    # zipfile raises RuntimeError for a password, and for a method that it lacks.
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        advice = "Check that it is whole, or unpack it first." if decompress else "Check the file."
        raise InputError(f"{path} cannot be read: {error}. {advice}") from None
