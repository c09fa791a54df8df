"""Findings: the few itemsets that stand out most clearly from baskets like theirs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from sqlmine.errors import InputError
from sqlmine.functions.arguments import Basket, Column, Constraints, Grouped, Item, Number, SourceTable
from sqlmine.functions.columns import CONFIDENCE_AND_LIFT, ITEMSET, ITEMSET_COLUMNS
from sqlmine.functions.declaration import GROUP, ITEMS, Advice, Columns, Command, plain_columns, table_function
from sqlmine.options import Carried, Thresholds, Value, flag, number, whole

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result

_BEST_FIRST = "surprise DESC, size, itemset"
_IF_EMPTY = (
    "Nothing clears the bar: chance could explain all that these options allow. "
    "To see the best of what lies below it, add --min-surprise 0."
)
_TARGET_TYPES = r'BOOLEAN|"?NULL"?|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)'
_ADVICE = Advice(otherwise="a lower top, a higher min_surprise or min_count, or a higher memory_limit")


def _check_target_type(sql_type: str) -> None:
    if not re.fullmatch(_TARGET_TYPES, sql_type):
        raise InputError(
            f"target must be true or false, but its type is {sql_type[:40]}: "
            "write a comparison, such as target := column = 'yes'."
        )


def _encode_targets(values: Any) -> Any:
    from sqlmine.mining.findings.answers import encode_targets

    return encode_targets(values)


class FindingOptions(Thresholds, Constraints, Grouped, total=False):
    top: Annotated[int | None, Value("Keep this many best rows, per group.", whole(), 100)]
    customer: Annotated[Column, Carried("Whose basket it is. Each customer then weighs once.", "basket")]
    adjust_for: Annotated[Column, Carried("Compare a basket only with those that share this value.", "basket")]
    adjust_for_size: Annotated[bool | None, Value("Compare a basket only with those of about its size.", flag, True)]
    min_surprise: Annotated[
        Number,
        Value(
            "Least surprise of a finding; by default a bar that chance seldom clears.",
            number("a number from 0 up, such as 10", lambda value: value >= 0),
        ),
    ]
    different: Annotated[Column, Carried("No two items of a finding share this value, such as a department.", "item")]


def _evidence(count: str) -> Columns:
    return (
        plain_columns(expected="DOUBLE")
        | Columns({}, {"adjusted_lift": f"${count} / nullif($expected, 0)"})
        | plain_columns(surprise="DOUBLE", customers="INTEGER")
    )


def _associations(
    source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[FindingOptions]
) -> None: ...


@table_function(
    _associations,
    ITEMSET_COLUMNS | _evidence("count") | plain_columns(antecedent=ITEMS, consequent=ITEMS) | CONFIDENCE_AND_LIFT,
    advice=_ADVICE,
    command=Command("associations", _BEST_FIRST, _IF_EMPTY),
)
def strongest_associations(job: Job) -> Result:
    """The combinations that are bought together most clearly beyond chance. It needs no threshold."""
    from sqlmine.mining.findings.answers import associations

    return associations(job)


def _contrasts(
    source: SourceTable,
    basket: Basket = None,
    item: Item = None,
    target: Annotated[
        Column, Carried("A yes/no property of the basket.", "basket", _encode_targets, check_type=_check_target_type)
    ] = None,
    **options: Unpack[FindingOptions],
) -> None: ...


_RATES = Columns(
    {"group": GROUP, "baskets": "INTEGER", "targets": "INTEGER"},
    {"target_rate": "$target_count / $count", "base_rate": "$targets / $baskets"},
)


@table_function(
    _contrasts,
    ITEMSET | plain_columns(count="INTEGER", target_count="INTEGER") | _RATES | _evidence("target_count"),
    advice=_ADVICE,
    command=Command("contrasts", _BEST_FIRST, _IF_EMPTY),
)
def contrast_itemsets(job: Job) -> Result:
    """The items and combinations that go with a yes/no property of the basket. It needs no threshold."""
    from sqlmine.mining.findings.answers import contrasts

    return contrasts(job)
