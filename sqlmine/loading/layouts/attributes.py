"""The layouts that have a column for each item or attribute: `onehot` and `categorical`."""

import re
from collections import Counter

from sqlmine.errors import OptionError
from sqlmine.loading.formats.grid import Check
from sqlmine.loading.formats.marks import FLAG, MARK, NO, PRESENT, all_match
from sqlmine.loading.hints import LAYOUTS, AmbiguousError, Offers
from sqlmine.loading.layouts.names import numbered_series
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.layouts.sample import Sample
from sqlmine.loading.sql import MISSING, joined, literal, matches

STRAY = "chr(30)"  # Marks a cell that is no flag, among a row's items.
AS_CATEGORIES: Offers = {("--layout", "categorical"): LAYOUTS["categorical"]}


def _attributes(sample: Sample) -> list[int]:
    id_column = sample.id_column()
    return [position for position in sample.open if position != id_column and not sample.is_index(position)]


class Flags:
    """The `columns` that say yes or no: by known marks and quantities, by shared `words`, or `by_name`."""

    def __init__(self, sample: Sample) -> None:
        self.sample, attributes = sample, _attributes(sample)
        self.by_name = sum(sample.names[at] in sample.values[at] for at in attributes) > 1
        values = {
            at: sample.values[at] - {sample.names[at]} if self.by_name else sample.values[at] for at in attributes
        }
        present = set(sample.hints.present)
        shared = Counter(value for found in values.values() if len(found - present) <= 2 for value in found - present)
        words = present | {word for word, _ in shared.most_common(1 if self.by_name or present else 2)}
        known = [at for at in attributes if self._has_marks(at)]
        worded = [at for at in attributes if values[at] <= words]
        # 1 and 2 are a survey's answers, unless a blank stands for no.
        is_survey = words == {"1", "2"} and len(sample.rows) > 5 and not any("" in sample.columns[at] for at in worded)
        are_new = is_survey or not all_match(FLAG, words)
        is_worded = self.by_name or bool(sample.hints.present) or (are_new and len(worded) >= len(known))
        self.words, self.columns = (words, worded) if is_worded else (set(), known)
        self.others = [position for position in attributes if position not in self.columns]

    def _has_marks(self, position: int) -> bool:
        """Mostly, so that a stray value is reported and does not hide its column."""
        counts = Counter(filter(None, self.sample.columns[position]))
        strays = sum(count for cell, count in counts.items() if not re.fullmatch(FLAG, cell))
        return strays <= counts.total() // 10 + (counts.total() > 2)

    def _amounts(self) -> list[int]:
        """Quantities are often zero. Prices, ages and item codes are not."""
        sample = self.sample
        numeric = [at for at in self.columns if sample.values[at] and not sample.holds(at, MARK) and not self.words]
        is_lone = len(numeric) == 1 and len(self.columns) > 3 and len(sample.values[numeric[0]]) > 3
        return [at for at in numeric if is_lone or (all_match(PRESENT, sample.columns[at]) and sample.rows[5:])]

    @property
    def are_plain(self) -> bool:
        sample, amounts = self.sample, self._amounts()
        flags = [position for position in self.columns if sample.values[position] and position not in amounts]
        if len(flags) < 2 or len(flags) <= len(self.others) + len(amounts):
            return False
        if self.words or self.by_name:
            return self.by_name or any(row.count(word) > 1 for row in sample.rows for word in self.words)
        has_no = any(re.fullmatch(NO, cell) for position in flags for cell in sample.values[position])
        is_sparse = sample.has_gaps and not numbered_series(sample.names)[1]
        return has_no or is_sparse or all(sample.holds(position, MARK) for position in flags)

    def ask_about_odd_columns(self) -> None:
        """Remarks are left out. A category, or an amount among marks, may be meant as items."""
        sample = self.sample
        full = [at for at in self.others if all_match(r"\S+", sample.columns[at])]
        categories = [at for at in full if 1 < len(sample.values[at]) <= len(sample.rows) / 10]
        if odd := self._amounts() + categories:
            offers = {("--layout", "onehot", *sample.option("--ignore", *odd)): "only the flags are items"}
            offers |= AS_CATEGORIES if categories else {("--layout", "onehot"): "any number above 0 marks an item"}
            doubt = f"most of its columns are flags, but {sample.names[odd[0]]!r} is not."
            raise AmbiguousError(sample.grid.path, doubt, offers)

    def yes_words(self) -> list[str]:
        sample, words = self.sample, sorted(self.words)
        if unknown := set(sample.hints.present) - set(sample.counts):
            raise OptionError(f"No cell of {sample.grid.path} is {min(unknown)!r}. Check --present.")
        if words[1:] and not sample.hints.present:
            offers: Offers = {("--layout", "onehot", "--present", word): f"{word!r} means yes" for word in words}
            doubt = f"its columns hold {words[0]!r} or {words[1]!r}."
            raise AmbiguousError(sample.grid.path, doubt, offers | AS_CATEGORIES)
        return list(sample.hints.present) or ([] if self.by_name else words)

    def item(self, position: int, yes_words: list[str]) -> str:
        """SQL for the column's item, NULL, or a STRAY."""
        sample, cell = self.sample, f"c{position}::VARCHAR"
        name = sample.heading(position) or sample.names[position]
        yes = "|".join(map(re.escape, yes_words + [name] * self.by_name)) or PRESENT
        flag = "|".join([MISSING, NO, *map(re.escape, self.words)]) if self.words or self.by_name else FLAG
        # The usual spellings are quicker to compare than to match.
        usual = [value for value, _ in Counter(sample.columns[position]).most_common(2)]
        cases = {f"{cell} = {literal(value)}": "NULL" for value in usual if re.fullmatch(flag, value)}
        cases |= {f"{cell} = {literal(value)}": literal(name) for value in usual if re.fullmatch(yes, value)}
        cases |= {matches(cell, yes): literal(name)}
        cases |= {f"NOT {matches(cell, flag)}": f"{STRAY} || {literal(name + ': ')} || {cell}"}
        return f"CASE {' '.join(f'WHEN {test} THEN {result}' for test, result in cases.items())} END"


