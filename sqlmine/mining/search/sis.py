"""SIS, Dfis's set of itemsequences: the distinct baskets over the frequent items, with multiplicities and tidlists."""

from dataclasses import dataclass, replace

import numpy as np

from sqlmine.kernels.data.sis import RUN, Recoded, index_tidlists, merge_equal_rows, recode_baskets
from sqlmine.kernels.search.layout import GROUP, SLACK
from sqlmine.kernels.search.projection import prefers_bitmaps
from sqlmine.mining.data.baskets import Baskets, peak_bytes_of
from sqlmine.mining.data.census import Census, Selection
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, flags, grown, owners, starts_of, table_length
from sqlmine.mining.runtime.signals import OutOfMemory
from sqlmine.mining.search.request import Request

# Baskets up to this size are mined in memory under any limit, so their rows can come in the order of the search. Larger
# ones take a path that depends on memory, partitions and workers, and their rows are sorted so that it does not show.
SMALL_BYTES = 56 << 20
_ONE_HASH_IN, _MOSTLY_DISTINCT = 64, 0.8
_LONG_ROOT = 1 << 17  # distinct baskets
_ROLES = ("excluded", "anchors", "live", "perfect", "required")
_EXCLUDED, _ANCHOR, _TAIL, _PERFECT, _REQUIRED = range(len(_ROLES))
_MOST_ITEMS = 2**31 - 1 - SLACK  # SIS's offsets are 32-bit


@dataclass(frozen=True)
class Vocabulary:
    """Each group's frequent items in the order of the search: by role, then rarest first."""

    groups: Array  # of GROUP records
    starts: Array
    items: Array
    counts: Array
    is_live: Array  # whether SIS has the item; those in every basket are left out


def make_vocabulary(
    census: Census, request: Request, n_items: int, tracks_excluded: bool, sets_perfect_aside: bool = True
) -> Vocabulary:
    is_excluded, is_required = flags(request.excluding, n_items), flags(request.containing, n_items)
    kept = census.is_frequent(request.min_counts)
    if not tracks_excluded:
        kept &= is_excluded[census.items] == 0
    groups, items, counts = census.groups[kept], census.items[kept], census.counts[kept]
    in_all = counts == census.selected[groups]

    roles = np.full(len(items), _TAIL, np.int8)
    if request.anchors is not None:
        roles[flags(request.anchors, n_items)[items] == 1] = _ANCHOR
    is_unanchored = np.full(len(census.selected), request.anchors is None)
    is_unanchored[groups[in_all & (roles == _ANCHOR)]] = True  # it is no child of the root, yet may join any itemset
    if sets_perfect_aside:
        roles[in_all] = _PERFECT
    roles[is_required[items] == 1] = _REQUIRED
    roles[is_excluded[items] == 1] = _EXCLUDED

    records = np.zeros(len(census.selected), GROUP)
    records["min_count"], records["count"] = request.min_counts, census.selected
    records["count"][groups[in_all & (roles == _EXCLUDED)]] = 0  # every closed or maximal itemset would have it
    if request.is_contradictory:
        records["count"] = 0
    for role, field in enumerate(_ROLES):
        records[field] = np.bincount(groups[roles <= role], minlength=len(records))
    records["anchors"][is_unanchored] = records["live"][is_unanchored]
    starts = starts_of(records["required"])
    records["first_code"] = starts[:-1]

    order = np.lexsort((items, counts, roles, groups))
    return Vocabulary(records, starts, items[order], counts[order].astype(np.int32), roles[order] <= _TAIL)


def recoded(baskets: Baskets, weights: Array, items: Array, starts: Array) -> Recoded:
    """Recode the baskets that have weight by their group's part of `items`. Those that are left empty are dropped."""
    if len(baskets.items) > _MOST_ITEMS:
        raise OutOfMemory
    lengths = len(baskets) + 1, len(baskets.items) + SLACK, len(baskets), len(baskets)
    rows = Recoded._make([*(allocate(length, np.int32) for length in lengths), np.zeros_like(baskets.groups)])
    entries, sums = np.zeros(baskets.n_items + 1, np.int64), np.empty(RUN, np.int64)
    recode_baskets(baskets.offsets, baskets.items, weights, baskets.groups, items, starts, entries, sums, rows)
    return rows


def _is_worth_merging(rows: Recoded) -> bool:
    """Equal rows have one hash, so the rows of some hashes show how much of all would be left."""
    n_rows = rows.groups[-1]
    n_items = int(rows.offsets[n_rows])
    if peak_bytes_of(n_items, n_rows) <= SMALL_BYTES:
        return True  # the order of the search must not depend on how the baskets came
    sample = np.flatnonzero(rows.hashes[:n_rows] & (_ONE_HASH_IN - 1) == 0)
    distinct = sample[np.unique(rows.hashes[sample], return_index=True)[1]]
    return _ONE_HASH_IN * np.sum(rows.offsets[distinct + 1] - rows.offsets[distinct]) < _MOSTLY_DISTINCT * n_items


