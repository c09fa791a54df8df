"""Choosing a file's layout where that is plain, and asking where it is not."""

from dataclasses import replace

from sqlmine.errors import InputError, OptionError
from sqlmine.loading.formats.grid import Grid, Parsed
from sqlmine.loading.formats.marks import MARK, all_match
from sqlmine.loading.hints import LAYOUTS, AmbiguousError, Hints, Offers
from sqlmine.loading.layouts import names as naming
from sqlmine.loading.layouts.attributes import Flags, coarse_share, is_categorical, read_categorical, read_onehot
from sqlmine.loading.layouts.header import MOST_TITLES, find_data
from sqlmine.loading.layouts.lines import read_lines
from sqlmine.loading.layouts.lists import (
    LITERAL,
    list_columns,
    list_offers,
    parts_recombine,
    read_lists,
    separator_of,
    take_items,
)
from sqlmine.loading.layouts.long import long_offers, plain_columns, read_long
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.layouts.sample import Sample, used_width


def recognise(grids: list[Grid], hints: Hints, as_table: bool = False) -> list[Part]:
    """A part for each file, all of one layout. A file with the first one's header is read in the same way."""
    first = _read(grids[0], hints, as_table)
    parts = [first]
    for grid in grids[1:]:
        has_same_header = any(row.cells[: used_width(row.cells)] == first.header for row in grid.sample[:MOST_TITLES])
        if has_same_header and grid.types == first.grid.types and not first.grid.layout:
            sample, skipped = find_data(grid, replace(hints, header=True))
            part = replace(first, grid=grid, first_line=sample.first_line, skipped=skipped)
        else:
            part = _read(grid, hints, as_table)
        if part.layout != first.layout or set(map(str.lower, part.columns)) != set(map(str.lower, first.columns)):
            kinds = [f"{of.grid.path} is {of.layout} with {', '.join(of.columns)}" for of in (first, part)]
            raise InputError(f"{kinds[0]}, but {kinds[1]}. Load them into separate tables, or pass --layout.")
        parts.append(part)
    return parts


def _read(grid: Grid, hints: Hints, as_table: bool) -> Part:
    if isinstance(grid, Parsed) and grid.layout:
        return _read_declared(grid, grid.layout, hints)
    sample, skipped = find_data(grid, replace(hints, header=hints.header is not False) if as_table else hints)
    if not sample.rows and not as_table:
        advice = "Check that it is the right file." if grid.types else "If that line is a basket, pass --no-header."
        raise InputError(f"{grid.path} has a header but no rows. {advice}")
    part = _read_table(sample) if as_table else _read_layout(sample, hints.layout or _plain_layout(sample))
    part.skipped = skipped
    is_named = bool(hints.layout or (hints.item and hints.basket))
    is_chosen = hints.item_separator is not None if part.layout == "lists" else is_named
    part.ask = None if is_chosen else lambda: _lonely(sample, part)
    return part


def _read_declared(grid: Parsed, layout: str, hints: Hints) -> Part:
    names = [grid.key, *sorted([*grid.extras, "item"], key=lambda name: (name != "time", name))]
    if hints.layout not in (None, layout, "long") or not {*hints.basket, hints.item or "item"} <= set(names):
        raise OptionError(f"{grid.path} gives the columns {', '.join(names)}. Leave out --layout, --basket and --item.")
    part = Part(grid, layout)
    part.set_items("c0", [], nothing="")
    columns = part.columns | {name: "coalesce(weight, 1)" if name == "weight" else name for name in grid.extras}
    part.columns = {name: columns[name] for name in names}
    return part


def _read_table(sample: Sample) -> Part:
    part = Part.of(sample, "table")
    for position in sample.filled if sample.grid.types is None else ():
        if separator_of(sample, position) == LITERAL and sample.holds(position, r"(?s)[\[{].*|frozenset.*"):
            take_items(part, sample, position, LITERAL)
    return part


def _read_layout(sample: Sample, layout: str) -> Part:
    if layout == "long":
        if columns := plain_columns(sample):
            return read_long(sample, *columns)
        raise _doubt(sample, "which columns are the basket and the item is not plain.")
    if layout == "lists":
        separated = [position for position in sample.filled if separator_of(sample, position)]
        found = sample.item or list_columns(sample) or sample.likely_items or separated or sample.filled
        if len(found) == 1:
            return read_lists(sample, found[0])
        raise _doubt(sample, "which column holds the items is not plain.")
    if layout == "baskets":
        return read_lines(sample)
    if sample.item:
        raise OptionError(f"--item does not apply to the layout {layout}. Leave it out, or pass --layout long.")
    return read_onehot(sample) if layout == "onehot" else read_categorical(sample)


