"""Score the search's candidates, keep each group's best, and tell the search what it still has to beat."""

import threading
from math import comb, lgamma, log

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError
from sqlmine.kernels.findings.layout import Candidates
from sqlmine.kernels.findings.scores import LEAST_POSITIVE
from sqlmine.limits import MAX_FINDING_SIZE
from sqlmine.mining.data.itemsets import list_ranks, places_in_groups, same_size_lists, sizes_of
from sqlmine.mining.findings.profiles import Profiler
from sqlmine.mining.findings.question import Question
from sqlmine.mining.findings.scoring import Scored, association_rounds, contrast_rounds
from sqlmine.mining.findings.vocabulary import Vocabulary
from sqlmine.mining.runtime.arrays import ITEMSET, table_of, take, to_numpy, unpair
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance

_FALSE_FINDINGS = 0.05  # the chance of any, where nothing goes together
_SLACK = 1e-6  # the search's bounds are rounded differently from exact scores, by far less than this
FIRST_LOT, LARGEST_LOT = 512, 1 << 17  # of candidates that are scored together
_MOST_SUBSETS = 2 * comb(MAX_FINDING_SIZE, MAX_FINDING_SIZE // 2)
_RANKING_COPIES = 4  # the peak while rows are ranked, in multiples of those that are kept
_ENTRY_BYTES, _ROUND_BYTES = 16, 1 << 26


_FINDING = pa.schema(
    {
        "group": pa.int32(),
        "itemset": ITEMSET,
        "consequent": pa.int32(),
        "expected": pa.float64(),
        "surprise": pa.float64(),
    }
    | dict.fromkeys(["count", "target_count", "customers", "antecedent_count", "consequent_count"], pa.int32())
    | dict.fromkeys(["baskets", "targets"], pa.int32())
)


def no_findings() -> pa.Table:
    return pa.Table.from_batches([], _FINDING)


def bar(items: int, size: int) -> float:
    """The surprise that a finding of this size needs, among so many distinct items."""
    if size > items:
        return np.inf
    return lgamma(items + 1) - lgamma(size + 1) - lgamma(items - size + 1) + size * log(2) - log(_FALSE_FINDINGS)


def strongest_first(table: pa.Table, top: int) -> pa.Table:
    """Order each group's rows by falling surprise, then shorter first, then smaller first; keep the first `top`."""
    groups, itemsets = to_numpy(table["group"]), table["itemset"]
    order = np.lexsort((list_ranks(itemsets), sizes_of(itemsets), -to_numpy(table["surprise"]), groups))
    return take(table, order[places_in_groups(groups[order]) < top])


class Judge:
    """Takes candidates size by size, smallest first, from any thread."""

    def __init__(
        self, question: Question, vocabulary: Vocabulary, profiler: Profiler, control: Control, is_out_of_core: bool
    ) -> None:
        """Out of core each lot takes passes over the data, so the lots are large."""
        self.question, self.vocabulary, self.profiler, self.control = question, vocabulary, profiler, control
        wanted = question.top * int(np.count_nonzero(np.diff(vocabulary.starts)))
        self._lot = LARGEST_LOT if is_out_of_core else min(max(wanted // 2, FIRST_LOT), LARGEST_LOT)
        self.floors = np.zeros(len(question.min_counts))  # by group: what the search reads
        self._bars = np.zeros(len(self.floors))  # by group: for the present size
        self._lasting_bars = self._bars  # the lowest for this size and the larger ones
        self._weakest = np.full(len(self.floors), -np.inf)  # the last surprise of a full top
        self._waiting: list[Candidates] = []
        self._tables = [no_findings()]  # the best so far, then later findings
        self._lock = threading.Lock()

    def begin(self, size: int) -> None:
        """Set the bars. Ties go to shorter findings, so where the top ends in zeros, no more zeros are wanted."""
        self._weakest = np.where(self._weakest == 0, LEAST_POSITIVE, self._weakest)
        if self.question.min_surprise is None:
            counts, numbers = np.unique(self.vocabulary.distinct_items, return_inverse=True)
            self._bars = np.array([bar(items, size) for items in counts.tolist()])[numbers]
            last_bars = np.array([bar(items, min(items, self.question.max_size)) for items in counts.tolist()])
            self._lasting_bars = np.minimum(self._bars, last_bars[numbers])  # bars rise with size, and then fall
        else:
            self._bars = self._lasting_bars = np.full(len(self.floors), self.question.min_surprise)
        self._set_floors()

    def offer(self, candidates: Candidates) -> None:
        with self._lock:
            self._waiting.append(candidates)
            if sum(len(part.bounds) for part in self._waiting) < self._lot:
                return
            waiting, self._waiting = self._waiting, []
        self._judge(waiting)

    def finish(self) -> None:
        """Score the candidates that still wait, once the search of this size has ended."""
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._judge(waiting)
        self._rank()

    def best(self) -> pa.Table:
        return self._tables[0]

    def _judge(self, waiting: list[Candidates]) -> None:
        """Score the most promising first, so that the floors can rise against the rest."""
        rest = Candidates(*map(np.concatenate, zip(*waiting, strict=True)))
        order, lot = np.argsort(-rest.bounds), min(max(4 * FIRST_LOT, self.question.top), LARGEST_LOT)
        groups = self.vocabulary.groups[rest.codes[:, 0]]
        while len(order := order[rest.bounds[order] >= self.floors[groups[order]]]):
            self._keep(self._scored(self._unscored(Candidates(*(field[order[:lot]] for field in rest)))))
            order, lot = order[lot:], LARGEST_LOT

    def _unscored(self, candidates: Candidates) -> Scored:
        codes, (target_counts, counts) = candidates.codes, unpair(candidates.tallies)
        codes = np.take_along_axis(codes, np.argsort(self.vocabulary.items[codes], axis=1), axis=1)
        groups, zeros = self.vocabulary.groups[codes[:, 0]], np.zeros(len(codes), np.int64)
        return Scored(
            codes=codes,
            counts=counts.astype(np.int64),
            target_counts=target_counts.astype(np.int64),
            customers=candidates.customers,
            needed=np.maximum(self._bars[groups], self._weakest[groups]),
            scores=np.full(len(codes), np.inf),
            expected=np.zeros(len(codes)),
            consequents=zeros,
            antecedent_counts=zeros,
        )

    def _scored(self, found: Scored) -> Scored:
        rounds = contrast_rounds if self.question.has_target else association_rounds
        room = min(_ROUND_BYTES, self.control.input_bytes // (2 * self.control.threads))
        for try_more, subsets in rounds(self.profiler, found.size):
            if subsets > _MOST_SUBSETS:
                raise LimitError(
                    f"An itemset of {found.size} items has too many subsets to score: "
                    f"ask for at most {MAX_FINDING_SIZE} items, with max_size."
                )
            at_once, parts = max(room // (subsets * self.profiler.longest(found.codes) * _ENTRY_BYTES), 1), []
            for start in range(0, len(found), at_once):
                self.control.check()
                parts.append(try_more(found[start : start + at_once]))
            if not len(found := Scored.joined(parts)):
                break
        return found

    def _as_table(self, found: Scored) -> pa.Table:
        consequents = found.codes[np.arange(len(found)), found.consequents]
        groups = self.vocabulary.groups[consequents]
        targets, baskets = unpair(self.profiler.groups.tallies[groups])
        table = table_of(
            group=groups,
            itemset=same_size_lists(self.vocabulary.items[found.codes]),
            consequent=self.vocabulary.items[consequents],
            expected=found.expected,
            surprise=found.surprise,
            count=found.counts,
            target_count=found.target_counts,
            customers=found.customers,
            antecedent_count=found.antecedent_counts,
            consequent_count=self.vocabulary.counts[consequents],
            baskets=baskets,
            targets=targets,
        )
        return table.cast(_FINDING)

    def _keep(self, found: Scored) -> None:
        if len(found):
            with self._lock:
                self._tables.append(self._as_table(found))
                if 2 * sum(map(len, self._tables[1:])) >= len(self._tables[0]):
                    self._rank()

    def _rank(self) -> None:
        if len(self._tables) == 1:
            return
        best = strongest_first(pa.concat_tables(self._tables), self.question.top)
        Allowance(self.question.max_results, self.control.result_bytes).spend(len(best), _RANKING_COPIES * best.nbytes)
        self._tables, groups, weakest = [best], to_numpy(best["group"]), self._weakest.copy()
        is_last = places_in_groups(groups) == self.question.top - 1
        np.maximum.at(weakest, groups[is_last], to_numpy(best["surprise"])[is_last])
        self._weakest = weakest
        self._set_floors()

    def _set_floors(self) -> None:
        """The floors never fall, also from size to size, so an anchor that was once hopeless stays so."""
        needed = np.maximum(self._lasting_bars, self._weakest)
        self.floors[:] = np.where(needed > 0, np.maximum(needed * (1 - _SLACK) - _SLACK, LEAST_POSITIVE), -1)
