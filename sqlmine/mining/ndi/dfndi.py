"""Non-derivable itemsets: dfNDI over a trie that the threads share, and out of core the level-wise algorithm."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.ndi.dfndi import EXTRA_COLUMNS, Trie, search_nonderivable
from sqlmine.kernels.ndi.trie import TRIE_NODE
from sqlmine.kernels.search import layout
from sqlmine.kernels.support.machine import INT_LANES
from sqlmine.limits import MAX_BASKET_LENGTH
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.family import ABSENT, Family
from sqlmine.mining.data.itemsets import itemset_table, no_itemsets, same_size_lists, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.frequent import FREQUENT
from sqlmine.mining.itemsets.kind import Gather, Kind, gathering_all, gathering_candidates
from sqlmine.mining.matching.counting import count_in_own_group
from sqlmine.mining.ndi.deduction import deduction_plan
from sqlmine.mining.ndi.levelwise import Levels, levelwise_ndi
from sqlmine.mining.runtime.arrays import Array, allocate, from_lists, owners, table_of, take, to_arrow, to_numpy
from sqlmine.mining.runtime.control import Control, return_free_memory
from sqlmine.mining.runtime.results import Sink
from sqlmine.mining.runtime.searching import run_search
from sqlmine.mining.runtime.signals import TooManyResults
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.scheduling import plan_tasks
from sqlmine.mining.search.searcher import Searcher
from sqlmine.mining.search.sis import Sis, Vocabulary

_FIRST_TRIE = 1 << 25  # nodes; pages that stay untouched cost nothing
_ROW_BYTES = 52  # the least that a row of the result takes, with its trie node
_SINGLES_BRANCH = 2**31 - 1  # sorts before all others


class _TrieFull(Exception):
    pass


class _Searcher(Searcher):
    def __init__(self, trie: Trie, max_depth: int, sis: Sis, request: Request, control: Control) -> None:
        super().__init__(search_nonderivable, sis, request, control, tracks_excluded=False)
        self.trie, self.plan = trie._replace(lane_ranks=np.empty(INT_LANES, np.int32)), deduction_plan(8, max_depth)

    def step(self) -> int:
        return self.kernel(self.work, self.trie, self.plan)

    def respond(self, status: int) -> None:
        if status == layout.TRIE_FULL:
            raise _TrieFull
        if status == layout.NEEDS_PLAN:
            self.plan = deduction_plan(self.plan.longest + 2, self.plan.max_depth)
        super().respond(status)

    def renew_output(self, values: int) -> None:
        super().renew_output(values)
        self.trie = self.trie._replace(extras=allocate(EXTRA_COLUMNS * len(self.work.output.counts), np.int32))

    def extra_columns(self, first: int, end: int) -> dict[str, Array]:
        lower, upper, branch = self.trie.extras.reshape(-1, EXTRA_COLUMNS)[first:end].T
        return {"lower_bound": lower, "upper_bound": upper, "branch": branch}


def with_bounds(table: pa.Table, lower: Array, upper: Array) -> pa.Table:
    table = table.append_column("lower_bound", to_arrow(lower.astype(np.int32)))
    return table.append_column("upper_bound", to_arrow(upper.astype(np.int32)))


def _single_items(baskets: Array, groups: Array, items: Array, counts: Array) -> pa.Table:
    """The frequent items are always non-derivable."""
    singles = itemset_table(groups, same_size_lists(items[:, None]), counts)
    return with_bounds(singles, np.zeros(len(items)), baskets[groups])


def _in_branch_order(found: pa.Table) -> pa.Table:
    """Threads take the root's branches in turns. Order the rows so that the number of threads does not show."""
    if "branch" not in found.column_names:
        return found
    branches, found = to_numpy(found["branch"]), found.drop_columns("branch")
    bounds = np.concatenate([[0], np.flatnonzero(branches[1:] != branches[:-1]) + 1, [len(branches)]])
    if len(bounds) > len(found) // 1000:  # many short runs are cheaper to copy than to refer to
        return take(found, np.argsort(-branches, kind="stable"))
    runs = np.argsort(-branches[bounds[:-1]], kind="stable")
    return pa.concat_tables(found[bounds[run] : bounds[run + 1]] for run in runs)