def read_onehot(sample: Sample) -> Part:
    flags = Flags(sample)
    yes_words = flags.yes_words()
    if sample.hints.layout is None:
        flags.ask_about_odd_columns()
    part = _read(sample, "onehot", {position: flags.item(position, yes_words) for position in flags.columns})
    complaint = "is not a flag like the others in its column. Mend it, or --ignore the column."
    part.checks.append(Check(f"contains(items, {STRAY})", complaint, r"regexp_extract(items, '\x1e([^\x1f]*)', 1)"))
    if _ends_in_sums(sample, flags.columns):
        is_last = " AND ".join(f"c{at}::VARCHAR = {literal(sample.columns[at][-1])}" for at in flags.columns)
        part.checks.append(Check(is_last, "totals"))
    if flags.others:
        part.notes.append(f"Left out, as they hold no flags: {', '.join(sample.names[at] for at in flags.others)}.")
    return part


def _ends_in_sums(sample: Sample, columns: list[int]) -> bool:
    """Whether the last row adds up the others, whatever its label."""
    numbers = [[int(cell) if cell.isdecimal() else 0 for cell in sample.columns[position]] for position in columns]
    adds_up = len(sample.rows) > 3 and all(sum(column[:-1]) == column[-1] for column in numbers)
    return adds_up and any(column[-1] > max(column[:-1]) for column in numbers)


def coarse_share(sample: Sample) -> float:
    """The share of the columns that have a few values of their own, as categories do."""
    sizes = [len(sample.values[position]) for position in _attributes(sample) if sample.values[position]]
    coarse = sum(size <= min(len(sample.rows) - 1, max(10, len(sample.rows) // 10)) for size in sizes)
    return coarse / len(sizes) if coarse > 1 and sample.columns_have_own_values else 0


def is_categorical(sample: Sample) -> bool:
    has_long_key = not all(map(sample.is_unique, sample.likely_baskets))
    return coarse_share(sample) == 1 and not has_long_key and not any(map(sample.is_grouping_key, sample.filled))


def read_categorical(sample: Sample) -> Part:
    items = {}
    for position in _attributes(sample):
        cell, name = f"c{position}::VARCHAR", literal(sample.names[position] + "=")
        value = f"CASE WHEN {cell} < '!' THEN ltrim({cell}) ELSE {cell} END"
        items[position] = f"CASE WHEN NOT {matches(cell, '|[?]|NULL|NaN')} THEN {name} || {value} END"
    return _read(sample, "categorical", items)


def _read(sample: Sample, layout: str, items: dict[int, str]) -> Part:
    if not items:
        raise OptionError(f"{sample.grid.path} has no column of items for the layout {layout}. Check the options.")
    key = sample.basket or [at for at in [sample.id_column()] if at is not None and not sample.is_index(at)]
    part = Part.of(sample, layout)
    part.used = [*key, *items]
    part.set_items(joined(items.values()), [f"c{position}" for position in key], bool(sample.basket))
    return part
