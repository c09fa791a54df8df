"""Recode baskets by the vocabulary, and index them for the kernels.

*Recoded* baskets hold codes in place of items, form one group, and carry `stratum`, `target` and `customer`.
"""

import numpy as np

from sqlmine.kernels.findings.index import Contents, Covers, Index, count_words, transpose_rows
from sqlmine.kernels.findings.profiles import Rows
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.findings.strata import Strata, targets_of
from sqlmine.mining.findings.vocabulary import Vocabulary
from sqlmine.mining.runtime.arrays import Array, starts_of
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.search import sis

_BYTES_PER_BASKET = 64  # what the index keeps of it besides its codes, and what sorting the baskets takes


def as_recoded(offsets: Array, codes: Array, n_codes: int, carried: dict[str, Array]) -> Baskets:
    baskets = len(offsets) - 1
    return Baskets(offsets, codes, np.ones(baskets, np.int32), np.array([0, baskets]), n_codes, by_basket=carried)


def recode(baskets: Baskets, strata: Strata, vocabulary: Vocabulary) -> Baskets:
    """Baskets that are left empty are dropped, and so are those whose target is not known."""
    targets, starts = targets_of(baskets), vocabulary.starts
    numbers = np.arange(1, len(baskets) + 1, dtype=np.int32) * (targets >= 0)  # as weights, they stay with their rows
    rows = sis.recoded(baskets, numbers, vocabulary.items, starts)
    kept, offsets = rows.weights[: rows.groups[-1]] - 1, rows.offsets[: rows.groups[-1] + 1].astype(np.int64)
    codes = rows.items[: offsets[-1]]
    if baskets.n_groups > 1:
        codes += np.repeat(starts[:-1].astype(np.int32), np.diff(offsets[rows.groups]))
    customers = baskets.by_basket.get("customer", np.full(len(baskets), -1, np.int32))
    carried = {"stratum": strata.of(baskets)[kept], "target": targets[kept], "customer": customers[kept]}
    return as_recoded(offsets, codes, len(vocabulary), carried)


def _as_cover(is_member: Array) -> Array:
    return np.packbits(np.pad(is_member, (0, -len(is_member) % 64)), bitorder="little").view(np.int64)


def build_index(recoded: Baskets, n_strata: int, control: Control) -> Index:
    """The index takes over the baskets' codes, and sorts each basket's in place."""
    strata, targets, customers = (recoded.by_basket[name] for name in ("stratum", "target", "customer"))
    order = np.argsort(strata.astype(np.min_scalar_type(n_strata)), kind="stable")  # a radix sort, if they are few
    contents = Contents(recoded.offsets[:-1][order], recoded.offsets[1:][order], recoded.items)
    control.claim(_BYTES_PER_BASKET * len(order), contents.starts)
    word_counts = np.zeros(recoded.n_items, np.int64)
    count_words(contents, np.full(recoded.n_items, -1, np.int32), word_counts)

    starts = starts_of(word_counts)
    covers = Covers(starts, control.allocate(starts[-1], np.int32), control.allocate(starts[-1], np.int64))
    covers.words[:], covers.bits[:] = -1, 0
    transpose_rows(contents, covers, starts[:-1].copy(), contents.starts.copy())

    ends = np.cumsum(np.bincount(strata, minlength=n_strata), dtype=np.int32)
    return Index(contents, covers, Rows(strata[order], ends, _as_cover(targets[order]), customers[order]))
