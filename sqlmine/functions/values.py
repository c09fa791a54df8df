"""The itemsets that earn most."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Unpack, cast

from sqlmine.errors import OptionError
from sqlmine.functions.advice import MAX_SIZE, TOP
from sqlmine.functions.arguments import Basket, Column, Constraints, Grouped, Item, Number, SourceTable, Top
from sqlmine.functions.columns import ITEMSET, SUPPORT
from sqlmine.functions.declaration import Advice, Columns, Command, table_function
from sqlmine.options import Carried, Thresholds, Value, number, options_of

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result


def _check_type(sql_type: str) -> None:
    if re.fullmatch(r"U?(TINY|SMALL|BIG)INT|HUGEINT|U?INTEGER|DECIMAL\([\d, ]+\)|FLOAT|DOUBLE", sql_type):
        return
    if sql_type.endswith("]"):
        raise OptionError(
            "value is a list, but it must be a number: unnest it beside the items, to give each its own row."
        )
    what = "text" if sql_type.startswith(("VARCHAR", "ENUM")) else f"a {sql_type[:40]}"
    raise OptionError(
        f"value is {what}, which cannot be summed: name a column of numbers, or cast it, as in ::DECIMAL(18, 2)."
    )


def _encode(values: Any) -> Any:
    from sqlmine.mining.values.encoding import encode

    return encode(values)


def _fitting_min_value(job: Job, trial: Callable[..., int]) -> str:
    from sqlmine.mining.values.job import fitting_min_value

    return fitting_min_value(job, trial)


Worth = Annotated[
    Column,
    Carried("The column or expression that holds what each row is worth.", "row", _encode, check_type=_check_type),
]


def _as_filter(name: str) -> Value:
    """Here a count narrows the result, but is no threshold by itself."""
    return replace(cast(Value, options_of(Thresholds)[name]), threshold=None)


class ValueOptions(Constraints, Grouped, total=False):
    min_value: Annotated[
        Number,
        Value(
            "Least value of an itemset.",
            number("a number above 0, such as 1000", lambda value: value > 0),
            threshold="1000",
        ),
    ]
    top: Top
    min_support: Annotated[Number, _as_filter("min_support")]
    min_count: Annotated[int | None, _as_filter("min_count")]


def _valuable(
    source: SourceTable, basket: Basket = None, item: Item = None, value: Worth = None, **options: Unpack[ValueOptions]
) -> None: ...


_VALUE = Columns(
    {"value": "BIGINT", "factor": "DOUBLE"},
    {"value": "_sqlmine_value($type_of_value, $type_of_value, $value, $factor)"},
)


@table_function(
    _valuable,
    ITEMSET | _VALUE | SUPPORT,
    needs_threshold=True,
    advice=Advice((TOP, MAX_SIZE, "min_count := 10"), threshold=_fitting_min_value),
    command=Command(
        "valuable", "value DESC, size, itemset", "Nothing meets these options. Try a lower --min-value, or --top."
    ),
)
def valuable_itemsets(job: Job) -> Result:
    """The itemsets whose items are worth most in the baskets that hold them all."""
    from sqlmine.mining.values.job import valuable_itemsets

    return valuable_itemsets(job)
