"""How a cell of a one-hot file says yes or no, as patterns for both Python and DuckDB."""

import re
from collections.abc import Iterable

from sqlmine.loading.sql import MISSING

YES = r"(?i:1(?:[.,]0+)?|true|t|yes|y|x|✓|wahr|vrai|verdadero|verdadeiro|ja|oui|sim|s[ií])"
NO = r"(?i:0(?:[.,]0+)?|false|f|no|n|falsch|faux|falso|nein|non|n[aã]o)"
NUMBER = r"-?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?"
QUANTITY = r"(?:0*[1-9][0-9]*(?:[.,][0-9]+)?|0*[.,]0*[1-9][0-9]*)(?:[eE][-+]?[0-9]+)?"  # Above 0.
PRESENT = f"{YES}|{QUANTITY}"
MARK = f"{YES}|{NO}|{MISSING}"
FLAG = f"{MARK}|{NUMBER}"  # One that is not PRESENT is absent.


def all_match(pattern: str, cells: Iterable[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, cells))