def join(baskets: Baskets, selection: Selection, items: Array, starts: Array) -> Baskets:
    """Recode the selected baskets, and merge the equal ones unless they are few among very many."""
    rows = recoded(baskets, selection.of(baskets).weights, items, starts)
    n_codes, largest_group = int(np.diff(starts).max(initial=0)), int(np.diff(rows.groups).max(initial=0))
    if _is_worth_merging(rows):
        merge_equal_rows(rows, np.zeros(n_codes, np.int32), allocate(2 * table_length(largest_group), np.int64))
    offsets = rows.offsets[: rows.groups[-1] + 1].astype(np.int64)
    return Baskets(offsets, rows.items[: offsets[-1]], rows.weights[: len(offsets) - 1], rows.groups, n_codes)


def join_on(baskets: Baskets, is_kept: Array) -> Baskets:
    """Join one group's baskets over some of their items, which keep their codes."""
    items = np.where(is_kept, np.arange(baskets.n_items), -1).astype(np.int32)
    return join(baskets, Selection(), items, np.array([0, baskets.n_items]))


def merge(parts: list[Baskets], starts: Array) -> Baskets:
    """Join baskets that are coded alike. `starts` says how many codes each group has. This empties `parts`."""
    own_codes = (np.arange(starts[-1]) - starts[owners(starts)]).astype(np.int32)
    batches, (n_groups, n_items) = [part.to_batch() for part in parts], (parts[-1].n_groups, parts[-1].n_items)
    parts.clear()
    together = Baskets.from_batches(batches, n_groups, n_items)
    batches.clear()
    return join(together, Selection(), own_codes, starts)


def _join_and_trim(baskets: Baskets, selection: Selection, items: Array, starts: Array) -> Baskets:
    part = join(baskets, selection, items, starts)
    return replace(part, items=grown(part.items, len(part.items)), weights=part.weights.copy())


def _join_partitions(partitions: Partitions, selection: Selection, vocabulary: Vocabulary, room: int) -> Baskets:
    """Fold the partitions into one SIS. Raises OutOfMemory as soon as it is clear that it will not fit in `room`."""
    items = np.where(vocabulary.is_live, vocabulary.items, np.int32(-1))
    if partitions.resident is not None:
        return join(partitions.resident, selection, items, vocabulary.starts)
    parts: list[Baskets] = []
    for part in partitions.map("joining baskets", _join_and_trim, selection, items, vocabulary.starts):
        parts.append(part)
        if sum(part.peak_bytes for part in parts) > room:
            parts = [merge(parts, vocabulary.starts)]
            if parts[0].peak_bytes > room * 3 // 4:
                raise OutOfMemory
    return merge(parts, vocabulary.starts)


@dataclass(frozen=True)
class Sis:
    """The arrays of the kernels' `Database`."""

    vocabulary: Vocabulary
    offsets: Array
    items: Array
    weights: Array
    tid_starts: Array
    tids: Array
    longest: int


def build_sis(partitions: Partitions, census: Census, vocabulary: Vocabulary, room: int) -> Sis:
    """Raises OutOfMemory if SIS would take more than `room` bytes, or than the budget has."""
    control, groups = partitions.control, vocabulary.groups
    joined = _join_partitions(partitions, census.selection, vocabulary, room)
    offsets = joined.offsets.astype(np.int32)
    groups["first_row"], groups["end_row"] = joined.groups[:-1], joined.groups[1:]
    rows, lengths = np.diff(joined.groups).astype(float), np.diff(joined.offsets[joined.groups]).astype(float)
    tail, excluded = (groups["live"] - groups["excluded"]).astype(float), groups["excluded"].astype(float)
    # Under a long and thin root, lists let each child drop most rows and items, which the cost of one node misses.
    is_long_and_thin = (rows >= _LONG_ROOT) & (8 * lengths <= tail * rows)
    groups["is_dense"] = prefers_bitmaps(tail, excluded, rows, lengths) & ~is_long_and_thin

    tid_starts, tids = np.zeros(len(vocabulary.items) + 1, np.int32), allocate(len(joined.items), np.int32)
    is_sparse = (1 - groups["is_dense"]).astype(np.int32)
    index_tidlists(offsets, joined.items, joined.groups, vocabulary.starts, is_sparse, tid_starts, tids)
    longest = int(np.diff(offsets).max(initial=0) + (groups["required"] - groups["live"]).max(initial=0))
    items = np.lib.stride_tricks.as_strided(joined.items, (len(joined.items) + SLACK,))  # `join` left that slack
    emptied = int(np.sum(joined.weight_by_group() < census.selected))  # in each group, those are one more
    control.facts["distinct baskets"] = len(joined) + emptied
    sis = Sis(vocabulary, offsets, items, joined.weights, tid_starts, tids, longest)
    control.claim(2 * tids.nbytes + 2 * offsets.nbytes, sis)
    return sis
