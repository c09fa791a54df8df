"""CSV, TSV and other delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sqlmine.errors import InputError
from sqlmine.loading.cells import BRACKETED
from sqlmine.loading.files import TextFile, format_suffix
from sqlmine.loading.grid import SAMPLE_ROWS, Grid, Row, text_scan
from sqlmine.loading.hints import AmbiguousError, Hints
from sqlmine.loading.reading import Reading
from sqlmine.loading.sql import JOINT, REFUSAL, SPACES, literal

DELIMITERS = "\t;,|"  # On a tie, the one least likely to be part of a value.
EXCEL_DECLARATION = re.compile(r'"?sep=(.)"?\s*')
QUOTED = re.compile(r'"[^"]*"')
CODE_FENCE = "```"  # Comes along when a table is copied from Markdown.
SNIFFED_LINES = 500

csv.field_size_limit(1 << 26)  # The default is too small for a long basket in one cell.


class Delimited(Grid):
    def __init__(self, file: TextFile, hints: Hints) -> None:
        super().__init__(file.path)
        self.file, self.notes = file, file.notes
        self.skip = hints.skip or 0
        start = list(islice(file.lines(), self.skip, self.skip + SNIFFED_LINES))
        declared = EXCEL_DECLARATION.fullmatch(start[0]) if start else None
        self.skip += bool(declared)
        self.start = [line.strip("\n ") for line in start if line.strip() and not line.startswith(CODE_FENCE)]
        self.delimiter = hints.delimiter if hints.delimiter is not None else declared[1] if declared else self._sniff()
        single_quoted = re.compile(rf"(^|{re.escape(self.delimiter)})'[^']*'($|{re.escape(self.delimiter)})")
        is_single_quoted = self.delimiter and all(single_quoted.search(line) for line in self.start)
        self.quote = "'" if is_single_quoted and not any('"' in line or "[" in line for line in self.start) else '"'

    def rows(self) -> Iterator[Row]:
        lines = map(self._without_space_after_quotes, islice(self.file.lines(), self.skip, None))
        reader = csv.reader(
            lines, delimiter=self.delimiter or JOINT, quotechar=self.quote, skipinitialspace=True, strict=True
        )
        line = self.skip + 1
        try:
            for cells in reader:
                cells = [cell.strip(SPACES) for cell in cells]
                if any(cells) and not cells[0].startswith(CODE_FENCE):
                    yield Row(line, cells)
                line = self.skip + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.place} {line}: a quoted value is not closed where its cell ends. "
                "Close the quote, and double any quote inside the value."
            ) from None

    def direct_scan(self, reading: Reading) -> str | None:
        # DuckDB takes a quote after two spaces for part of the value.
        if len(self.sample) < SAMPLE_ROWS or not self.file.suits_duckdb or any('  "' in line for line in self.start):
            return None
        skip = reading.first_line - 1
        quote = literal(self.quote)
        options = f"skip = {skip}, delim = {literal(self.delimiter)}, quote = {quote}, escape = {quote}"
        if not reading.is_ragged:
            return f"SELECT NULL AS line, * FROM {text_scan(self.path, reading.columns, options)}"
        *leading, last = reading.columns
        if leading or any(self.quote in line for line in self.start):
            widest = max(reading.width, *(len(row.cells) for row in self.sample))
            cells = [f"c{position}" for position in range(4 * widest + 8)]
            rest = f"concat_ws('{JOINT}', {', '.join(cells[len(leading) :])}) AS {last}"
            scan = text_scan(self.path, cells, f"{options}, null_padding = true")
            return f"SELECT NULL AS line, {', '.join([*leading, rest])} FROM {scan}"
        # Whole lines can be of any length, and cost nothing for the cells that they lack.
        joined = f"replace(text, {literal(self.delimiter)}, '{JOINT}')"
        return scan_lines(self, skip, f"CASE WHEN contains(text, {quote}) THEN error('{REFUSAL}') ELSE {joined} END")

    def _without_space_after_quotes(self, line: str) -> str:
        if '" ' not in line or self.delimiter == " ":
            return line
        delimiter = re.escape(self.delimiter or JOINT)
        return re.sub(rf'("(?:[^"]|"")*+")(?: +(?={delimiter}|$))?', r"\1", line)

    def _sniff(self) -> str:
        if all(BRACKETED.fullmatch(line) for line in self.start):
            return ""
        bare = QUOTED.sub("_", "\n".join(self.start)).split("\n")
        scores = {delimiter: _score(bare, delimiter) for delimiter in DELIMITERS}
        best, second, *_ = sorted(DELIMITERS, key=scores.__getitem__, reverse=True)
        if not scores[best][0]:
            return self._sniff_spaces(bare)
        if scores[second][0] > 0.8 * scores[best][0] and scores[best][1] < 0.8:
            readings = {f"--delimiter {delimiter!r}": "separates the cells" for delimiter in (best, second)}
            raise AmbiguousError(self.path, f"its lines have both {best!r} and {second!r}.", readings)
        return best

    def _sniff_spaces(self, lines: list[str]) -> str:
        spaced = [line for line in lines if " " in line]
        if not spaced:
            return ","
        if format_suffix(self.path) == ".dat" or (format_suffix(self.path) != ".csv" and 2 * len(spaced) > len(lines)):
            return " "
        if any('"' in line for line in self.start):
            return ","
        readings = {"--delimiter space": "each word is an item", "--delimiter none": "each line is one value"}
        raise AmbiguousError(self.path, f"lines such as {spaced[0][:60]!r} have no delimiter but spaces.", readings)


def scan_lines(grid: Grid, skip: int, joined: str) -> str:
    """A direct scan of one ragged column. `joined` makes it from the line's `text`."""
    options = f"skip = {skip}, delim = '', quote = '', escape = ''"
    return f"SELECT NULL AS line, {joined} AS c0 FROM {text_scan(grid.path, ['text'], options)}"


def _score(lines: list[str], delimiter: str) -> tuple[float, float]:
    """The share of lines that have the delimiter, and the share that have it the most usual number of times."""
    counts = Counter(line.count(delimiter) for line in lines)
    del counts[0]
    return counts.total() / len(lines), max(counts.values(), default=0) / len(lines)
