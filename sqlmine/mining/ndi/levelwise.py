"""Itemsets a size at a time, with counts deduced where they can be and asked for where they cannot.

Asking a summary expands it. Asking the data is the level-wise NDI algorithm, which needs one pass per size and so
works on partitions.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.kernels.ndi.levelwise import Deduced, Lattice, apply_rules, deduce_bounds, extend_itemsets
from sqlmine.kernels.support.machine import INT_LANES
from sqlmine.limits import MAX_BASKET_LENGTH
from sqlmine.mining.data.itemsets import same_size_lists
from sqlmine.mining.ndi.deduction import deduction_plan
from sqlmine.mining.runtime.arrays import Array, allocate, chunks, grown, pair, unpair
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance

_CANDIDATE_LINKS = 1 << 19  # the size of one batch of candidates


@dataclass
class Candidates:
    """Itemsets of one size, ascending, whose immediate subsets are all in the family."""

    links: Array
    items: Array

    def __len__(self) -> int:
        return len(self.links)

    def __getitem__(self, rows: Array) -> "Candidates":
        return Candidates(np.compress(rows, self.links, axis=0), np.compress(rows, self.items, axis=0))

    @property
    def itemsets(self) -> pa.Array:
        return same_size_lists(self.items)


Judged = tuple[Candidates, Array, Array]  # those that are kept, and what was learnt of them


class Levels:
    """A family that starts as the empty itemset and the single `items`, ascending."""

    def __init__(self, baskets: int, items: Array, counts: Array, control: Control, max_depth: int = MAX_BASKET_LENGTH):
        self.baskets, self.control, self.max_depth = baskets, control, max_depth
        self.lattice = Lattice(*(np.zeros(4, dtype) for dtype in ("i8", "i4", "i4", "i4", "i8", "i4")))
        self.lattice.counts[0] = baskets
        self.items = np.empty((1, 0), np.int32)  # of the newest level, which is itemsets `first` to `end`
        self.first, self.end = 0, 1
        self._memory = Allowance(None, control.result_bytes)
        singles = Candidates(np.zeros((len(items), 1), np.int32), items[:, None])
        self.add([(singles, counts, (counts == baskets).astype(np.int64))])

    def add(self, parts: list[Judged]) -> None:
        """Make these candidates, with their counts and rules, the newest level."""
        size, added = self.items.shape[1] + 1, sum(len(part[0]) for part in parts)
        self._memory.spend(0, added * (4 * size + 28))
        old_first, self.first, self.end = self.first, self.end, self.end + added
        start = int(self.lattice.offsets[self.first])
        lengths = dict.fromkeys(Lattice._fields, (self.first + 1, self.end + 1)) | {
            "links": (start, start + added * size)
        }
        arrays: list[Array] = list(self.lattice._asdict().values())
        self.lattice = lattice = Lattice._make(
            grown(array[:used], 4 * needed) if needed > len(array) else array  # pages stay free until they are written
            for array, (used, needed) in zip(arrays, lengths.values(), strict=True)
        )
        level, links = slice(self.first, self.end), lattice.links[start : start + added * size].reshape(added, size)
        self.items = allocate(added * size, np.int32).reshape(added, size)
        if parts:
            np.concatenate([part[0].items for part in parts], out=self.items)
            np.concatenate([part[0].links for part in parts], out=links)
            np.concatenate([part[1] for part in parts], out=lattice.counts[level])
            np.concatenate([part[2] for part in parts], out=lattice.rules[level])
        lattice.offsets[self.first : self.end + 1] = start + size * np.arange(added + 1)
        lattice.last_items[level] = self.items[:, -1]
        children = np.bincount(links[:, -1] - old_first, minlength=self.first - old_first)
        lattice.children[old_first], lattice.children[old_first + 1 : self.first + 1] = (
            self.first,
            self.first + np.cumsum(children),
        )

    def pairs(self, items: Array) -> Candidates:
        """Make candidates of those pairs whose items are in the family. Trying all pairs would be too slow."""
        singles = self.items[:, 0]
        firsts, seconds = items[np.isin(items, singles).all(axis=1)].T
        items = np.column_stack(unpair(np.unique(pair(firsts, seconds))))
        return Candidates((1 + np.searchsorted(singles, items[:, ::-1])).astype(np.int32, order="C"), items)

    def map_extensions(self, judge: Callable[[Candidates], Judged]) -> list[Judged]:
        """Give `judge` the next level's candidates in batches, on all threads."""
        ranges = [(self.first + first, self.first + end) for first, end in chunks(self.end - self.first, 1 << 14)]
        outcomes = self.control.map(lambda bounds: [judge(batch) for batch in self._extensions(*bounds)], ranges)
        return [part for parts in outcomes for part in parts]

    def in_waves(self, judge: Callable[[Candidates], Judged]) -> Iterator[list[Judged]]:
        """As `map_extensions`, where `judge` may keep more than fits at once."""
        wave, size = [], 0
        for part in map(judge, self._extensions(self.first, self.end)):
            wave.append(part)
            size += 2 * part[0].items.nbytes + part[1].nbytes
            if size >= self.control.candidate_bytes:
                yield wave
                wave, size = [], 0
        yield wave

    def _extensions(self, first: int, end: int) -> Iterator[Candidates]:
        size, room = self.items.shape[1], _CANDIDATE_LINKS
        while first < end:
            self.control.check()
            out = allocate(room, np.int32)
            reached, found = extend_itemsets(self.lattice, size, first, end, np.empty(size, np.int64), out)
            room, first = room * (4 if reached == first else 1), reached
            links, items = out[: found * (size + 1)].reshape(found, size + 1), np.empty((found, size + 1), np.int32)
            items[:, :size] = self.items.take(links[:, size] - self.first, axis=0)
            items[:, size] = self.lattice.last_items[links[:, size - 1]]
            yield Candidates(links, items)

    def by_inherited_rules(self, candidates: Candidates) -> tuple[Array, Array]:
        """Return counts and rules. A rule of 0 means that no subset has one, and that the count is not known."""
        size, counts, rules = (
            candidates.links.shape[1],
            np.empty(len(candidates), np.int32),
            np.empty(len(candidates), np.int64),
        )
        subsets = np.empty(1 << min(size, self.baskets.bit_length() + 1), np.int32)  # a rule is never longer
        apply_rules(self.lattice, size, candidates.links.ravel(), subsets, counts, rules)
        return counts, rules

    def bounds(self, links: Array, counts: Array | int = -1) -> Deduced:
        columns: list[Any] = [np.empty(len(links), dtype) for dtype in ("i4", "i4", "i4", "i4", "i4", "i8")]
        deduced = Deduced(*columns)
        deduced.counts[:] = counts
        if len(links):
            size = links.shape[1]
            plan = deduction_plan(size, self.max_depth)
            scratch = np.empty((plan.rows[size] + 4) * (INT_LANES + 1), np.int32)
            for first, end in chunks(len(links), max((1 << 22) // int(plan.rows[size]), INT_LANES)):
                self.control.check()
                part = Deduced._make(column[first:end] for column in columns)
                deduce_bounds(self.lattice, plan, size, self.baskets, links[first:end].ravel(), scratch, part)
        return deduced


def levelwise_ndi(
    levels: Levels, pairs: Array, min_count: int, count: Callable[[pa.Array], Array], is_count_cheap: bool
) -> Iterator[tuple[pa.Array, Array, Array, Array]]:
    """Yield the non-derivable itemsets of each size from 2 up, with counts and bounds, given the frequent pairs.

    Unless it is cheap, `count` is called once for as many candidates of a size as fit in memory."""

    def undecided(candidates: Candidates) -> Judged:
        if is_count_cheap:
            candidates = candidates[count(candidates.itemsets) >= min_count]
        deduced = levels.bounds(candidates.links)
        is_open = (deduced.lower < deduced.upper) & (deduced.upper >= min_count)
        return candidates[is_open], np.column_stack(deduced[:4])[is_open], is_open

    waves: Iterable[list[Judged]] = [[undecided(levels.pairs(pairs))]]
    while True:
        next_level = []
        for wave in waves:
            candidates = Candidates(
                *(np.concatenate([getattr(part[0], name) for part in wave]) for name in ("links", "items"))
            )
            if not len(candidates):
                continue
            lower, upper, shallow_lower, shallow_upper = np.concatenate([part[1] for part in wave]).T
            counts = count(candidates.itemsets)
            is_frequent = counts >= min_count
            yield candidates[is_frequent].itemsets, counts[is_frequent], lower[is_frequent], upper[is_frequent]
            kept = is_frequent & (shallow_lower < counts) & (counts < shallow_upper)
            next_level.append((candidates[kept], counts[kept].astype(np.int32), np.zeros(kept.sum(), np.int64)))
        if not next_level:
            return
        levels.add(next_level)
        waves = filter(None, [levels.map_extensions(undecided)] if is_count_cheap else levels.in_waves(undecided))
