"""CSV, TSV, FIMI and other delimited text. DuckDB parses it, sample and all, from a copy in UTF-8."""

import re
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import duckdb

from sqlmine.errors import InputError
from sqlmine.loading.formats.dialect import PACKAGING, are_integers, find_delimiter, find_quote, sniffed_lines
from sqlmine.loading.formats.grid import SAMPLE_ROWS, Check, Grid
from sqlmine.loading.formats.text import Text
from sqlmine.loading.hints import Hints
from sqlmine.loading.sql import JOINT, file_literal, joined, literal

LEAST_LINE_BYTES = 2_000_000  # DuckDB's own limit, which a longer line raises.
TOO_MANY = "has more cells than the other lines. Mend it; a value that holds the delimiter needs double quotes."
OPEN_QUOTE = "a quoted value is not closed where its cell ends. Close the quote, and double any quote inside the value."


class Delimited(Grid):
    delimiter: str

    def __init__(self, con: duckdb.DuckDBPyConnection, text: Text, hints: Hints, copy: Path) -> None:
        super().__init__(con, text.path, text.notes)
        lines = sniffed_lines(text)
        self.delimiter = find_delimiter(text, hints)
        self.quote = find_quote(lines, self.delimiter)
        self.is_fimi = self.delimiter == " " and hints.delimiter is None and are_integers(lines)
        self.copy, self.rejects = copy, f"sqlmine_rejects_{uuid.uuid4().hex}"
        self.has_quotes = self.has_quoted_breaks = False
        self.line_bytes = LEAST_LINE_BYTES
        self._write_copy(text)
        start = self._joined(0, f"LIMIT {10 * SAMPLE_ROWS}")
        texts = [text for (text,) in con.execute(f"{start} LIMIT {SAMPLE_ROWS}").fetchall()]
        self.raise_unparsed(unless="TOO MANY COLUMNS")
        numbers = self._filled_lines(1)
        self.start: list[tuple[int, str]] = []
        for cells in texts:
            first, *_ = islice(numbers, 1 + len(re.findall("\n+", cells)))
            self.start.append((first, cells))
        self.sample = self._rows(self.start)

    def _write_copy(self, text: Text) -> None:
        quote = self.quote.encode()
        others = bytes(set(range(256)) - {*quote, *b"\n"})
        with self.copy.open("wb") as file:
            for block in map(self._regular, text.blocks()):
                self.line_bytes = max(self.line_bytes, 2 * file.write(block))
                if quote in block:
                    self.has_quotes, marks = True, block.translate(None, others)
                    self.has_quoted_breaks |= 2 * marks.count(2 * quote) < marks.count(quote)
            if self.has_quotes:
                # DuckDB drops the last value in silence if its quote is open. This row, which reads as NULL, trips it.
                file.write(quote + JOINT.encode() + quote + b"\n")

    def _regular(self, block: bytes) -> bytes:
        if b"`" in block or b"sep=" in block[:100]:
            block = PACKAGING.sub("", block.decode()).encode()
        if self.delimiter == " ":
            block = block.replace(b"\t", b" ").replace(b" \n", b"\n")
            return re.sub(b"(?m)^ +| +(?= )", b"", block) if b"  " in block or b"\n " in b"\n" + block else block
        if self.quote.encode() in block and b"  " in block:
            # DuckDB takes a quote after two spaces for part of the value.
            return re.sub(f"(?m)(^|{re.escape(self.delimiter or JOINT)}) +(?={self.quote})".encode(), rb"\1", block)
        return block

    def columns(self, first_line: int, width: int) -> str:
        return self._read(self._rows_above(first_line), self._with_spares(width), self.delimiter, self.quote)

    def joined(self, first_line: int) -> str:
        return self._joined(self._rows_above(first_line))

    def faults(self, width: int, used: list[int]) -> list[Check]:
        cells = [f"c{position}" for position in range(self._with_spares(width))]
        overflows = " OR ".join(f"({cell} <> '' AND trim({cell}) <> '')" for cell in cells[width:])
        too_few = f"has fewer than {width} cells. Mend or remove the line."
        return [Check(f"{cells[width - 1]} IS NULL", too_few, joined(cells)), Check(overflows, TOO_MANY, joined(cells))]

    def _with_spares(self, width: int) -> int:
        return max(width, *(len(row.cells) for row in self.sample)) + 1

    def _rows_above(self, line: int) -> int:
        return line - 1 - sum(text.count("\n") for first, text in self.start if first < line)

    def _joined(self, skip: int, limit: str = "") -> str:
        lines, delimiter = self._read(skip, 1, "", ""), literal(self.delimiter)
        if not self.has_quotes:
            # There is nothing to parse, and whole lines cost nothing for the cells that they lack.
            return f"SELECT replace(c0, {delimiter}, chr(31)) AS c0 FROM ({lines})"
        most = f"SELECT max(strlen(c0) - strlen(replace(c0, {delimiter}, ''))) FROM ({lines} {limit})"
        width = ((self.con.execute(most).fetchall()[0][0] or 0) + 1) * (1 + self.has_quoted_breaks)
        cells = self._read(skip, width, self.delimiter, self.quote)
        return f"SELECT {joined(f'c{position}' for position in range(width))} AS c0 FROM ({cells})"

    def _read(self, skip: int, width: int, delimiter: str, quote: str) -> str:
        """A call that guesses nothing. An empty cell is '', and one that the line lacks is NULL."""
        declared = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
        return f"""FROM read_csv({file_literal(self.copy)}, auto_detect = false, header = false,
            hive_partitioning = false, columns = {{{declared}}}, skip = {skip}, delim = {literal(delimiter)},
            quote = {literal(quote)}, escape = {literal(quote)}, nullstr = chr(31), null_padding = true,
            parallel = {not (quote and self.has_quoted_breaks)}, max_line_size = {self.line_bytes},
            rejects_table = '{self.rejects}', rejects_scan = '{self.rejects}_scans', rejects_limit = 1000
        ) WHERE c0 IS NOT NULL"""

    def raise_unparsed(self, unless: str = "") -> None:
        query = f"SELECT line_byte_position, error_type FROM {self.rejects} WHERE error_type::VARCHAR <> ? ORDER BY 1"
        rejected = self.con.execute(f"{query} LIMIT 1", [unless]).fetchall()
        self.con.execute(f"DELETE FROM {self.rejects}")
        for position, kind in rejected:
            with self.copy.open("rb") as file:
                line = next(number for number, text in enumerate(file, 1) if file.tell() > position and text.strip())
            complaint = f"it {TOO_MANY}" if kind == "TOO MANY COLUMNS" else OPEN_QUOTE
            raise InputError(f"{self.path}, line {line}: {complaint}")

    def close(self) -> None:
        self.con.execute(f"DROP TABLE {self.rejects}; DROP TABLE {self.rejects}_scans")

    def line_of(self, scan: str, first_line: int, rows_before: int) -> int:
        breaks = r"sum(len(regexp_extract_all(concat_ws(',', *COLUMNS(*)), '\n+')))"
        ((inside,),) = self.con.execute(f"SELECT {breaks} FROM ({scan} LIMIT {rows_before})").fetchall()
        return next(islice(self._filled_lines(first_line), rows_before + (inside or 0), None))

    def _filled_lines(self, first_line: int) -> Iterator[int]:
        """DuckDB passes over empty lines."""
        with self.copy.open("rb") as file:
            yield from (number for number, text in enumerate(file, 1) if number >= first_line and text != b"\n")
