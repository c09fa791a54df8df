"""The items that a group's findings may have, numbered in the order of the search."""

from dataclasses import dataclass

import numpy as np

from sqlmine.mining.data.census import Census
from sqlmine.mining.findings.question import Question
from sqlmine.mining.runtime.arrays import Array, flags, starts_of


@dataclass(frozen=True)
class Vocabulary:
    """A *code* is a position here. A group's codes start with the required items, then go from common to rare."""

    starts: Array  # by group
    distinct_items: Array  # by group, whether they may be in findings or not
    groups: Array  # these four are by code
    items: Array
    counts: Array
    families: Array

    def __len__(self) -> int:
        return len(self.items)

    def anchors(self, required: int, size: int) -> Array:
        """The codes that can be the last of an itemset of this size, in the order in which to search them.

        Common items come first, and the groups take turns, so that every group's floor rises early."""
        places = np.arange(len(self)) - self.starts[self.groups]
        codes = np.flatnonzero(places >= size - 1 if size > required else places == size - 1)
        return codes[np.argsort(places[codes], kind="stable")].astype(np.int32)


def make_vocabulary(census: Census, question: Question, n_items: int) -> Vocabulary:
    is_required, is_allowed = flags(question.containing, n_items) == 1, flags(question.excluding, n_items) == 0
    families = np.full(n_items, -1, np.int32) if question.families is None else question.families
    taken = families[is_required & (families >= 0)]
    is_allowed &= is_required | ~np.isin(families, taken)
    is_allowed &= len(np.unique(taken)) == len(taken)

    kept = is_allowed[census.items] & census.is_frequent(question.min_counts)
    required_by_group = np.bincount(census.groups[kept & is_required[census.items]], minlength=len(census.baskets))
    kept &= required_by_group[census.groups] == question.required
    groups, items, counts = census.groups[kept], census.items[kept], census.counts[kept]
    order = np.lexsort((items, -counts, ~is_required[items], groups))
    starts = starts_of(np.bincount(groups, minlength=len(census.baskets)))
    distinct_items = np.bincount(census.groups, minlength=len(census.baskets))
    return Vocabulary(starts, distinct_items, groups[order], items[order], counts[order], families[items[order]])
