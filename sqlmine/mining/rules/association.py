"""Association rules: mine the itemsets that can give one, and split them, all together or a batch at a time."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from sqlmine.kernels.rules.splitting import MAY_FOLLOW, MAY_PRECEDE
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.itemsets import best_first, list_ranks, no_itemsets, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.frequent import FREQUENT
from sqlmine.mining.itemsets.kind import Gather, gathering_candidates
from sqlmine.mining.itemsets.miner import Miner
from sqlmine.mining.itemsets.sifting import Counter, Sift, put_after, sifted
from sqlmine.mining.itemsets.top import has_enough, lowering_thresholds
from sqlmine.mining.rules.antecedents import confident_itemsets
from sqlmine.mining.rules.splitting import RuleSettings, Splitter
from sqlmine.mining.rules.thresholds import just_below
from sqlmine.mining.runtime.arrays import Array, flags, from_lists, owners, take, to_numpy
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.runtime.results import Allowance, Producer, Sink, check_rows, collect, collect_best
from sqlmine.mining.runtime.signals import TooManyResults
from sqlmine.mining.search.request import NEVER, Request
from sqlmine.mining.search.sis import join_on

_LEAST_RULE_BYTES = 36  # and 4 for each item
_FEW_ITEMS = 512
_MOST_RANKED_ITEMSETS = 1 << 13  # past this, ranking the itemsets costs more than sifting all above a threshold


def _best_rules(rules: pa.Table, top: int) -> pa.Table:
    """Rules rank as their itemsets do, and then by antecedent."""
    return best_first(take(rules, np.argsort(list_ranks(rules["antecedent"]), kind="stable")), top)


def _in_split_order(rules: pa.Table) -> pa.Table:
    """Best first, and one itemset's rules as splitting gives them. Out of that order they have one-item consequents."""
    offsets, items = from_lists(rules["consequent"])
    return best_first(take(rules, np.argsort(-items, kind="stable")) if len(items) == len(offsets) - 1 else rules)


