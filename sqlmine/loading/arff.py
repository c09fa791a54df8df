"""Weka's ARFF files, dense and sparse. Parsed here because the libraries reject files typed by hand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlmine.errors import InputError
from sqlmine.loading.cells import ABSENT, PRESENT, is_present
from sqlmine.loading.files import TextFile
from sqlmine.loading.grid import Grid, Row
from sqlmine.loading.hints import Hints

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%])*+")
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z].*)", re.IGNORECASE)
VALUE = re.compile(rf"""\s*((?:[0-9]+\s+)?(?:{QUOTED})|[^,\t'"][^,\t]*|) *(?:[,\t]|$)""")
SPARSE_ENTRY = re.compile(r"([0-9]+)\s+(.+)")
NUMERIC_TYPES = ("numeric", "real", "integer")


def looks_like_arff(lines: list[str]) -> bool:
    return any(line.lstrip().lower().startswith("@relation") for line in lines)


@dataclass
class Attribute:
    name: str
    values: list[str] | None  # None unless it is nominal.
    is_flag: bool  # Its item is the bare name, not name=value.

    def item(self, written: str) -> str | None:
        if written in ("?", ""):
            return None
        value = _unquoted(written)
        if self.values is not None and value not in self.values:
            raise ValueError(f"{value!r} is not a declared value of {self.name!r}")
        if not self.is_flag:
            return f"{self.name}={value}"
        present = is_present(value)
        if present is None:
            raise ValueError(f"{value!r} is not a number, as {self.name!r} needs")
        return self.name if present else None

    @property
    def omitted_item(self) -> str | None:
        """What a sparse row means by leaving the attribute out: its first value, unless that is the only one."""
        if self.values is None or len(self.values) < 2 or (self.is_flag and not is_present(self.values[0])):
            return None
        return self.name if self.is_flag else f"{self.name}={self.values[0]}"


class Arff(Grid):
    """Each row's cells are its items. A row with none has the one cell ``""``."""

    def __init__(self, file: TextFile, hints: Hints) -> None:
        super().__init__(file.path)
        self.file, self.notes, self.ignored = file, file.notes, hints.ignore
        self.fixed_layout = "categorical" if hints.layout == "categorical" else "onehot"

    def rows(self) -> Iterator[Row]:
        attributes: list[Attribute] = []
        in_data = False
        for number, line in enumerate(self.file.lines(), 1):
            text = (BEFORE_COMMENT.findall(line)[0] if "%" in line else line).strip()
            try:
                if not text:
                    continue
                if in_data:
                    yield Row(number, self._items(text, attributes) or [""])
                elif text.lower() == "@data":
                    in_data = True
                    if unknown := set(self.ignored) - {attribute.name for attribute in attributes}:
                        raise InputError(f"{self.path} has no attribute {min(unknown)!r}. Check --ignore.")
                elif not text.lower().startswith("@relation"):
                    attributes.append(self._attribute(text))
            except ValueError as error:
                raise InputError(f"{self.place} {number}: {error}. Mend or remove the line.") from None

    def _attribute(self, text: str) -> Attribute:
        match = ATTRIBUTE.fullmatch(text)
        if not match:
            raise ValueError(f"expected @attribute NAME TYPE or @data, found {text[:60]!r}")
        name, kind = _unquoted(match[1]), match[2]
        values = [_unquoted(value) for value in _split(kind[1:-1])] if kind.startswith("{") else None
        is_flag = {value.lower() for value in values} <= PRESENT | ABSENT if values else kind.lower() in NUMERIC_TYPES
        return Attribute(name, values, is_flag and self.fixed_layout == "onehot")

    def _items(self, text: str, attributes: list[Attribute]) -> list[str]:
        if text.startswith("{") and text.endswith("}"):
            items = [attribute.omitted_item for attribute in attributes]
            for entry in filter(None, _split(text[1:-1])):
                match = SPARSE_ENTRY.fullmatch(entry)
                if not match or int(match[1]) >= len(attributes):
                    raise ValueError(f"{entry!r} is not an attribute's position and a value")
                items[int(match[1])] = attributes[int(match[1])].item(match[2])
        else:
            values = _split(text)
            if len(values) < len(attributes) or any(values[len(attributes) :]):
                raise ValueError(f"expected {len(attributes)} values, found {len(values)}")
            items = [attribute.item(value) for attribute, value in zip(attributes, values, strict=False)]
        return [item for item, of in zip(items, attributes, strict=True) if item and of.name not in self.ignored]


def _split(text: str) -> list[str]:
    if not re.search("['\"\t]", text):
        return [value.strip() for value in text.split(",")]
    values, position = [], 0
    while position < len(text):
        match = VALUE.match(text, position)
        if not match:
            raise ValueError("a quoted value is not closed")
        values.append(match[1].strip())
        position = match.end()
    return values


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]).strip() if re.fullmatch(QUOTED, value) else value
