"""Drive the kernels that search for findings: give each thread its memory, and pass the candidates on."""

import threading
from collections.abc import Callable, Iterator

import numpy as np

from sqlmine.kernels.findings.associations import search_associations
from sqlmine.kernels.findings.contrasts import LeastExpected, search_contrasts
from sqlmine.kernels.findings.index import Index
from sqlmine.kernels.findings.layout import FRAME, JOB, Candidates, Goal, Items, Path, Projection, Scratch
from sqlmine.kernels.findings.profiles import Entries, Rows
from sqlmine.kernels.findings.walk import Search
from sqlmine.kernels.search.layout import FINISHED, NEEDS_WORDS, SLACK
from sqlmine.mining.findings.profiles import Profiler
from sqlmine.mining.findings.question import Question
from sqlmine.mining.findings.vocabulary import Vocabulary
from sqlmine.mining.runtime.arrays import Array, new_record, unpair
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.search.scheduling import runs_of_children

_FACTS_LOCK = threading.Lock()
FUEL = 20_000_000  # about 20 ms between looks at the stop flag
ENOUGH_CANDIDATES = 512
_TASKS_PER_THREAD = 16
_BYTES_PER_ENTRY = 32  # of the items' profiles: a rate, its information, and what it takes to compute them


def describe_items(question: Question, vocabulary: Vocabulary, profiler: Profiler, control: Control) -> Items:
    starts, (strata, tallies) = profiler.items.starts, profiler.items.entries
    targets, baskets = unpair(tallies)
    control.claim(_BYTES_PER_ENTRY * len(strata), profiler)
    rates = targets / baskets if question.has_target else baskets / unpair(profiler.groups.entries.tallies)[1][strata]
    information = -np.log(np.where(rates > 0, rates, 1))
    return Items(
        groups=vocabulary.groups,
        counts=vocabulary.counts,
        families=vocabulary.families,
        starts=starts,
        strata=strata,
        rates=rates,
        information=information,
        most_information=np.maximum.reduceat(information, starts[:-1]),
        total_information=np.add.reduceat(information * targets, starts[:-1]),
    )


def plan_tasks(counts: Array, threads: int) -> list[range]:
    """Cut a list of anchors into ranges."""
    return [range(*run) for run in runs_of_children(counts, threads * _TASKS_PER_THREAD)]


class Searcher:
    """One thread's search of an index for the candidates of one size."""

    def __init__(
        self,
        index: Index,
        items: Items,
        goal: Goal,
        question: Question,
        size: int,
        offer: Callable[[Candidates], None],
        control: Control,
    ) -> None:
        self.index, self.offer, self.control = index, offer, control
        self.job = job = new_record(JOB)
        customers = int(index.rows.customers.max(initial=-1)) + 1
        job["size"], job["required"], job["has_customers"] = size, question.required, customers > 0
        job["depth"], job["enough"] = -1, ENOUGH_CANDIDATES
        rows = min(int(items.counts[goal.anchors].max()), len(index.rows.strata))
        strata, codes = int(np.diff(items.starts).max()), len(items.counts)
        slots = int(np.diff(goal.first_codes).max()) + SLACK
        found = ENOUGH_CANDIDATES + slots
        self.search = Search(
            job=job,
            items=items,
            goal=goal,
            projection=Projection(
                self._ints(rows), self._ints(slots), self._longs(0), self._doubles(0), self._doubles(0)
            ),
            rows=Rows(self._ints(rows), self._ints(strata), self._longs(rows // 64 + 1), self._ints(rows)),
            path=Path(np.zeros(size, FRAME), self._ints(size * slots), np.zeros(customers + 1, np.int64)),
            head=Entries(self._ints(strata), self._longs(strata)),
            whole=Entries(self._ints(strata), self._longs(strata)),
            part=Entries(self._ints(strata), self._longs(strata)),
            found=Candidates(self._ints(found * size), self._longs(found), self._ints(found), self._doubles(found)),
        )
        self.scratch = Scratch(
            tallies=np.zeros(codes, np.int64),
            partners=self._ints(slots),
            bits_of=self._longs(codes),
            stratum_of=np.zeros(len(index.rows.stratum_ends), np.int32),
        )
        self.least_expected = None
        if question.has_target:
            sums = np.zeros(rows + 1), np.zeros(rows + 1)
            self.least_expected = LeastExpected(*sums, self._longs(strata + SLACK), self._longs(strata + SLACK))

    def _step(self) -> int:
        if self.least_expected is None:
            return search_associations(self.search, self.index, self.scratch)
        return search_contrasts(self.search, self.index, self.scratch, self.least_expected)

    def run(self, task: range) -> Iterator[None]:
        job, status = self.job, None
        job["next_anchor"], job["end_anchor"] = task.start, task.stop
        while status != FINISHED:
            yield None
            job["fuel"] = FUEL
            status = self._step()
            if status == NEEDS_WORDS:
                self._grow()
            if found := int(job["found"]):
                codes = self.search.found.codes
                others: tuple[Array, ...] = self.search.found[1:]
                matrix, job["found"] = codes[: found * job["size"]].reshape(found, -1).copy(), 0
                self.offer(Candidates(matrix, *(field[:found].copy() for field in others)))

        with _FACTS_LOCK:
            self.control.facts["candidates"] += int(job["nodes"])
        job["nodes"] = 0

    def _grow(self) -> None:
        job, old = self.job, self.search.projection
        job["words_room"] = words = max(int(job["words_room"]) * 3 // 2, len(old.covers), 1 << 16)
        job["rates_room"] = rates = max(int(job["rates_room"]) * 3 // 2, len(old.rates), 1 << 16)
        projection = old._replace(
            covers=self._longs(words), rates=self._doubles(rates), information=self._doubles(rates)
        )
        self.search = self.search._replace(projection=projection)

    def _ints(self, length: int) -> Array:
        return self.control.allocate(length, np.int32)

    def _longs(self, length: int) -> Array:
        return self.control.allocate(length, np.int64)

    def _doubles(self, length: int) -> Array:
        return self.control.allocate(length, np.float64)
