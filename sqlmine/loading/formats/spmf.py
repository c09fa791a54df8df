"""SPMF's additions to lines of integers: names for them, sequences, and a value for each item."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from sqlmine.errors import InputError
from sqlmine.loading.formats.grid import Parsed, ParsedRow
from sqlmine.loading.formats.text import Text
from sqlmine.loading.hints import Hints

ITEM_NAME = re.compile(r"(?im)^\s*@ITEM\s*=\s*(-?[0-9]+)\s*=(.*\S)")
SEQUENCE = re.compile(r"(?m)^[^,;\n#%@]*\s-1[ \t]+-2[ \t]*$|^[0-9 ]+ -1 [0-9 -]*-2 *$")
VALUES = re.compile(r"(?m)^[0-9 ]+:-?[0-9.]+:[0-9. -]+$")


def is_spmf(start: str) -> bool:
    # Times like 9:30:15 have no spaces.
    return bool(ITEM_NAME.search(start) or SEQUENCE.search(start) or " " in "".join(_value_lines(start)))


def _value_lines(start: str) -> list[str]:
    lines = [line.strip() for line in VALUES.findall(start)]
    return lines if lines and len(lines[0].split(":")[0].split()) == len(lines[0].split(":")[2].split()) else []


def number(text: str) -> float:
    return int(text) if re.fullmatch("-?[0-9]+", text) else float(text)


class Spmf(Parsed):
    def __init__(self, con: duckdb.DuckDBPyConnection, text: Text, hints: Hints, copy: Path) -> None:
        super().__init__(con, text.path, text.notes)
        self.names = {code: name.strip() for block in text.blocks() for code, name in ITEM_NAME.findall(block.decode())}
        self.layout = (
            "sequences" if SEQUENCE.search(text.start) else "values" if _value_lines(text.start) else "baskets"
        )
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
