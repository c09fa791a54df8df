"""dfNDI in memory: the threads' shared trie, and the rows that need no search."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.kernels.ndi.dfndi import EXTRA_COLUMNS, TRIE_NODE, Trie, search_nonderivable
from sqlmine.kernels.search import layout
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import empty_itemsets, itemset_table, same_size_lists
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.ndi.deduction import deduction_plan
from sqlmine.mining.runtime.arrays import Array, allocate, owners, take, to_arrow, to_numpy
from sqlmine.mining.runtime.control import Allowance, Control, TooManyResults
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.searcher import Searcher, run_search
from sqlmine.mining.search.sis import Sis, Vocabulary, build_sis, make_vocabulary

_FIRST_TRIE = 1 << 25  # nodes; pages that stay untouched cost nothing


@dataclass(frozen=True)
class Variant:
    """The paper's variants, which all give the same rows. `benchmarks/papers.py` compares them."""

    negated_covers: bool = True
    by_cover_size: bool = False
    support_first: bool = True


class _TrieFull(Exception):
    pass


class _Searcher(Searcher):
    row_bytes = Searcher.row_bytes + 4 * EXTRA_COLUMNS + TRIE_NODE.itemsize

    def __init__(self, trie: Trie, sis: Sis, request: Request, control: Control, allowance: Allowance) -> None:
        super().__init__(search_nonderivable, sis, request, control, allowance)
        self.trie, self.plan = trie, deduction_plan(8, request.max_rule_depth)

    def step(self) -> int:
        return self.kernel(self.space, self.trie, self.plan)

    def respond(self, status: int) -> None:
        if status == layout.TRIE_FULL:
            raise _TrieFull
        if status == layout.NEEDS_PLAN:
            self.plan = deduction_plan(self.plan.longest + 2, self.plan.max_depth)
        super().respond(status)

    def renew_output(self, values: int) -> None:
        super().renew_output(values)
        self.trie = self.trie._replace(extras=allocate(EXTRA_COLUMNS * self.job["row_room"], np.int32))

    def extra_columns(self, first: int, end: int) -> dict[str, Array]:
        lower, upper, branch = self.trie.extras.reshape(-1, EXTRA_COLUMNS)[first:end].T
        return {"lower_bound": lower, "upper_bound": upper, "branch": branch}


def _new_trie(vocabulary: Vocabulary, room: int, variant: Variant) -> Trie:
    groups, group_of = vocabulary.groups, owners(vocabulary.starts)[vocabulary.is_live]
    used = len(groups) + len(vocabulary.items)
    nodes = allocate(used + room, TRIE_NODE)
    nodes[:used] = 0
    roots, live = nodes[: len(groups)], groups["live"]
    roots["count"], roots["first"], roots["children"] = groups["count"], len(groups) + groups["first_code"], live
    roots["near"] = np.where(live >= 64, -1, (1 << np.minimum(live, 63)) - 1)
    ranks = (groups["first_code"] + live - 1)[group_of] - np.flatnonzero(vocabulary.is_live)
    singles = roots["first"][group_of] + ranks
    nodes["rank"][singles], nodes["count"][singles] = ranks, vocabulary.counts[vocabulary.is_live]
    finished, extras = np.zeros(len(vocabulary.items), np.int64), np.empty(0, np.int32)
    return Trie(nodes, np.array([used]), finished, extras, variant.negated_covers, variant.support_first)


def with_bounds(table: pa.Table, lower: Array, upper: Array) -> pa.Table:
    table = table.append_column("lower_bound", to_arrow(lower.astype(np.int32)))
    return table.append_column("upper_bound", to_arrow(upper.astype(np.int32)))


def shortest_rows(baskets: Array, groups: Array, items: Array, counts: Array) -> list[pa.Table]:
    """The empty itemset and the frequent items: those are always non-derivable."""
    singles = itemset_table(groups, same_size_lists(items[:, None]), counts)
    return [
        with_bounds(empty_itemsets(baskets), baskets, baskets),
        with_bounds(singles, np.zeros(len(items)), baskets[groups]),
    ]


def dfndi(partitions: Partitions, census: Census, request: Request, variant: Variant = Variant()) -> pa.Table:
    """Return the non-derivable itemsets, with the columns `lower_bound` and `upper_bound`."""
    control = partitions.control
    vocabulary = make_vocabulary(census, request, partitions.n_items, variant.by_cover_size)
    sis = build_sis(partitions, census, vocabulary)
    labels = vocabulary.items if request.labels is None else request.labels[vocabulary.items]
    tables = shortest_rows(census.baskets, owners(vocabulary.starts), labels, vocabulary.counts)
    longer = _search(sis, request, control, variant, _FIRST_TRIE, sum(map(len, tables)))
    return pa.concat_tables([*tables, *_in_branch_order(longer)])


def _in_branch_order(tables: list[pa.Table]) -> list[pa.Table]:
    """Threads take the root's branches in turns. Order the rows so that the number of threads does not show."""
    if not tables:
        return []
    found = pa.concat_tables(tables)
    branches, found = to_numpy(found["branch"]), found.drop_columns("branch")
    bounds = np.concatenate([[0], np.flatnonzero(branches[1:] != branches[:-1]) + 1, [len(branches)]])
    if len(bounds) > len(found) // 1000:  # many short runs are cheaper to copy than to refer to
        return [take(found, np.argsort(-branches, kind="stable"))]
    return [found[bounds[run] : bounds[run + 1]] for run in np.argsort(-branches[bounds[:-1]], kind="stable")]


def _search(sis: Sis, request: Request, control: Control, variant: Variant, room: int, rows: int) -> list[pa.Table]:
    """The trie cannot move while threads read it, so when it fills up the search starts again with a larger one."""
    allowance = Allowance(request.max_rows, control.result_bytes)
    allowance.spend(rows, 0)
    most = min(control.result_bytes // _Searcher.row_bytes, 2**30)
    trie = _new_trie(sis.vocabulary, min(room, most), variant)
    try:
        return run_search(sis, control, lambda: _Searcher(trie, sis, request, control, allowance), in_turns=True)
    except _TrieFull:
        if room >= most:
            raise TooManyResults from None
    return _search(sis, request, control, variant, 16 * room, rows)
