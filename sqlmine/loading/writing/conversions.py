"""The ways in which a column of text may be numbers, booleans, dates or times."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from sqlmine.loading.hints import Hints
from sqlmine.loading.sql import MISSING, literal, matches

DAY = re.compile(r"(\w+?)([-/. 年]+)(\w+?)([-/., 月]+)([0-9]+)(日?)((?:[ T,]+[0-9]{1,2}:.*)?)")
ISO_DAY, CLOCK = "[0-9]{4}-[0-9]{2}-[0-9]{2}", r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"


@dataclass(frozen=True)
class Conversion:
    """Text that matches `pattern` is converted by `template`, in which it is `{x}`."""

    type: str
    pattern: str
    template: str = "{x}"
    shortcut: str = "false"  # A quicker test than the pattern, which the usual spelling passes.
    choice: tuple[str, ...] = ()  # If it has a rival that reads the same text otherwise: the option that picks it.

    def of(self, text: str) -> str:
        """NULL for a missing value."""
        value = f"TRY_CAST({self.template.replace('{x}', text)} AS {self.type})"
        return f"nullif({value}, 'NaN'::DOUBLE)" if self.type == "DOUBLE" else value

    def fits(self, text: str, value: str | None = None) -> str:
        """Whether the text is of this kind, or missing. Give its converted `value` if that is at hand."""
        value = value or self.of(text)
        is_converted, shortcut = f"{value} IS NOT NULL", self.shortcut.format(x=text, value=value)
        slow = f"({is_converted} AND {matches(text, self.pattern)}) OR {matches(text, MISSING)}"
        return f"CASE WHEN {is_converted} AND {shortcut} THEN true ELSE {slow} END"


NOTHING = Conversion("VARCHAR", "", "NULL")
# 007 is a code, and a longer number would lose digits.
WHOLE = Conversion("BIGINT", r"(?:0|-?[1-9][0-9]{0,17})(?:\.0)?", shortcut="{value}::VARCHAR = {x}")
SMALL = Conversion("INTEGER", r"(?:0|-?[1-9][0-9]{0,8})(?:\.0)?")
_DIGITS, _EXPONENT = "(?:0|[1-9][0-9]{0,14})", "[eE][-+][0-9]{1,3}"
FRACTION = Conversion(
    "DOUBLE",
    rf"-?(?:{_DIGITS}(?:{_EXPONENT})?|{_DIGITS}?\.[0-9]+(?:[eE][-+]?[0-9]{{1,3}})?)",
    shortcut="{x} >= '1' AND {x} < ':' AND contains({x}, '.') AND strlen({x}) < 16",
)
OTHERS = [
    Conversion("BOOLEAN", "(?i:true|false)", "trim({x})"),
    Conversion("DATE", ISO_DAY, shortcut="{x} LIKE '____-__-__'"),
    Conversion("TIMESTAMP", f"{ISO_DAY}(?:[ T]{CLOCK})?", shortcut="{x} LIKE '____-__-_____:__:__'"),
    Conversion(
        "TIMESTAMPTZ", f"{ISO_DAY}[ T]{CLOCK} ?(?:Z|UTC|[-+][0-9:]{{2,5}})", "regexp_replace({x}, ' ([-+])', '\\1')"
    ),
    Conversion("TIME", CLOCK),
]


def candidates(values: Collection[str], hints: Hints) -> list[Conversion]:
    """What a column with these values may be, narrowest first."""
    given = [_dates([hints.date_format], ())] if hints.date_format else []
    plain = [WHOLE] if hints.decimal == "," else [WHOLE, FRACTION]
    amounts = [_amounts(values, point) for point in hints.decimal or ".,"]
    return [*given, *plain, *amounts, *OTHERS, *_spelled_dates(values)]


def _amounts(values: Collection[str], point: str) -> Conversion:
    """Like `$1,234.50`, `1.234,50 €` or `(2.50)`, all in one currency."""
    signs = sorted({sign for value in values for sign in value if unicodedata.category(sign) == "Sc"})
    currency = f"(?:[A-Z]{{0,2}}[{signs[0]}])?" if signs else ""
    space, group = "[ \u00a0\u202f]?", "[ \u00a0\u202f'\u2019" + ",."[point == ","] + "]"
    number = rf"(?:{_DIGITS}|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}}){{0,3}}{group}[0-9]{{3}})(?:[{point}][0-9]+)?"
    amount = f"{currency}{space}-?{number}{space}{currency}"
    digits = f"regexp_replace(replace({{x}}, '(', '-'), '[^-0-9{point}]', '', 'g')"
    pattern = f"-?{amount}" + rf"|\({amount}\)" * any(re.search(r"[.,]", value) for value in values)
    return Conversion("DOUBLE", pattern, f"replace({digits}, ',', '.')", choice=("--decimal", point))


def _spelled_dates(values: Collection[str]) -> list[Conversion]:
    """The values' own shapes as formats, for each order of year, month and day that they allow."""
    days = [day for value in values if (day := DAY.fullmatch(value))]
    found = []
    for order in ("ymd", "dmy", "mdy"):
        # %Y would take 24 for the year 24, so %y goes first.
        formats = sorted({form for day in days if (form := _format(day, order))}, key=lambda form: ("%Y" in form, form))
        if formats and not (order == "mdy" and formats[0].startswith("%m.")):
            found.append(_dates(formats, ("--date-format", formats[0])))
    return found


def _format(day: re.Match[str], order: str) -> str | None:
    year, month, number = (day[1 + 2 * order.index(field)] for field in "ymd")
    if not (year.isdigit() and number.isdigit() and len(number) < 3 and len(year) in (4, 2 + 2 * (order == "ymd"))):
        return None
    codes = {"y": "%Y" if year[2:] else "%y", "m": "%m" if month.isdigit() else "%B" if month[3:] else "%b", "d": "%d"}
    clock = re.sub("[0-9]+:[0-9]+", "%I:%M" if "m" in day[7].lower() else "%H:%M", day[7], count=1)
    for pattern, code in ("[-+][0-9:]{2,5}$", "%z"), (":[0-9]+", ":%S"), (r"\.[0-9]+", ".%f"), ("(?i)[ap]m", "%p"):
        clock = re.sub(pattern, code, clock)
    return f"{codes[order[0]]}{day[2]}{codes[order[1]]}{day[4]}{codes[order[2]]}{day[6]}{clock}"


def _dates(formats: list[str], choice: tuple[str, ...]) -> Conversion:
    spelled = "".join(formats)
    kind = "TIMESTAMPTZ" if "%z" in spelled else "TIMESTAMP" if re.search("%[HI]", spelled) else "DATE"
    # A sample may lack the months whose short names are not their long ones.
    both = [form for one in formats[:10] for form in sorted({one.replace("%b", "%B"), one.replace("%B", "%b")})]
    return Conversion(kind, ".*[0-9].*", f"try_strptime({{x}}, {literal(both)})", "true", choice)
