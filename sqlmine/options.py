"""The sorts of argument that a function can declare, and the checks that turn what the user typed into exact values.

An argument is declared where Python's own signatures have room for it: `Annotated[int | None, Value(...)]`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from fractions import Fraction
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

from sqlmine.errors import OptionError

Parser = Callable[[str, str], Any]  # from an option's name and its text to its value


@dataclass(frozen=True)
class Option:
    help: str


@dataclass(frozen=True)
class Value(Option):
    """A number, flag or word. It is checked as text, so that a decimal means exactly what was typed."""

    parse: Parser
    default: Any = None
    threshold: str | None = None  # an example: a call needs one of the options that have this


@dataclass(frozen=True)
class Items(Option):
    """A list of items, which the job gets as codes. An item that the data lacks may have the code -1."""


@dataclass(frozen=True)
class Expression(Option):
    """A column of the source, or an expression over its columns."""


@dataclass(frozen=True)
class Role(Expression):
    """One of the three that give the baskets their shape."""

    role: Literal["basket", "item", "group"]


@dataclass(frozen=True)
class Carried(Expression):
    """A further column, which travels with the rows through intake, spool and cluster.

    `encode` turns an Arrow array of its values into a NumPy array of one fixed type, or raises InputError. Without it
    the values are labels, which the job gets as codes, with -1 for NULL."""

    describes: Literal["row", "basket", "item"]
    encode: Callable[[Any], Any] | None = None
    skips_null: bool = False  # rows where it is NULL are left out
    check_type: Callable[[str], None] | None = None  # given its SQL type before any row is read, it may refuse it


@dataclass(frozen=True)
class Source(Option):
    """The table of rows."""


@dataclass(frozen=True)
class TableInput(Option):
    """Another table. It is read whole: its `lists` of items, and its `numbers`, each as the SQL type given.

    A table may lack the `optional` numbers, which are then NULL. With `takes_rules`, a table that has no `itemset` may
    have `antecedent` and `consequent`, which stand for it together."""

    lists: tuple[str, ...]
    numbers: tuple[tuple[str, str], ...] = ()
    optional: tuple[str, ...] = ()
    takes_rules: bool = False


def options_of(annotated: Any) -> dict[str, Option]:
    """The arguments that a function or a TypedDict declares."""
    hints = get_type_hints(annotated, include_extras=True).items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}


def _decimal(text: str) -> Decimal | None:
    try:
        decimal = Decimal(text)
    except InvalidOperation:
        return None
    return decimal if decimal.is_finite() and abs(decimal.adjusted()) < 400 else None


def number(wanted: str, accepts: Callable[[Fraction], bool], share: str = "") -> Callable[[str, str], Fraction]:
    """`share` is the option that takes, as a fraction, what somebody who types a percentage for this one means."""

    def parse(name: str, text: str) -> Fraction:
        if share and text.endswith("%") and (percent := _decimal(text[:-1])):
            raise OptionError(f"{name} takes no percentage: for {text[:40]}, write {share} := {percent / 100:f}.")
        if (decimal := _decimal(text)) is None or not accepts(Fraction(decimal)):
            raise OptionError(f"{name} is {text[:40]!r}, but it must be {wanted}.")
        return Fraction(decimal)

    return parse


def whole(least: int = 1, most: int | None = None, hint: str = "", share: str = "") -> Callable[[str, str], int]:
    wanted = f"a whole number from {least} {f'to {most}' if most else 'up'}{hint}"
    parse = number(wanted, lambda value: value.denominator == 1 and least <= value <= (most or value), share)
    return lambda name, text: min(int(parse(name, text)), 2**60)


def flag(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise OptionError(f"{name} is {text[:40]!r}, but it must be true or false.")
    return text.lower() == "true"


def one_of(*words: str) -> Callable[[str, str], str]:
    def parse(name: str, text: str) -> str:
        if text.lower() not in words:
            candidates = get_close_matches(text.lower(), words) or words
            raise OptionError(f"Unknown {name} {text[:40]!r}. Candidates: {', '.join(candidates)}.")
        return text.lower()

    return parse


_SUPPORT = number(
    "a fraction above 0 and at most 1, such as 0.05 for 5%; for a number of baskets, use min_count",
    lambda value: 0 < value <= 1,
    "min_support",
)
_COUNT = whole(hint="; for a fraction of the baskets, use min_support", share="min_support")


class Thresholds(TypedDict, total=False):
    min_support: Annotated[
        float | Decimal | None,
        Value("Least fraction of the baskets, in (0, 1].", _SUPPORT, threshold="0.01 (a fraction of the baskets)"),
    ]
    min_count: Annotated[int | None, Value("Least number of baskets.", _COUNT, threshold="10 (a number of baskets)")]


def checked_options(
    function: str, declared: Mapping[str, Option], texts: Mapping[str, str | None], thresholds: Iterable[str]
) -> dict[str, Any]:
    """Return the values of the options that were given or have a default. One of any `thresholds` must be given."""
    values = {name: option for name, option in declared.items() if isinstance(option, Value)}
    given = {
        name: values[name].parse(name, text) for name, text in texts.items() if name in values and text is not None
    }
    if (choices := list(thresholds)) and given.keys().isdisjoint(choices):
        examples = ", or ".join(f"{name} := {values[name].threshold}" for name in choices)
        raise OptionError(f"{function} needs a threshold: add {examples}.")
    options = {name: option.default for name, option in values.items() if option.default is not None} | given
    if options.get("min_size", 1) > options.get("max_size", 2**60):
        raise OptionError(
            f"min_size is {options['min_size']}, above max_size {options['max_size']}: lower it or raise max_size."
        )
    return options
