"""SPMF's additions to lines of integers: names for them, sequences, and a value for each item."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from sqlmine.errors import InputError
from sqlmine.loading.formats.grid import Parsed, ParsedRow
from sqlmine.loading.formats.text import Text

ITEM_NAME = re.compile(r"(?im)^\s*@ITEM\s*=\s*(-?[0-9]+)\s*=(.*\S)")
FIRST_ROW = re.compile(r"(?m)^ *[^#%@\s].*")


def spmf_layout(start: str) -> str | None:
    """What a file that starts like this holds, if it is more than lines of integers."""
    row = found[0].strip() if (found := FIRST_ROW.search(start)) else ""
    if re.fullmatch(r"[^,;\t]* -2", row) and "-1" in row.split():
        return "sequences"
    # Times like 9:30:15 have no spaces.
    if re.fullmatch(r"[0-9 ]+:-?[0-9.]+:[0-9. -]+", row) and re.search(r"(?m)^[0-9]+ [0-9 ]+:", start):
        return "values"
    return "baskets" if ITEM_NAME.search(start) else None


def number(text: str) -> float:
    return int(text) if re.fullmatch("-?[0-9]+", text) else float(text)


class Spmf(Parsed):
    def __init__(self, con: duckdb.DuckDBPyConnection, text: Text, copy: Path) -> None:
        super().__init__(con, text.path, text.notes)
        self.names = {code: name.strip() for block in text.blocks() for code, name in ITEM_NAME.findall(block.decode())}
        self.layout = spmf_layout(text.start)
        self.key = "customer" if self.layout == "sequences" else "basket"
        self._spool(self._parse(text), copy)

    def _parse(self, text: Text) -> Iterator[ParsedRow]:
        for line, content in text.lines():
            if not content.strip() or content.lstrip().startswith(("#", "%", "@")):
                continue
            try:
                codes, extras = PARSERS[self.layout or ""](content)
                yield line, [self.names[code] for code in codes] if self.names else codes, extras
            except KeyError as error:
                raise InputError(f"{self.path}, line {line}: item {error} has no name. Add an @ITEM line.") from None
            except ValueError as error:
                raise InputError(f"{self.path}, line {line}: {error}. Mend or remove the line.") from None


def _sequence(line: str) -> tuple[list[str], dict[str, Any]]:
    """`1 2 -1 3 -1 -2`: -1 ends a step, and -2 the sequence. A step may start with its time, as `<5>`."""
    *words, end = line.split()
    if end != "-2" or "-2" in words:
        raise ValueError("a sequence has -2 at its end, and only there")
    items, times, time = [], [], 1
    for word in words:
        if word == "-1":
            time += 1
        elif word.startswith("<"):
            time = int(word.strip("<>"))
        else:
            items.append(word)
            times.append(time)
    return items, {"time": times}


def _values(line: str) -> tuple[list[str], dict[str, Any]]:
    """`3 1 4:8:1 5 2`: the items, their total, and the value of each."""
    parts = [part.split() for part in line.split(":")]
    if len(parts) != 3 or len(parts[0]) != len(parts[2]):
        raise ValueError("expected items:total:values, with a value for each item")
    return parts[0], {"value": list(map(number, parts[2]))}


PARSERS = {"sequences": _sequence, "values": _values, "baskets": lambda line: (line.split(), {})}
