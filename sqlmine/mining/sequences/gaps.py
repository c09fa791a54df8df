"""The value of `max_gap`: a number, or an interval as DuckDB writes one or a person types one."""

import re
from fractions import Fraction
from typing import NamedTuple

from sqlmine.options import number

DAY = 86_400
_MONTHS = {"year": 12, "month": 1}
_SECONDS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_PART = re.compile(
    rf"(\d{{1,20}}) *({'|'.join(_MONTHS)})s?"
    rf"|(\d{{1,20}}(?:\.\d{{1,9}})?) *({'|'.join(_SECONDS)})s?"
    r"|(\d{1,20}):(\d\d):(\d\d(?:\.\d{1,9})?)"
)
_NUMBER = number("a number from 0 up, or an interval such as INTERVAL 14 DAY or '2 hours'", lambda value: value >= 0)


class Interval(NamedTuple):
    months: int
    seconds: Fraction


Gap = Fraction | Interval


def parse_gap(name: str, text: str) -> Gap:
    parts, rest = _PART.findall(text.lower()), _PART.sub("", text.lower())
    if not parts or rest.strip(" ,"):
        return _NUMBER(name, text)
    months, seconds = 0, Fraction(0)
    for whole, calendar_unit, amount, unit, *clock in parts:
        if calendar_unit:
            months += int(whole) * _MONTHS[calendar_unit]
        elif unit:
            seconds += Fraction(amount) * _SECONDS[unit]
        else:
            seconds += 3600 * int(clock[0]) + 60 * int(clock[1]) + Fraction(clock[2])
    return Interval(months, seconds)
