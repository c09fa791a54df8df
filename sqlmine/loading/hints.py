"""What the user may say about their files, so that it need not be recognised."""

import codecs
from dataclasses import dataclass

from sqlmine.errors import InputError, OptionError

LAYOUTS = {
    "long": "a row per basket and item",
    "lists": "a row per basket, with its items together in one cell",
    "baskets": "a line per basket, with an item in each cell",
    "onehot": "a column per item",
    "categorical": "a column per attribute, giving items spelled column=value",
}
NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


class AmbiguousError(InputError):
    """A file can be read in several ways. `readings` maps the options that pick each to its description."""

    def __init__(self, file: object, doubt: str, readings: dict[str, str]) -> None:
        width = max(map(len, readings))
        choices = "".join(f"\n  {option:<{width}}  {meaning}" for option, meaning in readings.items())
        super().__init__(f"{file}: {doubt} Choose a reading:{choices}")


@dataclass
class Hints:
    """The reading options of `sqlmine load`. What is left out is recognised from the file."""

    layout: str | None = None
    basket: tuple[str, ...] = ()
    item: str | None = None
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    id_column: bool | None = None
    skip: int | None = None
    delimiter: str | None = None
    item_separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        self.layout = self.layout and self.layout.lower()
        if self.layout is not None and self.layout not in LAYOUTS:
            raise OptionError(f"Unknown --layout {self.layout!r}. Candidates: {', '.join(LAYOUTS)}.")
        self.basket, self.ignore = _as_names(self.basket), _as_names(self.ignore)
        self.delimiter, self.item_separator = _as_separator(self.delimiter), _as_separator(self.item_separator)
        if self.delimiter and (len(self.delimiter) > 1 or self.delimiter in '"\r\n'):
            raise OptionError(f"--delimiter takes one character, or tab, space or none, not {self.delimiter!r}.")
        if self.skip is not None and self.skip < 0:
            raise OptionError(f"--skip takes a number of lines from 0, not {self.skip}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise OptionError(f"Unknown --encoding {self.encoding!r}. Examples: utf-8, cp1252, gbk.") from None
            self.encoding = codecs.lookup(self.encoding).name


def _as_names(names: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _as_separator(text: str | None) -> str | None:
    return text and NAMED_SEPARATORS.get(text.lower(), text)