@dataclass(frozen=True)
class Nonderivable(Kind):
    """Gives the non-empty ones, with the columns `lower_bound` and `upper_bound`."""

    max_rule_depth: int = MAX_BASKET_LENGTH

    @property
    def sets_perfect_aside(self) -> bool:  # type: ignore[override]
        """An item in every basket makes its supersets derivable by a rule of depth 2."""
        return self.max_rule_depth > 1

    def no_rows(self) -> pa.Table:
        return with_bounds(no_itemsets(), np.empty(0), np.empty(0))

    def new_trie(self, vocabulary: Vocabulary, room: int) -> Trie:
        groups, group_of = vocabulary.groups, owners(vocabulary.starts)[vocabulary.is_live]
        used = len(groups) + len(vocabulary.items)
        nodes = allocate(used + room, TRIE_NODE)
        nodes[:used] = 0
        roots, live = nodes[: len(groups)], groups["live"]
        roots["count"], roots["first"], roots["children"] = groups["count"], len(groups) + groups["first_code"], live
        roots["low_ranks"] = np.where(live >= 64, -1, (1 << np.minimum(live, 63)) - 1)
        ranks = (groups["first_code"] + live - 1)[group_of] - np.flatnonzero(vocabulary.is_live)
        singles = roots["first"][group_of] + ranks
        nodes["rank"][singles], nodes["count"][singles] = ranks, vocabulary.counts[vocabulary.is_live]
        progress, per_thread = np.zeros(len(vocabulary.items), np.int64), np.empty(0, np.int32)
        return Trie(nodes, np.array([used]), progress, per_thread, per_thread, negates=True, support_first=True)

    def in_memory(self, sis: Sis, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        """The trie cannot move while threads read it, so when it fills up the search starts again with a larger one."""
        control, vocabulary = partitions.control, sis.vocabulary
        labels = vocabulary.items if request.labels is None else request.labels[vocabulary.items]
        singles = _single_items(census.baskets, owners(vocabulary.starts), labels, vocabulary.counts)
        singles = singles.append_column("branch", to_arrow(np.full(len(singles), _SINGLES_BRANCH, np.int32)))

        def produce(room: int, sink: Sink) -> None:
            sink((-1,), singles)
            new_searcher = partial(
                _Searcher, self.new_trie(vocabulary, room), self.max_rule_depth, sis, request, control
            )
            tasks = plan_tasks(sis, control.threads, in_turns=True, shares_children=False)
            run_search(control, tasks, new_searcher, sink)

        room, most = _FIRST_TRIE, min(control.result_bytes // _ROW_BYTES, 2**30)
        while True:
            try:
                return _in_branch_order(gather(partial(produce, min(room, most))))
            except _TrieFull:
                if room >= most:
                    raise TooManyResults from None
            room *= 16

    def out_of_core(self, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        """Level-wise NDI. Counts come from the frequent itemsets if those fit, and else from a pass for each size."""
        control, longest = partitions.control, int(census.baskets.max()).bit_length() + 1
        longest = longest if self.max_rule_depth > longest else MAX_BASKET_LENGTH
        try:
            wanted = Request(request.min_counts, min_size=2, max_size=longest)
            frequent = FREQUENT.out_of_core(partitions, census, wanted, gathering_candidates(FREQUENT, control))
            count = partial(_look_up, Family(frequent, control))
        except TooManyResults:
            wanted = replace(wanted, max_size=2)
            frequent = FREQUENT.out_of_core(partitions, census, wanted, gathering_all(FREQUENT, control))
            count = partial(count_in_own_group, partitions)
        pairs = take(frequent, sizes_of(frequent["itemset"]) == 2)
        del frequent

        def produce(sink: Sink) -> None:
            for number, table in enumerate(self.levels(census, request, pairs, count, control)):
                sink((number,), table)
                return_free_memory()

        return gather(produce)

    def levels(
        self, census: Census, request: Request, pairs: pa.Table, count: partial[Array], control: Control
    ) -> Iterator[pa.Table]:
        is_frequent = census.is_frequent(request.min_counts)
        groups, items, counts = census.groups[is_frequent], census.items[is_frequent], census.counts[is_frequent]
        yield _single_items(census.baskets, groups, items, counts)
        for group in np.unique(to_numpy(pairs["group"])):
            own = np.flatnonzero(groups == group)
            own = own[np.argsort(items[own])]
            levels = Levels(int(census.baskets[group]), items[own], counts[own], control, self.max_rule_depth)
            own_pairs = from_lists(take(pairs["itemset"], to_numpy(pairs["group"]) == group))[1].reshape(-1, 2)

            def count_own(itemsets: pa.Array, group: int = group) -> Array:
                return count(table_of(group=np.full(len(itemsets), group, np.int32), itemset=itemsets))

            min_count, is_cheap = int(request.min_counts[group]), count.func is _look_up
            for itemsets, found, *bounds in levelwise_ndi(levels, own_pairs, min_count, count_own, is_cheap):
                yield with_bounds(itemset_table(np.full(len(found), group), itemsets, found), *bounds)


def _look_up(frequent: Family, table: pa.Table) -> Array:
    """An itemset that is not frequent gets the count 0."""
    numbers = frequent.numbers_of(table["itemset"], to_numpy(table["group"]))
    return np.where(numbers == ABSENT, 0, frequent.counts[numbers])
