"""The `long` layout: which column is the basket, and which the item."""

from collections import defaultdict

from sqlmine.loading.formats.marks import MARK
from sqlmine.loading.hints import Offers
from sqlmine.loading.layouts.lists import take_items
from sqlmine.loading.layouts.names import BASKET_NAMES, CODE, CUSTOMER_NAME, ITEM_NAMES, is_named
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.layouts.sample import CODED, DATE, Sample, comes_in_runs, runs
from sqlmine.shell_words import shell_words

MOST_OFFERS = 4


def plain_columns(sample: Sample) -> tuple[list[int], int] | None:
    """The basket's columns and the item's, if options, names or the lack of any others leave no doubt."""
    keys, items = sample.likely_baskets, sample.likely_items
    rest = [at for at in sample.filled if at not in (*keys[:1], *items[:1]) and not sample.is_index(at)]
    if not sample.basket:
        keys = [key for key in keys if not sample.is_unique(key)] or keys
        is_row_number = keys and rest and is_named(sample.names[keys[0]], CODE) and not _recurs(sample, keys[0])
        if len({_grouping(sample, [key]) for key in keys}) > 1 or is_row_number:
            return None
        keys = keys[:1]
    if len(rest) == (not keys) + (not items):
        rest.sort(key=lambda at: not sample.is_grouping_key(at))
        keys, items = keys or rest[:1], items or rest[-1:]
    if not keys or not items or (not sample.basket and (_is_left_blank(sample, keys[0]) or _restarts(sample, keys[0]))):
        return None
    return keys, items[0]


def _keys(sample: Sample, columns: list[int]) -> list[tuple[str, ...]]:
    return list(zip(*(sample.columns[position] for position in columns), strict=True))


def _grouping(sample: Sample, columns: list[int]) -> tuple[int, ...]:
    """Equal for two keys that make the same baskets."""
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault(key, len(numbers)) for key in _keys(sample, columns))


def _recurs(sample: Sample, position: int) -> bool:
    return len(sample.values[position]) < sum(cell in sample.values[position] for cell in sample.columns[position])


def _is_left_blank(sample: Sample, key: int) -> bool:
    """Whether an id is written only in the first row of its basket."""
    column = sample.columns[key]
    is_often_blank = bool(column[0]) and 5 * column.count("") > len(column)
    return is_often_blank and not _recurs(sample, key) and not sample.hints.fill_down


def _restarts(sample: Sample, key: int) -> list[int]:
    """The dates under which the key starts again, as receipt numbers may each day."""
    column = [cell for cell in sample.columns[key] if cell]
    if runs(column) < 1.3 * len(set(column)) or sample.is_unique(key):
        return []
    pairs = {at: _keys(sample, [at, key]) for at in sample.filled if at != key and sample.holds(at, DATE)}
    return [at for at, both in pairs.items() if runs(both) == len(set(both)) < len(both)][:1]


def long_offers(sample: Sample) -> Offers:
    """The keys that group rows, each with the items that vary within its baskets."""
    columns = [at for at in sample.filled if not sample.is_measure(at) and not sample.holds(at, MARK)]
    dates = [at for at in columns if sample.holds(at, DATE) or is_named(sample.names[at], "date|time")]
    items = sample.item or sorted((at for at in columns if at not in dates), key=lambda at: _rank_as_item(sample, at))
    singles = [at for at in columns if sample.columns[at][0] and not is_named(sample.names[at], *ITEM_NAMES)]
    keys = [[at] for at in singles] + [[at, date] for at in singles if at not in dates for date in dates[:1]]
    ranked = sorted(((_signs_of_basket(sample, key), key) for key in keys), key=lambda pair: pair[0], reverse=True)
    offers: Offers = {}
    seen = set()
    for (is_full, is_fine, *signs), key in [((True,) * 3, sample.basket)] if sample.basket else ranked:
        if not any(signs) or (offers and not (is_full and is_fine)) or _grouping(sample, key) in seen:
            continue
        fitting = [at for at in items[:12] if at not in key and _example(sample, key, at)]
        # Only the best key comes with a second choice of item, and a quantity is none.
        for item in fitting[:1] + [at for at in fitting[1:2] if not offers and not sample.holds(at, "[0-9]{1,2}")]:
            words = (*sample.option("--basket", *key), *sample.option("--item", item))
            words += ("--fill-down",) * _is_left_blank(sample, key[0])
            offers["--layout", "long", *words] = f"a row per basket and item, such as {_example(sample, key, item)}"
            seen.add(_grouping(sample, key))
    return dict(list(offers.items())[:MOST_OFFERS])


def _signs_of_basket(sample: Sample, key: list[int]) -> tuple[bool, ...]:
    """Weightiest first: the key is nearly always there, makes many groups, comes in runs, is so named, is a code."""
    keys = [cells for cells in _keys(sample, key) if all(cells)]
    is_by_name = is_named(sample.names[key[0]], *BASKET_NAMES, CUSTOMER_NAME)
    is_full = 10 * len(keys) >= 9 * len(sample.rows) or (is_by_name and not _is_left_blank(sample, key[0]))
    is_fine = is_by_name or len(set(keys)) ** 2 >= len(sample.rows)
    is_coded = sample.holds(key[0], CODED) and not sample.holds(key[0], DATE)
    return is_full, is_fine, comes_in_runs(keys), is_by_name, is_coded


def _rank_as_item(sample: Sample, position: int) -> tuple[int, ...]:
    rank = next((rank for rank, name in enumerate(ITEM_NAMES) if is_named(sample.names[position], name)), 9)
    is_sparse = 2 * sample.columns[position].count("") > len(sample.rows)
    return is_sparse, rank, sample.holds(position, "[0-9]+"), sample.is_unique(position), -len(sample.values[position])


def _example(sample: Sample, key: list[int], item: int) -> list[str]:
    """The items of the first basket that has two."""
    baskets: dict[object, list[str]] = defaultdict(list)
    last, fills_down = None, _is_left_blank(sample, key[0])
    for basket, cell in zip(_keys(sample, key), sample.columns[item], strict=True):
        last = basket if all(basket) else last if fills_down else None
        if last and cell and cell not in baskets[last]:
            baskets[last].append(cell)
    return next(([cell[:30] for cell in cells[:3]] for cells in baskets.values() if cells[1:]), [])


def read_long(sample: Sample, keys: list[int], item: int) -> Part:
    for position, name in {keys[0]: "basket", item: "item"}.items():
        if not sample.heading(position) and len(keys) == 1 and name not in map(str.lower, sample.names):
            sample.names[position] = name
    part = Part.of(sample, "long")
    part.basket, part.item = [sample.names[key] for key in keys], take_items(part, sample, item, None)
    for key in keys if sample.hints.fill_down else ():
        filled = f"CASE WHEN trim(c{key}::VARCHAR) <> '' THEN c{key} END"
        part.columns[sample.names[key]] = f"last_value({filled} IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING)"
    rivals = [at for at in sample.filled if at != item and is_named(sample.names[at], *ITEM_NAMES)]
    if rivals and not sample.item:
        part.notes.append(
            f"For other items than {part.item!r}, pass {shell_words(*sample.option('--item', rivals[0]))}."
        )
    return part
