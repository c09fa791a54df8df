"""Where the recoded baskets are held: as one index in memory, or out of core as partitions and shards.

Either way the search gets indexes that hold all the baskets of their anchors, and the judge gets true counts.
"""

import threading
from collections.abc import Iterable, Iterator

import numpy as np

from sqlmine.kernels.findings.index import Index
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.data.shards import item_shards
from sqlmine.mining.findings.index import as_recoded, build_index, recode
from sqlmine.mining.findings.profiles import Profiles, added_up, count_in
from sqlmine.mining.findings.strata import Strata
from sqlmine.mining.findings.vocabulary import Vocabulary
from sqlmine.mining.runtime.arrays import Array, flags, starts_of
from sqlmine.mining.runtime.control import Control


def _joined(parts: Iterable[Baskets], length: int, control: Control) -> Baskets:
    """Join recoded baskets, which hold so many codes in all, without ever holding the codes twice."""
    codes, filled, sizes, carried = control.allocate(length, np.int32), 0, [], []
    for part in parts:
        codes[filled : filled + len(part.items)] = part.items
        filled += len(part.items)
        sizes.append(np.diff(part.offsets))
        carried.append({name: values.copy() for name, values in part.by_basket.items()})
    by_basket = {name: np.concatenate([own[name] for own in carried]) for name in carried[0]}
    return as_recoded(starts_of(np.concatenate(sizes)), codes, part.n_items, by_basket)


class InMemory:
    is_out_of_core = False

    def __init__(self, partitions: Partitions, strata: Strata, vocabulary: Vocabulary) -> None:
        self._control, length = partitions.control, int(vocabulary.counts.sum())
        parts = partitions.map("indexing baskets", recode, strata, vocabulary)
        recoded = _joined(parts, length, self._control)
        self._index = build_index(recoded, len(strata), self._control)

    def count(self, itemsets: Array, room: int) -> Profiles:
        return count_in(self._index, itemsets, room, self._control)

    def indexes(self, anchors: Array) -> Iterator[tuple[Index, Array]]:
        yield self._index, anchors


class OutOfCore:
    """A shard has the baskets of a range of anchors, without rarer items. Counting takes a pass over the partitions."""

    is_out_of_core = True

    def __init__(self, partitions: Partitions, strata: Strata, vocabulary: Vocabulary) -> None:
        (pieces,) = partitions.shuffle("recoding baskets", _recode_whole, 1, strata, vocabulary)
        self._recoded = Partitions([[piece] for piece in pieces], 1, len(vocabulary), partitions.control)
        rarest_first = np.arange(len(vocabulary))[::-1]
        self._shards = item_shards(self._recoded, rarest_first, rarest_first[:0], Selection())
        self._n_strata, self._one_pass = len(strata), threading.Lock()

    def count(self, itemsets: Array, room: int) -> Profiles:
        with self._one_pass:
            arguments = self._n_strata, itemsets, room, self._recoded.task_control()
            return added_up(self._recoded.map("scoring candidates", _count_part, *arguments), len(itemsets))

    def indexes(self, anchors: Array) -> Iterator[tuple[Index, Array]]:
        for number, codes in reversed(list(enumerate(self._shards.ranges))):
            if len(own := anchors[(codes[-1] <= anchors) & (anchors <= codes[0])]):
                yield self._index_of(self._shards[number]), own

    def _index_of(self, shard: Partitions) -> Index:
        length = sum(shard.map("reading a shard", _count_codes))
        recoded = _joined(shard.map("reading a shard", _as_it_is), length, shard.control)
        return build_index(recoded, self._n_strata, shard.control)


def _recode_whole(baskets: Baskets, strata: Strata, vocabulary: Vocabulary) -> list[Baskets]:
    return [recode(baskets, strata, vocabulary)]


def _count_codes(baskets: Baskets) -> int:
    return len(baskets.items)


def _as_it_is(baskets: Baskets) -> Baskets:
    return baskets


def _count_part(recoded: Baskets, n_strata: int, itemsets: Array, room: int, control: Control) -> Profiles:
    needed = recoded.keeping(flags(itemsets.ravel(), recoded.n_items).astype(bool)[recoded.items])
    return count_in(build_index(needed, n_strata, control), itemsets, room, control)
