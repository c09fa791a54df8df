"""The arguments and options that several families of functions share."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypedDict

from sqlmine.errors import InputError
from sqlmine.limits import MAX_BASKETS, MAX_PARTITIONS
from sqlmine.options import Carried, Items, Role, Source, Thresholds, Value, number, whole

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
else:
    Connection = object

Table: TypeAlias = Any  # pandas, Polars or Arrow data, a relation, a table's name or a path
Column: TypeAlias = str | Sequence[str] | None  # a name, several for a composite key, or else a SQL expression
ItemList: TypeAlias = Iterable[Any] | None
Number: TypeAlias = float | Decimal | None

SourceTable = Annotated[Table, Source("The table of rows.")]
Basket = Annotated[Column, Role("The column or expression that tells baskets apart.", "basket")]
Item = Annotated[Column, Role("The column or expression that holds the items.", "item")]
MaxSize = Annotated[int | None, Value("Keep rows with at most this many items.", whole())]
MinSize = Annotated[int | None, Value("Keep rows with at least this many items.", whole())]
Top = Annotated[int | None, Value("Keep this many best rows, per group.", whole(), threshold="100")]
MaxResults = Annotated[
    int | None, Value("Fail, with advice, past this many rows; by default what fits the memory limit.", whole())
]


def _weights(values: Any) -> Any:
    import numpy as np
    import pyarrow as pa

    advice = f"weight must be a whole number from 0 to {MAX_BASKETS:,}"
    if not any(is_kind(values.type) for is_kind in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)):
        raise InputError(f"{advice}, but it is not a number: cast it, as in ::INTEGER.")
    weights = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    is_odd = ~((weights >= 0) & (weights <= MAX_BASKETS) & (weights == np.floor(weights)))
    if is_odd.any():
        odd = values[int(is_odd.argmax())].as_py()
        raise InputError(
            f"{advice}, but one is {'NULL' if odd is None else odd}: round it, or use coalesce or greatest."
        )
    return weights.astype(np.int32)


class Limits(TypedDict, total=False):
    con: Connection | None
    partitions: Annotated[
        int | None, Value("Number of partitions; by default chosen from the memory limit.", whole(1, MAX_PARTITIONS))
    ]
    max_results: MaxResults


class Grouped(Limits, total=False):
    per: Annotated[Column, Role("Treat each value of this column or expression as a table of its own.", "group")]


class Constraints(TypedDict, total=False):
    min_size: MinSize
    max_size: MaxSize
    containing: Annotated[ItemList, Items("Keep rows that have all of these items.")]
    excluding: Annotated[ItemList, Items("Keep rows that have none of these items.")]


class Counting(Grouped, total=False):
    """For the functions that count baskets."""

    weight: Annotated[Column, Carried("The times that the basket occurred: a whole number from 0.", "basket", _weights)]


class ItemsetOptions(Thresholds, Constraints, Counting, total=False):
    pass


class RankedOptions(ItemsetOptions, total=False):
    top: Top


class RuleFilters(TypedDict, total=False):
    min_confidence: Annotated[
        Number,
        Value(
            "Least confidence of a rule, in [0, 1].",
            number("a fraction from 0 to 1, such as 0.5 for 50%", lambda value: 0 <= value <= 1, "min_confidence"),
        ),
    ]
    min_lift: Annotated[
        Number, Value("Least lift of a rule.", number("a number from 0 up, such as 1.5", lambda value: value >= 0))
    ]
    max_consequent_size: Annotated[int | None, Value("Most items in a consequent; 1 by default.", whole())]
    antecedent_in: Annotated[ItemList, Items("Antecedents draw only on these items.")]
    consequent_in: Annotated[ItemList, Items("Consequents draw only on these items.")]
