"""What the text in a cell can mean: a flag, a number, a date or a list of items."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlmine.loading.sql import SPACES, literal, literals, trimmed

# One-hot marks, as spreadsheets in several languages write them.
PRESENT = {"1", "true", "t", "yes", "y", "x", "✓", "wahr", "vrai", "verdadero", "verdadeiro", "ja", "oui", "sim"}
ABSENT = {"0", "false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non", "não"}
MISSING = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}

NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")
DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}([ T].*)?")
BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(['\"].*\)", re.DOTALL)
LIST_LITERAL = "[]"  # Stands for the separator of cells like ['a', 'b'].
ITEM_SEPARATORS = ("|", ";", ",", "\n")


def is_present(cell: str) -> bool | None:
    """Whether a one-hot cell marks its item; None if it is neither a mark nor a quantity."""
    word = cell.lower()
    if word in PRESENT or word in ABSENT or word in MISSING:
        return word in PRESENT
    return float(word.replace(",", ".")) > 0 if NUMBER.fullmatch(word) else None


def item_if_present(cell: str, item: str, otherwise: str) -> str:
    """`is_present` in SQL: the item, NULL, or `otherwise`."""
    word = f"lower(trim({cell}, {literal(SPACES)}))"
    quantity = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    return (
        f"CASE WHEN {cell} IS NULL OR {cell} IN ('0', 'False', 'FALSE', 'false') THEN NULL "
        f"WHEN {cell} = '1' OR {word} IN ({literals(sorted(PRESENT))}) THEN {item} "
        f"WHEN {word} IN ({literals(sorted(ABSENT | MISSING))}) OR {quantity} <= 0 THEN NULL "
        f"WHEN {quantity} > 0 THEN {item} ELSE {otherwise} END"
    )


def find_item_separator(cells: Sequence[str]) -> str | None:
    """What would split these cells into items, if anything."""
    filled = [cell for cell in cells if cell]
    if 2 * sum(bool(BRACKETED.fullmatch(cell)) for cell in filled) > len(filled):
        return LIST_LITERAL
    if all(NUMBER.fullmatch(cell) for cell in filled) and not any(re.fullmatch(r"\d+,\d+,.*", cell) for cell in filled):
        return None
    separator = max(ITEM_SEPARATORS, key=lambda candidate: sum(candidate in cell for cell in filled))
    if any(separator in cell for cell in filled):
        return separator
    return " " if all(re.fullmatch(r"[0-9 ]+", cell) for cell in filled) else None


def parts_recombine(cells: Sequence[str], separator: str) -> bool:
    """Whether most parts turn up in several different cells, as items do and the halves of `Bolt, 5 mm` do not."""
    split = [{part.strip() for part in cell.split(separator)} for cell in set(cells)]
    counts = Counter(part for parts in split for part in parts)
    several = [parts for parts in split if len(parts) > 1]
    recombined = sum(sum(counts[part] > 1 for part in parts) > 1 for parts in several)
    return 4 * len(several) >= len(split) and 2 * recombined >= len(several)


def split_items(cell: str, separator: str, otherwise: str) -> str:
    """SQL for the list of trimmed items in a cell. `otherwise` stands for a list literal that cannot be read."""
    parts = f"string_split({cell}, {literal(separator)})" if separator else f"[{cell}]"
    if separator == LIST_LITERAL:
        inside = f"trim({cell})[2:-2]"
        parts = (
            f"CASE WHEN {trimmed(cell)} IS NULL THEN NULL "
            f"WHEN NOT regexp_full_match(trim({cell}), {literal('(?s)' + BRACKETED.pattern)}) THEN {otherwise} "
            f"WHEN prefix({cell}, '[\"') AND json_valid({cell}) THEN {cell} ->> '$[*]' "
            f"WHEN regexp_matches({inside}, '(^|,) *[''\"]') "
            f"THEN coalesce(TRY_CAST('[' || {inside} || ']' AS VARCHAR[]), {otherwise}) "
            f"ELSE string_split({inside}, ',') END"
        )
    return trimmed_items(parts)


def trimmed_items(parts: str) -> str:
    return f"list_filter(list_transform({parts}, lambda part: {trimmed('part')}), lambda part: part IS NOT NULL)"
