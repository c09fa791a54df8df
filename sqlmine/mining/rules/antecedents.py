"""The itemsets that give a rule for one consequent, on data so dense that nearly all the others must go unseen."""

from dataclasses import replace

import numpy as np

from sqlmine.kernels.rules.antecedents import Misses, search_antecedents
from sqlmine.kernels.support.machine import WORD_LANES
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Selection, take_census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.runtime.arrays import Array, allocate, owners
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Sink
from sqlmine.mining.runtime.searching import run_search
from sqlmine.mining.search.request import Request
from sqlmine.mining.search.scheduling import Task, plan_tasks
from sqlmine.mining.search.searcher import Searcher
from sqlmine.mining.search.sis import Sis, build_sis, make_vocabulary


class _Searcher(Searcher):
    def __init__(self, misses: Misses, sis: Sis, request: Request, control: Control) -> None:
        super().__init__(search_antecedents, sis, request, control, tracks_excluded=False)
        path = allocate((sis.longest + 4) * misses.width, np.int64)
        path[: misses.width] = misses.path
        self.misses = misses._replace(path=path)

    def step(self) -> int:
        return self.kernel(self.work, self.misses)


def _misses(baskets: Baskets, weights: Array, items: Array, least_confidence: float) -> Misses:
    """Lay out the baskets that have weight, a word for each power of two at a time. `path` is their whole cover."""
    holds = np.zeros((baskets.n_items + 1, len(baskets)), bool)
    holds[baskets.items, owners(baskets.offsets)] = holds[-1] = True
    holds = holds[[*items, -1]]
    words, shifts = [np.zeros((len(holds), 0), np.uint8)], list[int]()
    for shift in range(int(weights.max(initial=0)).bit_length()):
        bits = np.packbits(holds[:, weights >> shift & 1 == 1], axis=1)
        words.append(np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]))
        shifts += [shift] * (words[-1].shape[1] // 8)
    padding = WORD_LANES - len(shifts) % WORD_LANES
    covers = np.ascontiguousarray(np.pad(np.hstack(words), [(0, 0), (0, 8 * padding)])).view(np.int64)
    width, most_per_hit = len(shifts) + padding, 1 / max(least_confidence, 1e-30) - 1
    return Misses(covers.ravel(), np.array(shifts + [0] * padding, np.int64), covers[-1], width, most_per_hit)


def confident_itemsets(
    baskets: Baskets, consequent: int, least_confidence: float, request: Request, control: Control, sink: Sink
) -> None:
    """`baskets` are those of one group. The itemsets include the consequent."""
    others = tuple(item for item in request.containing if item != consequent)
    request = replace(request, containing=(*others, consequent), anchors=None)
    partitions = Partitions.holding(baskets, control)
    census = take_census(partitions, Selection(request.containing))
    vocabulary = make_vocabulary(census, request, baskets.n_items, tracks_excluded=False, sets_perfect_aside=False)
    sis = build_sis(partitions, census, vocabulary, room=2**62)
    vocabulary.groups["is_dense"] = 1
    weights = baskets.having(others).weights - baskets.having(request.containing).weights
    misses = _misses(baskets, weights, vocabulary.items, least_confidence)
    tasks = plan_tasks(sis, control.threads, in_turns=False, shares_children=True)
    run_search(control, tasks, lambda: _Searcher(misses, sis, request, control), sink, Task.joined)
