"""What customers do next: frequent sequences, and the rules that they give."""

from __future__ import annotations

import re
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from sqlmine.errors import OptionError
from sqlmine.functions.advice import MAX_SIZE, TOP, raising_min_count
from sqlmine.functions.arguments import Column, Constraints, Grouped, Item, RuleFilters, SourceTable, Top
from sqlmine.functions.columns import CONFIDENCE_AND_LIFT, SIDE_COUNTS, SUPPORT
from sqlmine.functions.declaration import ITEMS, SEQUENCE, Columns, Command, plain_columns, table_function
from sqlmine.mining.sequences.gaps import parse_gap
from sqlmine.options import Carried, Role, Thresholds, Value

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result

_TIME_TYPES = r'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)|DATE|TIMESTAMP[\w ]*|"NULL"'


def _ticks(times: Any) -> Any:
    from sqlmine.mining.sequences.times import ticks_of

    return ticks_of(times)


def _check_time(sql_type: str) -> None:
    if not re.fullmatch(_TIME_TYPES, sql_type):
        raise OptionError(
            f"time is {sql_type[:40]}, which cannot be ordered as a time: make it a number, a date or a timestamp, "
            "as with CAST(... AS TIMESTAMP) or strptime(..., '%d/%m/%Y')."
        )


Customer = Annotated[Column, Role("The column or expression that tells customers apart.", "basket")]
Time = Annotated[
    Column,
    Carried(
        "The number, date or timestamp that orders a customer's rows.",
        "row",
        _ticks,
        skips_null=True,
        check_type=_check_time,
    ),
]


class SequenceOptions(Thresholds, Constraints, Grouped, total=False):
    top: Top
    max_gap: Annotated[
        str | timedelta | float | Decimal | None,
        Value("Most time from one step to the next: a number, or an interval such as '14 days'.", parse_gap),
    ]


class SequentialRuleOptions(SequenceOptions, RuleFilters, total=False):
    pass


def _sequences(
    source: SourceTable,
    customer: Customer = None,
    time: Time = None,
    item: Item = None,
    **options: Unpack[SequenceOptions],
) -> None: ...


def _rules(
    source: SourceTable,
    customer: Customer = None,
    time: Time = None,
    item: Item = None,
    **options: Unpack[SequentialRuleOptions],
) -> None: ...


_ADVICE = raising_min_count(TOP, MAX_SIZE)


@table_function(
    _sequences,
    Columns({"sequence": SEQUENCE, "size": "INTEGER"}, {"sequence": "$sequence", "size": "$size"}) | SUPPORT,
    needs_threshold=True,
    advice=_ADVICE,
    command=Command("sequences", "count DESC, size, sequence"),
)
def frequent_sequences(job: Job) -> Result:
    """What many customers buy in the same order."""
    from sqlmine.mining.sequences import miner

    return job.result(*miner.frequent_sequences(job))


@table_function(
    _rules,
    plain_columns(antecedent=SEQUENCE, consequent=ITEMS)
    | SUPPORT
    | CONFIDENCE_AND_LIFT
    | SIDE_COUNTS
    | Columns({}, {"customers": "$baskets"}),
    needs_threshold=True,
    advice=_ADVICE,
    command=Command("sequential-rules", "lift DESC, count DESC, antecedent, consequent"),
)
def sequential_rules(job: Job) -> Result:
    """What customers buy next, with confidence and lift."""
    from sqlmine.mining.sequences import rules

    return job.result(rules.sequential_rules(job))