def _plain_layout(sample: Sample) -> str:
    overflowing = sum(used_width(row) > sample.width for row in sample.rows)
    # A header like `id,items` may stand above lines of any length.
    if sample.width <= 2 and 4 * overflowing > len(sample.rows) and (sample.is_unique(0) or sample.width == 1):
        return "baskets"
    if sample.hints.present:
        return "onehot"
    if list_columns(sample) and not sample.grid.is_fimi:
        return "baskets" if sample.width == 1 and not sample.grid.types and not sample.item else "lists"
    if sample.item:
        return _long_unless_lists(sample)
    return _layout_with_header(sample) if sample.header else _layout_without_header(sample)


def _long_unless_lists(sample: Sample) -> str:
    for item in sample.likely_items[:1]:
        separator = separator_of(sample, item)
        if separator and parts_recombine(sample.values[item], separator) and not sample.grid.is_fimi:
            raise _doubt(sample, f"the cells of {sample.names[item]!r} may each be one item or several.")
    return "long"


def _layout_with_header(sample: Sample) -> str:
    keys, items = sample.likely_baskets, sample.likely_items
    if sample.width == 1:
        return "baskets"
    if not (keys and items and not sample.is_unique(keys[0])) and Flags(sample).are_plain:
        return "onehot"
    stem, series = naming.numbered_series(sample.header)
    is_padded = not sample.is_full and not sample.has_gaps
    if series and (naming.is_named(stem, *naming.ITEM_NAMES) or not sample.columns_have_own_values or is_padded):
        return "baskets"
    pair = [position for position in sample.basket + sample.filled if not sample.is_index(position)]
    if (keys and items) or (len(pair) == 2 and (keys or items or _is_key_and_item(sample, *pair))):
        return _long_unless_lists(sample)
    if not items and not series and is_categorical(sample):
        return "categorical"
    raise _doubt(sample, "its layout is not plain.")


def _is_key_and_item(sample: Sample, first: int, second: int) -> bool:
    is_one_basket = len(sample.values[first]) == 1 and sample.holds(first, "[0-9]+") and sample.is_unique(second)
    return is_one_basket or sample.is_grouping_key(first) or sample.is_grouping_key(second)


def _layout_without_header(sample: Sample) -> str:
    rows = len(sample.rows)
    if not sample.is_rectangular or sample.width < 2:
        return "baskets"
    if rows > 2 and (sample.has_repeats or (all_match(MARK, sample.counts) and set(sample.counts) != {"x", "y"})):
        raise _doubt(sample, "its values repeat within rows, as marks do, but it has no header.")
    if not sample.is_full or (sample.grid.is_fimi and sample.width > 3):
        return "baskets"
    if sample.is_grouping_key(0) and rows > 2:
        if sample.width == 2 and sample.holds(1, "[^0-9].*") and sample.columns_have_own_values:
            return "long"
        if rows > 4 or sample.holds(1, "[^0-9]*"):
            raise _doubt(sample, "its first column may name the baskets.")
    if rows > 9 and sample.columns_have_own_values and not sample.is_unique(-1) and not sample.grid.is_fimi:
        raise _doubt(sample, "it has no header, and each column has values of its own.")
    return "baskets"


def _offers(sample: Sample) -> Offers:
    """The readings that the sample bears out."""
    offers = long_offers(sample) if sample.is_rectangular else {}
    is_long, header, flags = bool(offers), () if sample.header else ("--no-header",), Flags(sample)
    offers |= list_offers(sample, allows_words=not is_long) if sample.is_rectangular else {}
    layouts = {
        "onehot": flags.are_plain
        or (len(flags.columns) > 1 and len(sample.rows) > 1 and not flags.others and not is_long),
        "categorical": coarse_share(sample) > (0.9 if is_long else 0.5),
        "baskets": sample.used > 1 and (not sample.header or not sample.columns_have_own_values),
    }
    fitting = [layout for layout, fits in layouts.items() if fits and not sample.item]
    return offers | {("--layout", layout, *header): LAYOUTS[layout] for layout in fitting}


def _doubt(sample: Sample, doubt: str) -> InputError:
    listed = ", ".join(sample.names[:20]) + (", ..." if sample.names[20:] else "")
    offers = {words: meaning for words, meaning in _offers(sample).items() if sample.hints.layout in (None, words[1])}
    doubt += f" Its columns are {listed}." if sample.header else ""
    if not offers:
        return InputError(f"{sample.grid.path}: {doubt} Pass --layout ({', '.join(LAYOUTS)}), --basket or --item.")
    return AmbiguousError(sample.grid.path, doubt, offers)


def _lonely(sample: Sample, part: Part) -> InputError:
    """The question for a reading in which no basket has two items."""
    same = ("--layout", part.layout, *(("--item-separator", "none") if part.layout == "lists" else ()))
    others = {words: meaning for words, meaning in _offers(sample).items() if words[:2] != same[:2] or words[3:]}
    doubt = f"read as {LAYOUTS[part.layout]}, no basket has two items."
    return AmbiguousError(sample.grid.path, doubt, {**others, same: "that is right: each basket has one item"})
