"""Weka's ARFF files, dense and sparse. Parsed here because the libraries reject files typed by hand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from sqlmine.errors import InputError, OptionError
from sqlmine.loading.formats.grid import Parsed, ParsedRow
from sqlmine.loading.formats.marks import FLAG, NO, PRESENT, YES, all_match
from sqlmine.loading.formats.spmf import number
from sqlmine.loading.formats.text import Text
from sqlmine.loading.hints import Hints

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%])*+")
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z].*)", re.IGNORECASE)
VALUE = re.compile(rf"""\s*((?:[0-9]+\s+)?(?:{QUOTED})|[^,\t'"][^,\t]*|) *(?:[,\t]|$)""")
WEIGHT = re.compile(r"(.*?)\s*,\s*\{([0-9.]+)\}")
ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}


@dataclass
class Attribute:
    name: str
    values: list[str] | None  # None unless it is nominal.
    present: str | None  # For a flag, whose item is its bare name and not name=value: the pattern for yes.

    def item(self, written: str) -> str | None:
        if written in ("?", ""):
            return None
        value = _unquoted(written)
        if value not in self.values if self.values else self.present and not re.fullmatch(FLAG, value):
            raise ValueError(f"{value!r} is not a value that {self.name!r} can have")
        if self.present is None:
            return f"{self.name}={value}"
        return self.name if re.fullmatch(self.present, value) else None


class Arff(Parsed):
    def __init__(self, con: duckdb.DuckDBPyConnection, text: Text, hints: Hints, copy: Path) -> None:
        super().__init__(con, text.path, text.notes)
        self.hints, self.layout = hints, "categorical" if hints.layout == "categorical" else "onehot"
        self.attributes: list[Attribute] = []
        self._spool(self._parse(text), copy)
        if unknown := set(hints.ignore) - {attribute.name for attribute in self.attributes}:
            raise OptionError(f"{self.path} has no attribute {min(unknown)!r}. Check --ignore.")

    def _parse(self, text: Text) -> Iterator[ParsedRow]:
        omitted = None
        for line, content in text.lines():
            content = (BEFORE_COMMENT.findall(content)[0] if "%" in content else content).strip()
            try:
                if content and omitted is not None:
                    weighted = WEIGHT.fullmatch(content) if content.endswith("}") else None
                    items = self._items(weighted[1] if weighted else content, omitted)
                    yield line, items, {"weight": number(weighted[2])} if weighted else {}
                elif content.lower() == "@data":
                    # A sparse row that leaves an attribute out means its first value, unless that is the only one.
                    firsts = {at: of.values[0] for at, of in enumerate(self.attributes) if of.values and of.values[1:]}
                    omitted = {at: item for at, value in firsts.items() if (item := self.attributes[at].item(value))}
                elif content and not content.lower().startswith("@relation"):
                    self.attributes.append(self._attribute(content))
            except ValueError as error:
                raise InputError(f"{self.path}, line {line}: {error}. Mend or remove the line.") from None

    def _attribute(self, text: str) -> Attribute:
        if not (match := ATTRIBUTE.fullmatch(text)):
            raise ValueError(f"expected @attribute NAME TYPE or @data, found {text[:60]!r}")
        name, kind = _unquoted(match[1]), match[2]
        values = [_unquoted(value) for value in _split(kind[1:-1])] if kind.startswith("{") else None
        if values and set(values) & set(self.hints.present):
            return Attribute(name, values, "|".join(map(re.escape, self.hints.present)))
        if values:
            is_flag = all_match(f"{YES}|{NO}", values) and sum(bool(re.fullmatch(YES, value)) for value in values) == 1
        else:
            is_flag = kind.lower() in ("numeric", "real", "integer")
        return Attribute(name, values, PRESENT if is_flag and self.layout == "onehot" else None)

    def _items(self, text: str, omitted: dict[int, str]) -> list[str]:
        attributes = self.attributes
        items: dict[int, str | None] = {}
        if text.startswith("{") and text.endswith("}"):
            items |= omitted
            for entry in filter(None, _split(text[1:-1])):
                match = re.fullmatch(r"([0-9]+)\s+(.+)", entry)
                if not match or int(match[1]) >= len(attributes):
                    raise ValueError(f"{entry!r} is not an attribute's position and a value")
                items[int(match[1])] = attributes[int(match[1])].item(match[2])
        else:
            values = _split(text)
            if len(values) < len(attributes) or any(values[len(attributes) :]):
                raise ValueError(f"expected {len(attributes)} values, found {len(values)}")
            items = {at: attribute.item(values[at]) for at, attribute in enumerate(attributes)}
        return [item for at, item in items.items() if item and attributes[at].name not in self.hints.ignore]


def _split(text: str) -> list[str]:
    if not re.search("['\"\t]", text):
        return [value.strip() for value in text.split(",")]
    values, position = [], 0
    while position < len(text):
        if not (match := VALUE.match(text, position)):
            raise ValueError("a quoted value is not closed")
        values.append(match[1].strip())
        position = match.end()
    return values


def _unquoted(value: str) -> str:
    if not re.fullmatch(QUOTED, value):
        return value
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), value[1:-1]).strip()
