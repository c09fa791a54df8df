"""Split itemsets into rules, counting those of their subsets that the rules need and the search did not give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.rules.splitting import (
    MAY_FOLLOW,
    MAY_PRECEDE,
    RULES,
    WANTED,
    Filters,
    Output,
    Paths,
    split_itemsets,
)
from sqlmine.mining.data.family import ABSENT, Family
from sqlmine.mining.data.itemsets import sizes_of
from sqlmine.mining.rules.thresholds import just_below, meet_thresholds
from sqlmine.mining.runtime.arrays import Array, allocate, chunks, flags, table_of, to_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import check_size

_PIECE_ITEMSETS, _FIRST_RULE_ROOM, _WANTED_ROOM = 1 << 15, 1 << 18, 1 << 22


@dataclass(frozen=True)
class RuleSettings:
    min_confidence: Fraction = Fraction(0)
    min_lift: Fraction = Fraction(0)
    max_consequent_size: int = 1
    prune_redundant: bool = False
    antecedent_in: tuple[int, ...] | None = None
    consequent_in: tuple[int, ...] | None = None

    def sides(self, n_items: int) -> Array:
        """By item: the sides of a rule that it may be on."""
        precedes, follows = (
            np.ones(n_items, np.int32) if side is None else flags(side, n_items)
            for side in (self.antecedent_in, self.consequent_in)
        )
        return precedes * MAY_PRECEDE + follows * MAY_FOLLOW


class Splitter:
    """The rules of some itemsets. `count` gives the true counts of a table of other itemsets."""

    def __init__(
        self,
        itemsets: pa.Table,
        min_size: int,
        options: RuleSettings,
        sides: Array,
        baskets: Array,
        count: Callable[[pa.Table], Array],
        control: Control,
    ) -> None:
        self._options, self._control, self._family = options, control, Family(itemsets, control)
        thresholds = just_below(options.min_confidence), just_below(options.min_lift)
        self._filters = Filters(
            *thresholds, options.max_consequent_size, options.prune_redundant, sides, baskets.astype(np.int32)
        )
        sizes = sizes_of(itemsets["itemset"])
        wholes, self._longest = np.flatnonzero(sizes >= max(min_size, 2)).astype(np.int32), int(sizes.max(initial=0))
        is_costly = options.prune_redundant or options.max_consequent_size > 1
        step = min(max((1 << 22) >> self._longest, 1), _PIECE_ITEMSETS) if is_costly else _PIECE_ITEMSETS
        self._pieces = [wholes[first:end] for first, end in chunks(len(wholes), step)]
        self._family.link()
        if np.count_nonzero(self._family.links == ABSENT) > np.count_nonzero(sizes == 1):
            self._add_wanted_subsets(count)

    def _add_wanted_subsets(self, count: Callable[[pa.Table], Array]) -> None:
        family, pieces, given = self._family, self._pieces, len(self._family)
        while pieces:
            # Each round walks all that is known again, so it must be able to add as much.
            more_room = (len(family) - given) * self._longest // len(pieces)
            known, wanted = len(family), list(self._control.map(partial(self._wanted, more_room), pieces))
            family.add(pa.concat_tables(wanted))
            check_size(family.nbytes, self._control.memory_limit // 4)
            if len(family) > known:
                family.counts[known:] = count(family.table(known))
            pieces = [piece for piece, table in zip(pieces, wanted, strict=True) if len(table)]

    def _outputs(self, wholes: Array, wanted_room: int) -> Iterator[Output]:
        paths, room = Paths._make(np.empty((len(Paths._fields), self._longest + 1), np.int32)), _FIRST_RULE_ROOM
        while len(wholes):
            self._control.check()
            offsets, items, groups = (allocate(wanted_room + 1, dtype) for dtype in (np.int64, np.int32, np.int32))
            offsets[0] = 0
            out = Output(np.zeros(2, np.int64), allocate(3 * room, np.int32), offsets, items, groups, room, wanted_room)
            done = split_itemsets(self._family.members, self._filters, wholes, paths, out)
            yield out
            wholes, room = wholes[done:], room * (1 if done else 4)
            check_size(12 * (room - _FIRST_RULE_ROOM), self._control.memory_limit // 8)

    def _wanted(self, more_room: int, wholes: Array) -> pa.Table:
        tables = []
        for out in self._outputs(wholes, min(_WANTED_ROOM, 64 * len(wholes) * self._longest + 65536) + more_room):
            offsets = out.wanted_offsets[: out.lengths[WANTED] + 1].copy()
            lists = to_lists(offsets, out.wanted_items[: offsets[-1]].copy())
            tables.append(table_of(group=out.wanted_groups[: len(lists)].copy(), itemset=lists))
        return pa.concat_tables(tables)

    def rules(self, with_itemset: bool) -> Iterator[pa.Table]:
        """Yield batches in the order of the itemsets. `with_itemset` adds a column of both sides together."""

        def split(wholes: Array) -> list[pa.Table]:
            found = (out.rules[: 3 * out.lengths[RULES]].reshape(-1, 3) for out in self._outputs(wholes, 0))
            return [self._table(rules, with_itemset) for rules in found]

        for tables in self._control.map(split, self._pieces):
            yield from tables

    def _table(self, numbers: Array, with_itemset: bool) -> pa.Table:
        family, options = self._family, self._options
        counts, groups = family.counts.take(numbers.T), family.members.groups.take(numbers[:, 0])
        baskets = self._filters.baskets.take(groups)
        passes = meet_thresholds(counts[0], counts[1], counts[2], baskets, options.min_confidence, options.min_lift)
        if not passes.all():
            numbers, counts, groups = numbers[passes], counts[:, passes], groups[passes]
        wholes, antecedents, consequents = numbers.T.copy()
        return table_of(
            group=groups,
            antecedent=family.itemsets(antecedents)[0],
            consequent=family.itemsets(consequents)[0],
            count=counts[0],
            antecedent_count=counts[1],
            consequent_count=counts[2],
            **{"itemset": family.itemsets(wholes)[0]} if with_itemset else {},
        )
