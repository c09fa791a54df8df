"""The `lists` layout, and any other cell that holds several items."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from sqlmine.errors import InputError
from sqlmine.loading.formats.dialect import BRACKETED
from sqlmine.loading.formats.grid import Check
from sqlmine.loading.formats.marks import NUMBER, all_match
from sqlmine.loading.hints import Offers, separator_word
from sqlmine.loading.layouts.names import BASKET_NAMES
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.layouts.sample import DATE, Sample
from sqlmine.loading.sql import MISSING, NULL_WORDS, literal, matches, tidy, tidy_value

LITERAL = "[]"  # Stands for the separator of cells like ['a', 'b'].
SEPARATOR_NAME = "COMMA$|SEMICOLON|VERTICAL LINE|CONTROL"  # In Unicode, where tabs and line breaks have none.


def plain_separator(cells: Collection[str]) -> str | None:
    """What plainly parts the items in these cells: the commonest comma, semicolon or bar of any script."""
    if 2 * sum(bool(re.fullmatch(BRACKETED, cell)) for cell in cells) > len(cells):
        return LITERAL
    if all_match(r"[0-9 ]+", cells) and any(" " in cell for cell in cells):
        return " "
    found = (mark for mark in _marks(cells) if re.search(SEPARATOR_NAME, unicodedata.name(mark, "CONTROL")))
    return next(found, None)


def _marks(cells: Collection[str]) -> list[str]:
    counts = Counter(mark for cell in cells for mark in set(re.findall(r"[^\w]|_", cell)))
    return sorted(counts, key=lambda mark: (-counts[mark], mark == ",", mark))


def parts_recombine(cells: Collection[str], separator: str) -> bool:
    """Whether most parts turn up in several different cells, as items do and the halves of `Bolt, 5 mm` do not."""
    split = [{part.strip() for part in cell.split(separator)} for cell in cells]
    counts = Counter(part for parts in split for part in parts)
    several = [parts for parts in split if len(parts) > 1]
    recombined = sum(sum(counts[part] > 1 for part in parts) > 1 for parts in several)
    return 4 * len(several) >= len(split) and 2 * recombined >= len(several) > 0


def separator_of(sample: Sample, position: int) -> str | None:
    if sample.grid.type_of(position).endswith("]"):
        return LITERAL
    if sample.hints.item_separator is not None:
        return sample.hints.item_separator
    return plain_separator(sample.values[position])


def _is_words(sample: Sample, position: int) -> bool:
    is_amounts = sample.holds(position, rf"{NUMBER}|\W?[0-9]{{1,3}}(?:[,. ][0-9]{{3}})*[,.][0-9]{{2}}\W*")
    return not is_amounts and not sample.holds(position, DATE + r"|\w+ [0-9]+, [0-9]{4}.*|[0-9:]+")


def list_columns(sample: Sample) -> list[int]:
    """The columns whose cells seem to hold several items. One called `basket` may hold the items themselves."""
    if not sample.is_rectangular or not (sample.header or sample.is_full or sample.width <= 2):
        return []
    found = [at for at in sample.likely_items or sample.filled if _holds_lists(sample, at)]
    return found or [at for at in sample.filled if not sample.item and separator_of(sample, at) == LITERAL]


def _shares_baskets(sample: Sample, position: int) -> bool:
    """Whether another column puts several rows in one basket."""
    keys = [key for key in sample.likely_baskets if key != position]
    return bool(keys) and not any(map(sample.is_unique, keys))


def _holds_lists(sample: Sample, position: int) -> bool:
    separator, cells = separator_of(sample, position), sample.values[position]
    is_named = position in sample.likely_items
    if separator == LITERAL:
        return True
    if not separator or not any(separator in cell for cell in cells) or not (is_named or _is_words(sample, position)):
        return False
    if sample.hints.item_separator or sample.width == 1:
        return True
    if _shares_baskets(sample, position):
        return False
    if is_named:
        return parts_recombine(cells, separator) or 4 * sum(separator in cell for cell in cells) >= len(cells)
    return parts_recombine(cells, separator) and bool(sample.header or sample.is_unique(0))


def list_offers(sample: Sample, allows_words: bool) -> Offers:
    """Each column and mark whose parts recombine."""
    offers: Offers = {}
    for position in sample.item or [at for at in sample.filled if _is_words(sample, at)]:
        words, cells = ("--layout", "lists", *sample.option("--item", position)), sample.values[position]
        if separator_of(sample, position) == LITERAL:
            offers[words] = f"each row is a basket, such as {max(cells, key=len, default='')[:40]!r}"
            continue
        marks = [mark for mark in _marks(cells)[:3] if allows_words or mark not in " -_"]
        for mark in [mark for mark in marks if parts_recombine(cells, mark)][:2]:
            example = next(cell for cell in sample.columns[position] if mark in cell).split(mark)[:3]
            offers[*words, "--item-separator", separator_word(mark)] = f"each row is a basket, such as {example}"
    return offers


def split_items(cell: str, separator: str) -> str:
    """SQL for the items of a text cell, between JOINTs. It gives NULL for a list that cannot be read."""
    if separator != LITERAL:
        return f"replace({cell}, {literal(separator)}, chr(31))" if separator else cell
    inside = rf"regexp_replace({cell}, '^\s*((frozenset|set|c)?\([{{\[]?|[{{\[])|[}}\]]?[)}}\]]\s*$', '', 'g')"
    # NumPy leaves the commas out, and pandas writes a bare nan for a missing item.
    with_commas = rf"""regexp_replace({inside}, '([''"])\s+([''"])', '\1,\2', 'g')"""
    quoted = rf"regexp_replace({with_commas}, '(^|, )(nan|None)($|,)', '\1NULL\3', 'g')"
    items = f"""CASE WHEN {matches(cell, MISSING)} THEN [''] WHEN NOT {matches(cell, BRACKETED)} THEN NULL
        WHEN prefix({cell}, '["') AND json_valid({cell}) THEN {cell} ->> '$[*]'
        WHEN regexp_matches({inside}, '(^|,) *[''"]') THEN TRY_CAST('[' || {quoted} || ']' AS VARCHAR[])
        ELSE string_split({inside}, ',') END"""
    return f"array_to_string({items}, chr(31))"


def unreadable_list(cell: str) -> Check:
    return Check(
        f"{cell} <> '' AND items IS NULL", "is not a list like ['a', 'b']. Mend its brackets and quotes.", cell
    )


def take_items(part: Part, sample: Sample, position: int, separator: str | None) -> str:
    """Make a column hold tidy items, or lists of them if there is a separator. Return its name."""
    name, cell, kind = sample.names[position], f"c{position}", sample.grid.type_of(position)
    if re.search(r"^(STRUCT|MAP)|\]\[", kind):
        raise InputError(
            f"{sample.grid.path}: {name!r} holds nested values ({kind}), not items. "
            "Pass another --item, or pick the field in a query with sqlmine sql."
        )
    nothing = NULL_WORDS if sample.grid.is_text else ""
    if kind == "VARCHAR[]" or (separator is not None and not kind.endswith("]")):
        is_list = kind == "VARCHAR[]"
        items = f"array_to_string({cell}, chr(31))" if is_list else split_items(f"{cell}::VARCHAR", separator or "")
        if not part.lists:
            part.items, items = items, "items"
        part.columns[name] = tidy(items, nothing)
        part.lists.add(name)
    elif kind == "VARCHAR" and not sample.grid.is_text:
        part.columns[name] = tidy_value(cell, nothing)
    return name


def read_lists(sample: Sample, position: int) -> Part:
    if not sample.header:
        sample.names[position] = "items"
    part, separator = Part.of(sample, "lists"), separator_of(sample, position)
    part.item = take_items(part, sample, position, "," if separator is None else separator)
    part.basket = [sample.names[key] for key in sample.basket]
    part.row_id = [sample.names[key] for key in sample.named(BASKET_NAMES) if key != position][:1]
    if separator == LITERAL and not sample.grid.type_of(position).endswith("]"):
        part.checks.append(unreadable_list(f"c{position}"))
    return part
