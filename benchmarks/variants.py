"""The dfNDI paper's variants, which all give the same rows. The product uses only the first of each."""

from dataclasses import dataclass, replace

import numpy as np

from sqlmine.mining.ndi.dfndi import Nonderivable
from sqlmine.mining.runtime.arrays import owners


@dataclass(frozen=True)
class Variant(Nonderivable):
    negated_covers: bool = True
    by_support: bool = True  # or else by the size of the smaller cover
    support_first: bool = True

    def vocabulary(self, census, request, n_items):
        words = super().vocabulary(census, request, n_items)
        if self.by_support:
            return words
        groups = owners(words.starts)
        order = np.lexsort((np.minimum(words.counts, census.selected[groups] - words.counts), ~words.is_live, groups))
        return replace(words, items=words.items[order], counts=words.counts[order])

    def new_trie(self, vocabulary, room):
        return (
            super().new_trie(vocabulary, room)._replace(negates=self.negated_covers, support_first=self.support_first)
        )
