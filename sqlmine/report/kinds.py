"""The kinds of result that the page can show. The sentences of each are in the file of its name in `page/`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlmine.report import numbers


class Column(NamedTuple):
    name: str
    heading: str
    text: Callable[[Any], str] = str
    meaning: str = ""


@dataclass(frozen=True)
class Kind:
    name: str
    noun: str
    sides: tuple[Column, ...]  # the lists of items that make a row
    measures: tuple[Column, ...]
    strength: tuple[str, ...]  # the measures that rank the rows, as far as a stored table has them
    explained: int  # how many of the strongest rows are drawn


_COUNT = Column("count", "Baskets", numbers.whole, "How many baskets hold all of the items.")
_CUSTOMERS = Column("customers", "Customers", numbers.whole, "How many different customers those baskets belong to.")
_TIMES_CHANCE = Column(
    "adjusted_lift", "Times chance", numbers.two_places, "The real number over the one by chance. 1 means no link."
)
_SURPRISE = Column(
    "surprise",
    "Evidence",
    numbers.rough,
    "How hard it is to explain by luck; in SQL, its surprise. A strong link in many baskets scores highest.",
)

RULES = Kind(
    "rules",
    "rule",
    sides=(Column("antecedent", "Baskets with"), Column("consequent", "also hold")),
    measures=(
        _COUNT,
        Column("support", "Support", numbers.percent, "The share of all baskets that hold all of the items."),
        Column(
            "confidence",
            "Confidence",
            numbers.percent,
            "Of the baskets with the left side, the share that also hold the right side.",
        ),
        Column(
            "lift",
            "Lift",
            numbers.two_places,
            "How many times likelier the right side is in those baskets than in all baskets. 1 means no link.",
        ),
        Column(
            "above_chance",
            "Above chance",
            numbers.signed,
            "How many more baskets hold both sides than would if the two were unrelated.",
        ),
    ),
    strength=("above_chance", "confidence", "lift"),
    explained=20,
)
FINDINGS = Kind(
    "findings",
    "finding",
    sides=(Column("itemset", "Items"),),
    measures=(
        _COUNT,
        _CUSTOMERS,
        Column(
            "expected",
            "By chance",
            numbers.rough,
            "How many baskets would hold them all if they were unrelated. For three items or more, this allows for "
            "the links among them that are known already.",
        ),
        _TIMES_CHANCE,
        _SURPRISE,
    ),
    strength=("surprise", "adjusted_lift"),
    explained=100,
)
CONTRASTS = Kind(
    "contrasts",
    "finding",
    sides=FINDINGS.sides,
    measures=(
        _COUNT,
        Column("target_count", "In the group", numbers.whole, "How many of those are in the group that was studied."),
        Column("target_rate", "Share", numbers.percent, "The same, as a share of the baskets with the items."),
        Column("expected", "By chance", numbers.rough, "How many would be in the group if the items did not matter."),
        _TIMES_CHANCE,
        _SURPRISE,
    ),
    strength=FINDINGS.strength,
    explained=FINDINGS.explained,
)

ITEM_COLUMNS = ("itemset", "antecedent", "consequent")
_MEASURES = (*RULES.measures, *FINDINGS.measures, *CONTRASTS.measures)
# Every number that some sentence or column may use.
NUMBERS = (*dict.fromkeys(column.name for column in _MEASURES), "base_rate")
# These follow from the others, and mean little to the page's readers.
UNSHOWN = ("size", "leverage", "conviction", "antecedent_count", "consequent_count", "baskets")


def kind_of(columns: Iterable[str]) -> Kind | None:
    names = set(map(str.lower, columns))
    if "itemset" in names and names & {"target_count", "target_rate"}:
        return CONTRASTS
    if "itemset" in names and names & {"surprise", "adjusted_lift", "expected"}:
        return FINDINGS
    return RULES if {"antecedent", "consequent"} <= names else None
