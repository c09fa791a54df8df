"""Association rules: mine the itemsets that can give one, and split them, all together or a batch at a time."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.rules.splitting import MAY_FOLLOW
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import best_first, list_ranks, no_itemsets, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.frequent import FREQUENT
from sqlmine.mining.itemsets.kind import gathering_candidates
from sqlmine.mining.itemsets.miner import Miner
from sqlmine.mining.itemsets.sifting import Counter, sifted
from sqlmine.mining.itemsets.top import has_enough, lowering_thresholds
from sqlmine.mining.rules.splitting import RuleSettings, Splitter
from sqlmine.mining.rules.thresholds import just_below
from sqlmine.mining.runtime.arrays import Array, take, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance, Best, Producer, Sink, check_rows, collect
from sqlmine.mining.runtime.signals import TooManyResults
from sqlmine.mining.search.request import NEVER, Request

_LEAST_RULE_BYTES = 36  # and 4 for each item
_MOST_RANKED_ITEMSETS = 1 << 16  # past this, ranking the itemsets costs more than sifting all above a threshold


def _best_rules(rules: pa.Table, top: int) -> pa.Table:
    """Rules rank as their itemsets do, and then by antecedent."""
    return best_first(take(rules, np.argsort(list_ranks(rules["antecedent"]), kind="stable")), top)


class RuleMiner:
    """Gives the columns `group, antecedent, consequent, count, antecedent_count, consequent_count`."""

    def __init__(self, partitions: Partitions, census: Census, request: Request, options: RuleSettings) -> None:
        self._census, self._options, self._control = census, options, partitions.control
        self._sides, self._max_results = options.sides(partitions.n_items), request.max_results
        unusable = np.flatnonzero(self._sides == 0).tolist()
        self._request = replace(
            request,
            min_size=max(request.min_size, 2),
            excluding=(*request.excluding, *unusable),
            anchors=self._anchors(request),
            max_results=None,
            labels=None,
        )
        self._miner = Miner(FREQUENT, partitions, census, self._request)
        self._count = Counter(partitions, census, request.min_counts)

    @cached_property
    def _ceilings(self) -> Array:
        """By group: a lift of L needs each side in at most N / L baskets."""
        return (self._census.baskets / max(just_below(self._options.min_lift), 1)).astype(np.int64)

    def _anchors(self, request: Request) -> tuple[int, ...] | None:
        """Items of which every rule has one."""
        options, census = self._options, self._census
        if options.max_consequent_size == 1:
            is_frequent = census.is_frequent(request.min_counts)
            may_follow = (self._sides[census.items] & MAY_FOLLOW > 0) & (census.counts <= self._ceilings[census.groups])
            if not may_follow[is_frequent].all():
                return tuple(np.unique(census.items[is_frequent & may_follow]).tolist())
        return options.consequent_in if options.consequent_in is not None else options.antecedent_in

    def _split(self, itemsets: pa.Table, control: Control, with_itemset: bool, sink: Sink) -> None:
        arguments = self._request.min_size, self._options, self._sides, self._census.baskets
        splitter = Splitter(itemsets, *arguments, partial(self._count, control=control), control)
        for number, rules in enumerate(splitter.rules(with_itemset)):
            sink((number,), rules)

    def _no_rules(self, with_itemset: bool) -> pa.Table:
        none = no_itemsets()
        columns = dict.fromkeys(["antecedent", "consequent"], none["itemset"])
        columns |= dict.fromkeys(["count", "antecedent_count", "consequent_count"], none["count"])
        return pa.table({"group": none["group"]} | columns | ({"itemset": none["itemset"]} if with_itemset else {}))

    def _sifting(self, with_itemset: bool, produce: Producer) -> Producer:
        return sifted(
            produce, lambda batch, control, sink: self._split(batch, control, with_itemset, sink), self._control
        )

    def rules(self) -> pa.Table:
        table = self._best(self._request.top) if self._request.top else self._all()
        check_rows(len(table), self._max_results)
        return table

    def _all(self) -> pa.Table:
        request, control, miner = self._request, self._control, self._miner
        try:
            # Shorter itemsets make no rules, but finding them now is cheaper than counting them later.
            with_subsets = request if request.min_size > 3 else replace(request, min_size=1)
            itemsets = miner.gathered(with_subsets, gathering_candidates(FREQUENT, control))
        except TooManyResults:
            itemsets = None
        if itemsets is not None:
            control.progress = "making rules", None
            split = partial(self._split, best_first(itemsets) if miner.sorts else itemsets, control, False)
            return collect(split, control, self._no_rules(False), self._max_results)
        self._refuse_if_surely_too_many()
        sorts, no_rules = miner.sorts, self._no_rules(miner.sorts)
        rules = miner.gathered(
            replace(request, is_streamed=True),
            lambda produce: collect(self._sifting(sorts, produce), control, no_rules, self._max_results),
        )
        return best_first(rules).drop_columns("itemset") if sorts else rules

    def _refuse_if_surely_too_many(self) -> None:
        """With nothing to pass, each item of each itemset makes a rule, and counting itemsets is far quicker."""
        if replace(self._options, max_consequent_size=1) != RuleSettings(min_confidence=Fraction(0)):
            return
        allowance = Allowance(self._max_results, self._control.result_bytes)

        def count(produce: Producer) -> pa.Table:
            def spend(sizes: Array) -> None:
                allowance.spend(int(sizes.sum()), int(sizes @ (_LEAST_RULE_BYTES + 4 * sizes)))

            produce(lambda place, batch: spend(sizes_of(batch["itemset"])))
            return no_itemsets()

        self._miner.gathered(self._request, count)

    def _best(self, top: int) -> pa.Table:
        """The best rules come from the best itemsets: take more of those until they suffice, or are too many."""
        request, control, n_groups = self._request, self._control, len(self._census.baskets)
        tables, ceilings, ranked = list[pa.Table](), self._census.commonest(), top

        def keep_best(produce: Producer) -> pa.Table:
            best = Best(partial(_best_rules, top=top), control)
            produce(best.put)
            return best.rows(self._no_rules(True))

        while not tables or (np.any(request.min_counts < NEVER) and ranked <= _MOST_RANKED_ITEMSETS + 8 * top):
            itemsets = self._miner.rows(FREQUENT.narrowed(self._census, request))
            rules = keep_best(partial(self._split, itemsets, control, True))
            is_done = ~has_enough(itemsets, n_groups, ranked) | has_enough(rules, n_groups, top)
            tables.append(take(rules, is_done[to_numpy(rules["group"])]))
            np.minimum.at(ceilings, to_numpy(itemsets["group"]), to_numpy(itemsets["count"]))
            ranked = 8 * ranked + 100
            request = replace(request, min_counts=np.where(is_done, NEVER, request.min_counts), top=ranked)

        def attempt(min_counts: Array, may_give_up: bool) -> pa.Table:
            step = replace(request, min_counts=min_counts, top=None, is_streamed=True)
            with control.in_stage("lowering the threshold for top"):
                return self._miner.gathered(step, lambda produce: keep_best(self._sifting(True, produce)))

        if np.any(request.min_counts < NEVER):
            ceilings = np.where(request.min_counts < NEVER, np.minimum(ceilings, self._ceilings), NEVER)
            tables.append(lowering_thresholds(attempt, ceilings, request.min_counts, top, 0.9))
        return _best_rules(pa.concat_tables(tables), top).drop_columns("itemset")
