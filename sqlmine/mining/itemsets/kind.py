"""What a kind of itemset has to say about itself: its kernel, and its way out of core."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import no_itemsets
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Producer, Sink, collect
from sqlmine.mining.runtime.searching import run_search
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.scheduling import Task, plan_tasks
from sqlmine.mining.search.searcher import Searcher
from sqlmine.mining.search.sis import Sis, Vocabulary, make_vocabulary

# Runs a search, and returns what it keeps of the rows: all, the best, or what it makes of them. It can be called again.
Gather = Callable[[Producer], pa.Table]


class Kind(ABC):
    kernel: Callable[..., int]
    tracks_excluded = False  # whether items outside a node's tail can disqualify its itemset
    sets_perfect_aside = True  # whether items that are in every basket stay out of SIS
    is_final_in_kernel = True  # whether the kernel's rows are the result, so that it can rank and label them itself

    def no_rows(self) -> pa.Table:
        return no_itemsets()

    def narrowed(self, census: Census, request: Request) -> Request:
        """A request with the same answer that is cheaper to search."""
        return request

    def vocabulary(self, census: Census, request: Request, n_items: int) -> Vocabulary:
        return make_vocabulary(census, request, n_items, self.tracks_excluded, self.sets_perfect_aside)

    def search(self, sis: Sis, request: Request, control: Control, sink: Sink) -> None:
        """Run the kernel. With `top`, it gives some rows that include the best."""
        sis.vocabulary.groups["min_count"] = request.min_counts
        # With `top`, each thread has a threshold of its own, and so its own idea of a child's tail.
        tasks = plan_tasks(sis, control.threads, in_turns=False, shares_children=not request.top)
        new_searcher = partial(Searcher, self.kernel, sis, request, control, self.tracks_excluded)
        run_search(control, tasks, new_searcher, sink, Task.joined)

    def in_memory(self, sis: Sis, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        return gather(partial(self.search, sis, request, partitions.control))

    @abstractmethod
    def out_of_core(self, partitions: Partitions, census: Census, request: Request, gather: Gather) -> pa.Table:
        """Find the rows, in any order, when SIS does not fit in memory. The request has no `top` and no labels."""


def gathering_all(kind: Kind, control: Control, max_rows: int | None = None, max_bytes: int | None = None) -> Gather:
    return lambda produce: collect(produce, control, kind.no_rows(), max_rows, max_bytes)


def gathering_candidates(kind: Kind, control: Control) -> Gather:
    """For itemsets on the way to a result, which will be indexed. Raises TooManyResults if another way is needed."""
    return gathering_all(kind, control, max_bytes=control.candidate_bytes)


def producing(table: pa.Table) -> Producer:
    return lambda sink: sink((0,), table)
