"""FIMI and SPMF files: a line of integers per basket. SPMF adds comments, and names for the integers."""

import re
from collections.abc import Iterator
from itertools import islice

from sqlmine.errors import InputError
from sqlmine.loading.delimited import scan_lines
from sqlmine.loading.files import TextFile
from sqlmine.loading.grid import SAMPLE_ROWS, Grid, Row
from sqlmine.loading.hints import Hints
from sqlmine.loading.reading import Reading
from sqlmine.loading.sql import JOINT

COMMENT_MARKS = ("#", "%", "@")
INTEGERS = re.compile(r"[0-9\s]+")
ITEM_NAME = re.compile(r"\s*@ITEM\s*=\s*([0-9]+)\s*=(.*\S)\s*", re.IGNORECASE)


def looks_like_fimi(lines: list[str], suffix: str) -> bool:
    """Whether a file that starts with these lines is mostly integers between spaces."""
    if any(ITEM_NAME.fullmatch(line) for line in lines):
        return True
    data = [line.strip() for line in lines if _is_data(line)]
    integers = [line for line in data if INTEGERS.fullmatch(line)]
    is_spaced = suffix == ".dat" or (any(" " in line for line in integers) and "\t" not in data[0])
    return is_spaced and 2 * len(integers) >= len(data)


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(COMMENT_MARKS)


class Fimi(Grid):
    fixed_layout = "baskets"

    def __init__(self, file: TextFile, hints: Hints) -> None:
        super().__init__(file.path)
        self.file, self.skip = file, hints.skip or 0
        has_metadata = any(line.lstrip().startswith("@") for line in islice(file.lines(), SAMPLE_ROWS))
        declarations = map(ITEM_NAME.fullmatch, file.lines() if has_metadata else ())
        self.item_names = {match[1]: match[2].strip() for match in declarations if match}
        self.integers_only = not self.item_names

    def rows(self) -> Iterator[Row]:
        for number, line in islice(enumerate(self.file.lines(), 1), self.skip, None):
            if INTEGERS.fullmatch(line):
                if codes := line.split():
                    yield Row(number, self._named(codes, number) if self.item_names else codes)
            elif _is_data(line):
                raise InputError(
                    f"{self.place} {number}: expected integers between spaces, found {line.strip()[:60]!r}. "
                    "Mend the line, pass --skip for a title, or pass --delimiter space to take any word as an item."
                )
            elif not self.item_names and ITEM_NAME.fullmatch(line):
                raise InputError(f"{self.place} {number}: move the @ITEM lines to the top of the file.")

    def direct_scan(self, reading: Reading) -> str | None:
        if len(self.sample) < SAMPLE_ROWS or not self.file.suits_duckdb or self.item_names or reading.width > 1:
            return None
        return scan_lines(self, reading.first_line - 1, f"replace(text, ' ', '{JOINT}')")

    def _named(self, codes: list[str], line: int) -> list[str]:
        try:
            return [self.item_names[code] for code in codes]
        except KeyError as error:
            raise InputError(f"{self.place} {line}: item {error} has no name. Add an @ITEM line for it.") from None
