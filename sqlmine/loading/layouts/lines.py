"""The `baskets` layout: telling a line's items from its id, its size and its padding."""

import re
from itertools import pairwise

from sqlmine.loading.formats.grid import Check
from sqlmine.loading.formats.marks import NUMBER, all_match
from sqlmine.loading.hints import AmbiguousError, Offers
from sqlmine.loading.layouts import names as naming
from sqlmine.loading.layouts.lists import LITERAL, plain_separator, split_items, unreadable_list
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.layouts.sample import DATE, Sample
from sqlmine.loading.sql import MISSING, NULL_WORDS, matches

# With fewer lines, integer items run 1, 2, 3 or equal the line's length by chance.
ENOUGH_LINES = 10


def read_lines(sample: Sample) -> Part:
    part, hints = Part.of(sample, "baskets"), sample.hints
    part.width = None
    key = sample.basket or ([0] if hints.id_column else _named_id(sample))
    others = {*key, *sample.ignored, *_beside_series(sample, part, key)}
    if hints.id_column is None and not others and sample.width > 1 and (role := _first_column(sample, part)):
        key, others = [0] * (role == "id"), {0}
    lines = [[cell for position, cell in enumerate(row) if position not in others] for row in sample.rows]
    items = "c0"
    for position in sorted(others):
        items = rf"regexp_replace({items}, '^((?:[^\x1f]*\x1f){{{position}}})[^\x1f]*', '\1')"
    separator = hints.item_separator
    if separator is None and not sample.grid.types and not any(any(line[1:]) for line in lines):
        separator = plain_separator({line[0] for line in lines if line and line[0]})
    if separator:
        items = split_items(f"trim({items}, chr(31))", separator)
    padding = _padding(lines)
    if padding:
        part.notes.append(f"{sample.grid.path}: {padding[0]!r} was taken for padding.")
    nothing = "|".join([NULL_WORDS, *map(re.escape, padding), *[MISSING.replace(":|", ":")] * any(padding)])
    part.set_items(items, [f"split_part(c0, chr(31), {at + 1})" for at in key], bool(sample.basket), nothing)
    if separator == LITERAL:
        part.checks.append(unreadable_list("c0"))
    if sample.grid.delimiter == " ":
        comment = "'^[#%@]'" if sample.grid.is_fimi else r"'^#+($|\x1f)'"
        part.checks.append(Check(f"regexp_matches(c0, {comment})", "comment"))
    if sample.grid.is_fimi:
        complaint = "is not all integers. Mend the line, or pass --delimiter space to take any word as an item."
        part.checks.append(Check(r"regexp_matches(items, '[^0-9\x1f]')", complaint, "c0"))
    return part


def _named_id(sample: Sample) -> list[int]:
    if sample.hints.id_column is False or sample.width < 2:
        return []
    return sample.named([*naming.BASKET_NAMES, naming.CUSTOMER_NAME])[:1]


def _beside_series(sample: Sample, part: Part, key: list[int]) -> list[int]:
    """The columns of a header like `date, item1, item2` that hold no items."""
    _, series = naming.numbered_series(sample.header)
    others = [
        at
        for at in (sample.open if series else ())
        if at not in (*series, *key)
        and (sample.header[at] or at < series[0])
        and (at or sample.hints.id_column is None)
        # `item, item2, item3` starts with an item, but `Item(s)` above numbers counts them.
        and (sample.holds(at, NUMBER) or not naming.is_named(sample.header[at], *naming.ITEM_NAMES))
    ]
    if names := [sample.header[at] for at in others if sample.header[at]]:
        part.notes.append(f"Left out, as they hold no items: {', '.join(names)}.")
    return others


def _first_column(sample: Sample, part: Part) -> str | None:
    """Whether a first column with no telling name is an "id", a "count" of the items or the lines, or neither."""
    firsts, rests = sample.columns[0], [[cell for cell in row[1:] if cell] for row in sample.rows]
    numbered = re.fullmatch("(.*?)[0-9]+(:?)", firsts[0]) if firsts[1:] else None
    form = DATE if sample.holds(0, DATE) else numbered and f"{re.escape(numbered[1])}[0-9]+{numbered[2]}"
    if not form or not all_match(form, firsts):
        return None
    items = {cell.removesuffix(".0") for rest in rests for cell in rest}
    is_unlike_items = 2 * sum(bool(re.fullmatch(form, item)) for item in items) < len(items)
    is_size = all(first == str(len(rest)) for first, rest in zip(firsts, rests, strict=True))
    is_patterned = (is_size and len(set(firsts)) > 1) or sample.is_counter(0)
    is_long, is_fimi = len(firsts) >= ENOUGH_LINES, sample.grid.is_fimi
    if is_unlike_items and sample.is_unique(0) and not is_size and form != DATE:
        role = "id"
    elif (is_unlike_items and is_size) or (is_patterned and is_long and not is_fimi):
        role = "count" if is_size else "id"
    else:
        is_rising = all((len(a), a) < (len(b), b) for a, b in pairwise(firsts))
        is_suspect = (is_patterned or is_rising) if is_long else is_patterned and len(firsts) > 3 and not is_fimi
        if sample.hints.layout is None and (is_unlike_items or is_suspect):
            doubt = f"the first column ({', '.join(firsts[:3])}, ...) may be an id, a date or a count."
            offers: Offers = {("--id-column",): "it is not an item", ("--no-id-column",): "it is an item like the rest"}
            raise AmbiguousError(sample.grid.path, doubt, offers)
        return None
    complaint = "does not start with an id or a count as other lines do. Mend it, or pass --no-id-column."
    part.checks.append(Check("NOT " + matches("split_part(c0, chr(31), 1)", form), complaint, "c0"))
    part.notes.append(f"{sample.grid.path}: the first column was taken for an id or a count. --no-id-column keeps it.")
    return role


def _padding(lines: list[list[str]]) -> list[str]:
    """The words for "nothing" that bring every line to one length. A 0 is one only where it repeats at the end."""
    if len(set(map(len, lines))) > 1 or any("" in line for line in lines):
        return []
    tails = [line[line.index("0") :] for line in lines if "0" in line]
    is_zero = any(tail[1:] for tail in tails) and all(set(tail) == {"0"} for tail in tails)
    return sorted({cell for line in lines for cell in line if re.fullmatch(MISSING, cell)}) + ["0"] * is_zero
