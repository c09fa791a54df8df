"""The functions, their options, and the checks that turn what the user typed into exact values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from fractions import Fraction
from math import ceil
from typing import Any

from sqlmine.errors import OptionError

MAX_BASKETS = 2**31 - 2  # counts are 32-bit inside the kernels
MAX_ITEMS = 2**30
MAX_BASKET_LENGTH = 1_000_000
MAX_PARTITIONS = 4096
MAX_BOUNDS_LENGTH = 20  # support_bounds looks at every subset of a pattern
KINDS = ("frequent", "closed", "maximal", "nonderivable")


def _number(name: str, text: str, wanted: str, accepts: Callable[[Fraction], bool]) -> Fraction:
    try:
        decimal = Decimal(text)
    except InvalidOperation:
        decimal = Decimal("NaN")
    if not (decimal.is_finite() and abs(decimal.adjusted()) < 400 and accepts(Fraction(decimal))):
        raise OptionError(f"{name} is {text[:40]!r}, but it must be {wanted}.")
    return Fraction(decimal)


def _support(name: str, text: str) -> Fraction:
    wanted = "a fraction above 0 and at most 1, such as 0.05 for 5%; for a number of baskets, use min_count"
    return _number(name, text, wanted, lambda value: 0 < value <= 1)


def _confidence(name: str, text: str) -> Fraction:
    return _number(name, text, "a fraction from 0 to 1, such as 0.5 for 50%", lambda value: 0 <= value <= 1)


def _lift(name: str, text: str) -> Fraction:
    return _number(name, text, "a number from 0 up, such as 1.5", lambda value: value >= 0)


def _whole(least: int = 1, most: int | None = None, hint: str = "") -> Callable[[str, str], int]:
    wanted = f"a whole number from {least} {f'to {most}' if most else 'up'}{hint}"

    def accepts(value: Fraction) -> bool:
        return value.denominator == 1 and least <= value <= (most or value)

    return lambda name, text: min(int(_number(name, text, wanted, accepts)), 2**60)


def _flag(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise OptionError(f"{name} is {text[:40]!r}, but it must be true or false.")
    return text.lower() == "true"


def _kind(name: str, text: str) -> str:
    if text.lower() not in KINDS:
        candidates = get_close_matches(text.lower(), KINDS) or KINDS
        raise OptionError(f"Unknown {name} {text[:40]!r}. Candidates: {', '.join(candidates)}.")
    return text.lower()


@dataclass(frozen=True)
class Option:
    """A named argument. Those without `parse` hold items or a column, which only DuckDB can read."""

    help: str
    parse: Callable[[str, str], Any] | None = None


OPTIONS = {
    "min_support": Option("Least fraction of the baskets that hold the itemset, in (0, 1].", _support),
    "min_count": Option(
        "Least number of baskets that hold the itemset.",
        _whole(hint="; for a fraction of the baskets, use min_support"),
    ),
    "top": Option("Keep this many best rows, per group or, in recommend, per basket.", _whole()),
    "min_size": Option("Keep rows with at least this many items.", _whole()),
    "max_size": Option("Keep rows with at most this many items.", _whole()),
    "containing": Option("Keep rows that have all of these items."),
    "excluding": Option("Keep rows that have none of these items."),
    "per": Option("Treat each value of this column or expression as a table of its own."),
    "partitions": Option(
        "Number of Dfisp partitions; by default chosen from the memory limit.", _whole(1, MAX_PARTITIONS)
    ),
    "max_results": Option("Fail, with advice, past this many rows; by default what fits the memory limit.", _whole()),
    "max_rule_depth": Option("Use only deduction rules up to this depth.", _whole(0)),
    "min_confidence": Option("Least confidence of a rule, in [0, 1].", _confidence),
    "min_lift": Option("Least lift of a rule.", _lift),
    "max_consequent_size": Option("Most items in a consequent; 1 by default.", _whole()),
    "antecedent_in": Option("Antecedents draw only on these items."),
    "consequent_in": Option("Consequents draw only on these items."),
    "prune_redundant": Option("Drop a rule when a smaller antecedent is at least as confident.", _flag),
    "kind": Option(f"What to count: {', '.join(KINDS)}.", _kind),
}
ITEM_LISTS = ("containing", "excluding", "antecedent_in", "consequent_in")


@dataclass(frozen=True)
class Function:
    name: str
    arguments: tuple[str, ...]
    summary: str
    options: tuple[str, ...] = ()

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join([*self.arguments, *(f'{option} := ...' for option in self.options)])})"


_DATA = ("source", "basket", "item")
_RESOURCES = ("partitions", "max_results")
_THRESHOLDS = ("min_support", "min_count")
_ITEMSETS = (*_THRESHOLDS, "min_size", "max_size", "containing", "excluding", "per", *_RESOURCES)
_RULES = ("min_confidence", "min_lift", "max_consequent_size", "antecedent_in", "consequent_in", "prune_redundant")
_COUNTS = ("count", "antecedent_count", "consequent_count", "baskets")

FUNCTIONS = {
    function.name: function
    for function in (
        Function("frequent_itemsets", _DATA, "Every itemset that meets the threshold.", (*_ITEMSETS, "top")),
        Function("closed_itemsets", _DATA, "Frequent itemsets with no superset of equal count.", (*_ITEMSETS, "top")),
        Function("maximal_itemsets", _DATA, "Frequent itemsets with no frequent superset.", _ITEMSETS),
        Function(
            "nonderivable_itemsets",
            _DATA,
            "A small summary from which every frequent itemset and its count follow.",
            (*_THRESHOLDS, "max_rule_depth", "per", *_RESOURCES),
        ),
        Function("association_rules", _DATA, "Rules, with confidence, lift and more.", (*_ITEMSETS, "top", *_RULES)),
        Function("count_itemsets", ("patterns", *_DATA), "Count given itemsets on this data.", ("per", *_RESOURCES)),
        Function("score_rules", ("rules", *_DATA), "Measure given rules on this data.", ("per", *_RESOURCES)),
        Function("matching_baskets", ("patterns", *_DATA), "Each basket that holds each itemset.", _RESOURCES),
        Function("recommend", ("rules", *_DATA), "The items each basket lacks, by best rule.", ("top", *_RESOURCES)),
        Function("expand_itemsets", ("summary",), "Every frequent itemset, from a summary alone.", ("max_results",)),
        Function("support_bounds", ("summary", "patterns"), "Bounds on given itemsets' counts, from a summary alone."),
        Function("support_profile", _DATA, "How many itemsets each threshold gives.", ("kind", "max_size")),
        Function("sqlmine_last_run", (), "What the last call on this connection read and did."),
        Function("sub_belongs", ("itemset", "sets"), "Whether some member of sets contains itemset."),
        Function("sub_contains", ("outer_sets", "inner_sets"), "Whether all inner_sets sub-belong to outer_sets."),
        Function("sub_intersection", ("a", "b"), "The maximal itemsets that sub-belong to both."),
        Function("sub_union", ("a", "b"), "The maximal itemsets that sub-belong to either."),
        Function("rule_measures", _COUNTS, "Nine more measures of a rule, as a struct."),
        Function("fisher_p", _COUNTS, "The one-sided p-value of Fisher's exact test."),
    )
}


@dataclass(frozen=True)
class Options:
    """Checked values. The item lists hold item codes, with -1 for an item that the data cannot have."""

    min_support: Fraction | None = None
    min_count: int | None = None
    top: int | None = None
    min_size: int = 1
    max_size: int = MAX_BASKET_LENGTH
    partitions: int | None = None
    max_results: int | None = None
    max_rule_depth: int = MAX_BASKET_LENGTH
    min_confidence: Fraction = Fraction(0)
    min_lift: Fraction = Fraction(0)
    max_consequent_size: int = 1
    prune_redundant: bool = False
    kind: str = "frequent"
    containing: tuple[int, ...] = ()
    excluding: tuple[int, ...] = ()
    antecedent_in: tuple[int, ...] | None = None
    consequent_in: tuple[int, ...] | None = None

    def threshold(self, baskets: int) -> int:
        """Return the least count that is frequent among that many baskets."""
        return min(max(self.min_count or 1, ceil((self.min_support or 0) * baskets)), MAX_BASKETS + 1)


def parse_options(function: str, texts: Mapping[str, str | None]) -> Options:
    """Check the options of a call, given as text so that a decimal means exactly what was typed."""
    values = {
        name: parse(name, text) for name, text in texts.items() if text is not None and (parse := OPTIONS[name].parse)
    }
    options, accepted = Options(**values), FUNCTIONS[function].options
    if "min_support" in accepted and not (options.min_support or options.min_count or options.top):
        choices = "min_support := 0.01 (a fraction of the baskets) or min_count := 10 (a number of baskets)"
        raise OptionError(f"{function} needs a threshold: add {choices}{', or top := 100' * ('top' in accepted)}.")
    if "max_size" in values and options.min_size > options.max_size:
        raise OptionError(
            f"min_size is {options.min_size}, above max_size {options.max_size}: lower it or raise max_size."
        )
    return options
