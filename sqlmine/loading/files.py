"""Finding the user's files and opening them as text."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sqlmine.errors import InputError, OptionError

ENCODING_SAMPLE_BYTES = 1 << 20
# What spreadsheets and tills write. Among all of Python's codecs, a short file fits too many.
LIKELY_ENCODINGS = ["utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5"]
NOT_TEXT = re.compile("[\x00\x1f\udc80-\udcff]")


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
    for name in (os.path.expanduser(name) for name in names):
        matches = [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))
        if not matches:
            raise InputError(f"No file matches {name}. Check the path.")
        files = [Path(match) for match in matches if os.path.isfile(match)]
        if not files:
            raise InputError(f"{name} is not a file. For the files in a folder, give a glob such as 'folder/*.csv'.")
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
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}. Check that it is whole and is what its name says.") from None


class TextFile:
    """A text file, perhaps compressed."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.encoding = encoding or self._likely_encoding()
        self.notes = []
        if not encoding and not self.encoding.startswith("utf"):
            self.notes.append(f"{path} was read as {self.encoding}. If names look wrong, pass --encoding.")

    @property
    def suits_duckdb(self) -> bool:
        """Whether DuckDB's readers can take the bytes as they are."""
        suffix = self.path.suffix
        return self.encoding == "utf-8" and (suffix in (".gz", ".zst") or suffix.lower() not in DECOMPRESSORS)

    def lines(self) -> Iterator[str]:
        with open_bytes(self.path) as stream, io.TextIOWrapper(stream, self.encoding, "surrogateescape") as text:
            number = 0
            try:
                for number, line in enumerate(text, 1):
                    if NOT_TEXT.search(line):
                        raise self._not_text(number)
                    yield line.lstrip("\ufeff").rstrip("\x1a")  # Marks of a file's start and, from DOS, its end.
            except UnicodeError:
                raise self._not_text(number + 1) from None

    def _not_text(self, line: int) -> InputError:
        return InputError(
            f"{self.path}, line {line}: this is not {self.encoding} text. "
            "Mend the line, or pass the file's encoding, such as --encoding cp1252."
        )

    def _likely_encoding(self) -> str:
        with open_bytes(self.path) as stream:
            start = stream.read(ENCODING_SAMPLE_BYTES)
        if len(start) == ENCODING_SAMPLE_BYTES and b"\0" not in start:
            start = start.rpartition(b"\n")[0]  # Whole characters only.
        if b"\0" not in start[:4] and start.decode(errors="ignore").encode() == start:
            return "utf-8"
        from charset_normalizer import from_bytes

        match = from_bytes(start, cp_isolation=LIKELY_ENCODINGS).best()
        return match.encoding if match else "utf-8"
