"""What the user may say about their files, and the question that asks them to."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmine.errors import InputError, OptionError
from sqlmine.shell_words import shell_words

LAYOUTS = {
    "long": "a row per basket and item",
    "lists": "a row per basket, with its items together in one cell",
    "baskets": "a line per basket, with an item in each cell",
    "onehot": "a column per item",
    "categorical": "a column per attribute, giving items spelled column=value",
}
NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}

# The ways to read a file: the words to add to the command, and what they mean.
Offers = dict[tuple[str, ...], str]


class AmbiguousError(InputError):
    def __init__(self, file: object, doubt: str, offers: Offers) -> None:
        self.offers = offers
        lines = {shell_words(*words): meaning for words, meaning in offers.items()}
        width = max(map(len, lines))
        choices = "".join(f"\n  {options:<{width}}  {meaning}" for options, meaning in lines.items())
        super().__init__(f"{file}: {doubt} Choose a reading:{choices}")


def separator_word(separator: str) -> str:
    """What to type for a separator."""
    return next((word for word, meant in NAMED_SEPARATORS.items() if meant == separator), separator)


@dataclass
class Hints:
    """The reading options. What is left out is recognised from the file."""

    layout: str | None = None
    basket: Sequence[str] = ()
    item: str | None = None
    ignore: Sequence[str] = ()
    present: Sequence[str] = ()
    header: bool | None = None
    id_column: bool | None = None
    fill_down: bool = False
    join_baskets: bool = False
    skip: int | None = None
    delimiter: str | None = None
    item_separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        self.basket, self.ignore, self.present = map(_as_names, (self.basket, self.ignore, self.present))
        self.delimiter, self.item_separator = map(_as_separator, (self.delimiter, self.item_separator))
        self.layout = self.layout and self.layout.lower()
        if self.layout is not None and self.layout not in LAYOUTS:
            raise OptionError(f"Unknown --layout {self.layout!r}. Candidates: {', '.join(LAYOUTS)}.")
        if self.delimiter and (len(self.delimiter) > 1 or self.delimiter in '"\r\n'):
            raise OptionError(f"--delimiter takes one character, or tab, space or none, not {self.delimiter!r}.")
        if self.skip is not None and self.skip < 0:
            raise OptionError(f"--skip takes a number of lines from 0, not {self.skip}.")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"--decimal takes a point or a comma, not {self.decimal!r}.")
        if self.date_format is not None and "%" not in self.date_format:
            raise OptionError(f"--date-format takes a format such as %d/%m/%Y, not {self.date_format!r}.")
        try:
            self.encoding = self.encoding and codecs.lookup(self.encoding).name
            "".encode(self.encoding or "utf-8")  # Some codecs, such as hex, are not for text.
        except LookupError:
            raise OptionError(f"Unknown --encoding {self.encoding!r}. Examples: utf-8, cp1252, gbk.") from None


def _as_names(names: Sequence[str] | None) -> Sequence[str]:
    return (names,) if isinstance(names, str) else names or ()


def _as_separator(text: str | None) -> str | None:
    return text and NAMED_SEPARATORS.get(text.lower(), text)
