"""From bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from sqlmine.errors import InputError
from sqlmine.loading.formats.files import open_bytes
from sqlmine.loading.hints import AmbiguousError, Hints, Offers
from sqlmine.loading.sql import JOINT

BLOCK_SIZE = 1 << 18
CLOSE_RIVAL = 0.4  # An encoding with this share of the best one's confidence may as well be the right one.
ENOUGH_BYTES = 20  # With fewer outside ASCII, confidence means little, and every rival counts.
# Bytes that do not decode become NUL, which is refused with its line.
codecs.register_error("sqlmine-nul", lambda error: ("\0", error.end))  # type: ignore[attr-defined]


class Text:
    """A text file, perhaps compressed."""

    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self.skip = path, hints.skip or 0
        self.encoding = hints.encoding or _detect_encoding(path)
        is_guess = not hints.encoding and not self.encoding.lower().startswith("utf")
        self.notes = [f"{path} was read as {self.encoding}. If names look wrong, pass --encoding."] * is_guess

    @cached_property
    def start(self) -> str:
        return next(self.blocks(), b"").decode()

    def blocks(self) -> Iterator[bytes]:
        """Whole lines in UTF-8, each ending in a line feed. Skipped lines are blank, so that all keep their numbers."""
        with open_bytes(self.path) as stream, io.TextIOWrapper(stream, self.encoding, "sqlmine-nul") as text:
            skipped = "\n" * sum(1 for _ in islice(text, self.skip))
            for number, block in enumerate(iter(lambda: text.read(BLOCK_SIZE) + text.readline(), "")):
                # Marks of a file's start and, from DOS, its end. Joining exports leaves them anywhere.
                encoded = (skipped * (not number) + block).replace("\ufeff", "").replace("\x1a", "").encode()
                for position in sorted({encoded.find(0), encoded.find(ord(JOINT))} - {-1}):
                    line = 1 + sum(of.count(b"\n") for of in chain(islice(self.blocks(), number), [encoded[:position]]))
                    advice = "Mend the line, or name the file's encoding with --encoding."
                    raise InputError(f"{self.path}, line {line}: this is not {self.encoding} text. {advice}")
                yield encoded if encoded.endswith(b"\n") else encoded + b"\n"

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate((line for block in self.blocks() for line in block[:-1].decode().split("\n")), 1)


def _detect_encoding(path: Path) -> str:
    import chardet  # slow to import, and most files are UTF-8

    # Only values outside ASCII tell encodings apart. Digits and repeats would drown them.
    with open_bytes(path) as stream:
        blocks = iter(lambda: stream.read(BLOCK_SIZE) + stream.readline(), b"")
        start = b"".join(islice((block for block in blocks if not block.isascii()), 4))
    sample = b" ".join(cell for cell in dict.fromkeys(re.split(rb'[\r\n\t,;"]', start)) if not cell.isascii())
    guesses = chardet.detect_all(sample, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    is_short = sum(byte > 127 for byte in sample) < ENOUGH_BYTES
    least_confidence = 0 if is_short else CLOSE_RIVAL * guesses[0]["confidence"]
    readings: dict[str, str] = {}
    for guess in guesses:
        if guess["encoding"] and guess["confidence"] >= least_confidence:
            readings.setdefault(sample.decode(guess["encoding"], "replace"), guess["encoding"])
    if not readings:
        raise InputError(f"{path} is neither text nor of a known format. If it is text, pass --encoding.")
    whole = [(text, encoding) for text, encoding in readings.items() if "\ufffd" not in text]
    if whole and len(readings) > 1:
        offers: Offers = {("--encoding", encoding): f"gives {text[:50]!r}" for text, encoding in whole[:6]}
        raise AmbiguousError(path, "it is not UTF-8, and its encoding is not plain.", offers)
    return next(iter(readings.values()))