class RuleMiner:
    """Gives the columns `group, antecedent, consequent, count, antecedent_count, consequent_count`."""

    def __init__(self, partitions: Partitions, census: Census, request: Request, options: RuleSettings) -> None:
        self._partitions, self._census, self._options, self._control = partitions, census, options, partitions.control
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

    def _may_follow(self, min_counts: Array) -> Array:
        """For each item of each group in the census: whether it can be a whole consequent."""
        census = self._census
        is_allowed = self._sides[census.items] & MAY_FOLLOW > 0
        return is_allowed & census.is_frequent(min_counts) & (census.counts <= self._ceilings[census.groups])

    def _anchors(self, request: Request) -> tuple[int, ...] | None:
        """Items of which every rule has one."""
        options, may_follow = self._options, self._may_follow(request.min_counts)
        if options.max_consequent_size == 1 and np.any(may_follow != self._census.is_frequent(request.min_counts)):
            return tuple(np.unique(self._census.items[may_follow]).tolist())
        return options.consequent_in if options.consequent_in is not None else options.antecedent_in

    def _splitting(self, sides: Array, with_itemset: bool) -> Sift:
        def split(itemsets: pa.Table, control: Control, sink: Sink) -> None:
            arguments = self._request.min_size, self._options, sides, self._census.baskets
            splitter = Splitter(itemsets, *arguments, partial(self._count, control=control), control)
            for number, rules in enumerate(splitter.rules(with_itemset)):
                sink((number,), rules)

        return split

    def _suits_search_by_consequent(self, min_counts: Array) -> bool:
        """It takes a threshold to prune by, and few enough items for bitmaps."""
        options, baskets = self._options, self._partitions.resident
        if baskets is None or baskets.n_groups > 1 or options.max_consequent_size > 1:
            return False
        is_small = baskets.n_items * len(baskets) <= 2 * self._control.candidate_bytes
        has_few_items = np.count_nonzero(self._census.is_frequent(min_counts)) <= _FEW_ITEMS
        return bool(is_small and has_few_items and (options.min_lift or options.min_confidence))

    def _by_consequent(self, request: Request, sink: Sink) -> None:
        census, control, n_items = self._census, self._control, self._partitions.n_items
        assert self._partitions.resident is not None
        baskets = join_on(
            self._partitions.resident, flags(census.items[census.is_frequent(request.min_counts)], n_items)
        )
        counts = np.bincount(baskets.items, baskets.weights[owners(baskets.offsets)], n_items)
        for consequent in np.sort(census.items[self._may_follow(request.min_counts)]).tolist():
            sides = self._sides & MAY_PRECEDE | flags([consequent], n_items) * MAY_FOLLOW
            own = replace(request, excluding=(*request.excluding, *np.flatnonzero(sides == 0).tolist()))
            by_lift = just_below(self._options.min_lift) * counts[consequent] / census.baskets[0]
            least_confidence = max(just_below(self._options.min_confidence), by_lift)
            search = partial(confident_itemsets, baskets, consequent, least_confidence, own, control)
            sifted(search, self._splitting(sides, True), control)(partial(put_after, sink, (consequent,)))

    def _streamed(self, request: Request, with_itemset: bool, gather: Gather) -> pa.Table:
        """Find the rules without holding their itemsets together. With `with_itemset` they may come in any order."""
        request = replace(request, top=None, is_streamed=True)
        if with_itemset and self._suits_search_by_consequent(request.min_counts):
            return gather(partial(self._by_consequent, request))
        split = self._splitting(self._sides, with_itemset)
        return self._miner.gathered(request, lambda produce: gather(sifted(produce, split, self._control)))

    def _no_rules(self, with_itemset: bool) -> pa.Table:
        none = no_itemsets()
        columns = dict.fromkeys(["antecedent", "consequent"], none["itemset"])
        columns |= dict.fromkeys(["count", "antecedent_count", "consequent_count"], none["count"])
        return pa.table({"group": none["group"]} | columns | ({"itemset": none["itemset"]} if with_itemset else {}))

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
            itemsets = best_first(itemsets) if self._sorts else itemsets
            split = partial(self._splitting(self._sides, False), itemsets, control)
            return collect(split, control, self._no_rules(False), self._max_results)
        self._refuse_if_surely_too_many()
        sorts = self._sorts
        gather = partial(collect, control=control, no_rows=self._no_rules(sorts), max_rows=self._max_results)
        rules = self._streamed(request, sorts, gather)
        return _in_split_order(rules).drop_columns("itemset") if sorts else rules

    @property
    def _sorts(self) -> bool:
        """Where a lift rules out consequents, the rules may be searched by consequent, and so are always sorted."""
        return self._miner.sorts or bool(self._options.min_lift and self._request.anchors is not None)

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
            return collect_best(produce, control, self._no_rules(True), partial(_best_rules, top=top))

        while not tables or (np.any(request.min_counts < NEVER) and ranked <= _MOST_RANKED_ITEMSETS + 8 * top):
            itemsets = self._miner.rows(FREQUENT.narrowed(self._census, request))
            rules = keep_best(partial(self._splitting(self._sides, True), itemsets, control))
            is_done = ~has_enough(itemsets, n_groups, ranked) | has_enough(rules, n_groups, top)
            tables.append(take(rules, is_done[to_numpy(rules["group"])]))
            np.minimum.at(ceilings, to_numpy(itemsets["group"]), to_numpy(itemsets["count"]))
            ranked = 8 * ranked + 100
            request = replace(request, min_counts=np.where(is_done, NEVER, request.min_counts), top=ranked)

        def attempt(min_counts: Array, may_give_up: bool) -> pa.Table:
            with control.in_stage("lowering the threshold for top"):
                return self._streamed(replace(request, min_counts=min_counts), True, keep_best)

        if np.any(request.min_counts < NEVER):
            ceilings = np.where(request.min_counts < NEVER, np.minimum(ceilings, self._ceilings), NEVER)
            tables.append(lowering_thresholds(attempt, ceilings, request.min_counts, top, 0.94))
        return _best_rules(pa.concat_tables(tables), top).drop_columns("itemset")
