"""Association rules: mine the itemsets, link them to their subsets, and split each into two sides."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa

from sqlmine.kernels.data.family import Family
from sqlmine.kernels.rules.splitting import MAY_FOLLOW, MAY_PRECEDE, STACK_LENGTH, Filters, find_rules
from sqlmine.mining.data.census import Census
from sqlmine.mining.data.family import chunks, closed_downward, members
from sqlmine.mining.data.itemsets import empty_itemsets, list_ranks, places_in_groups, sizes_of
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.miner import mine
from sqlmine.mining.itemsets.top import has_enough
from sqlmine.mining.matching.containment import count_in_own_group
from sqlmine.mining.runtime.arrays import Array, allocate, flags, table_of, take, to_numpy
from sqlmine.mining.runtime.control import Allowance, check_rows, check_size
from sqlmine.mining.search.request import NEVER, Request
from sqlmine.options import Options

_HAIR = 1e-12  # far above the rounding error of a ratio of doubles


def _at_least(numerators: Array, denominators: Array, threshold: Fraction) -> Array:
    """Compare ratios exactly. Doubles settle all but the few distinct ratios within a hair of the threshold."""
    gaps = numerators / denominators - _as_float(threshold)
    passes, close = gaps > 0, np.flatnonzero(np.abs(gaps) <= _HAIR * _as_float(threshold))
    divisors = np.gcd(numerators[close], denominators[close])
    ratios, which = np.unique(
        [numerators[close] // divisors, denominators[close] // divisors], axis=1, return_inverse=True
    )
    passes[close] = np.array([Fraction(*ratio) >= threshold for ratio in ratios.T.tolist()], bool)[which]
    return passes


def _as_float(threshold: Fraction) -> float:
    return float(min(threshold, Fraction(2**62)))


def _sides(options: Options, n_items: int) -> Array:
    allowed = [
        np.ones(n_items, np.int32) if side is None else flags(side, n_items)
        for side in (options.antecedent_in, options.consequent_in)
    ]
    return allowed[0] * MAY_PRECEDE + allowed[1] * MAY_FOLLOW


def _split(family: Family, wholes: Array, filters: Filters, options: Options, allowance: Allowance) -> pa.Table:
    """Return the rules of these itemsets, with the number of each rule's itemset as `whole`."""
    found, stack, room = [np.empty((0, 3), np.int32)], np.empty(6 * STACK_LENGTH, np.int32), 1 << 18
    while len(wholes):
        out = allocate(3 * room, np.int32)
        done, rules = find_rules(family, filters, wholes, stack, out)
        found.append(out[: 3 * rules].reshape(-1, 3))
        wholes, room = wholes[done:], room * (1 if done else 4)
        check_size(24 * sum(map(len, found)), allowance.size)
    wholes, *sides = np.concatenate(found).T.copy()
    (antecedents, antecedent_counts), (consequents, consequent_counts) = (members(family, side) for side in sides)
    groups, counts = family.groups.take(wholes), family.counts.take(wholes)
    rules = table_of(
        group=groups,
        antecedent=antecedents,
        consequent=consequents,
        count=counts,
        antecedent_count=antecedent_counts,
        consequent_count=consequent_counts,
        whole=wholes,
    )
    passes, wide_counts = np.ones(len(rules), bool), counts.astype(np.int64)
    if options.min_confidence:
        passes &= _at_least(wide_counts, antecedent_counts, options.min_confidence)
    if options.min_lift:
        expected = antecedent_counts.astype(np.int64) * consequent_counts
        passes &= _at_least(wide_counts * filters.baskets[groups], expected, options.min_lift)
    rules = rules if passes.all() else take(rules, passes)
    allowance.spend(len(rules), rules.nbytes + 24 * len(rules))  # DuckDB adds the measures
    return rules


def _rules_of(
    partitions: Partitions,
    census: Census,
    itemsets: pa.Table,
    options: Options,
    max_rows: int | None,
) -> pa.Table:
    control, sizes = partitions.control, sizes_of(itemsets["itemset"])
    control.progress = "making rules", None
    with_empty = pa.concat_tables([itemsets, empty_itemsets(census.baskets)])
    family = closed_downward(with_empty, lambda missing: count_in_own_group(partitions, missing), control)
    wholes = np.flatnonzero(sizes >= max(options.min_size, 2)).astype(np.int32)
    filters = Filters(
        min_confidence=_as_float(options.min_confidence) * (1 - _HAIR),
        min_lift=_as_float(options.min_lift) * (1 - _HAIR),
        max_consequent_size=options.max_consequent_size,
        prune_redundant=options.prune_redundant,
        sides=_sides(options, partitions.n_items),
        baskets=census.baskets.astype(np.int32),
    )
    allowance = Allowance(max_rows, control.result_bytes)
    is_costly = options.prune_redundant or options.max_consequent_size > 1
    step = max((1 << 22) >> int(sizes.max(initial=0)), 1) if is_costly else 1 << 15
    pieces = [wholes[first:end] for first, end in chunks(len(wholes), min(step, 1 << 15))] or [wholes]
    return pa.concat_tables(control.map(lambda piece: _split(family, piece, filters, options, allowance), pieces))


def association_rules(partitions: Partitions, census: Census, request: Request, options: Options) -> pa.Table:
    """Return the columns `group, antecedent, consequent, count, antecedent_count, consequent_count`."""
    unusable = np.flatnonzero(_sides(options, partitions.n_items) == 0).tolist()
    anchors = options.consequent_in if options.consequent_in is not None else options.antecedent_in
    wanted = replace(request, excluding=(*request.excluding, *unusable), anchors=anchors, max_rows=None, labels=None)
    if not options.top:
        # Shorter itemsets make no rules, but finding them now is cheaper than counting them later.
        itemsets = mine(partitions, census, wanted if wanted.min_size > 3 else replace(wanted, min_size=1))
        return _rules_of(partitions, census, itemsets, options, request.max_rows).drop_columns("whole")

    # Rules rank as their itemsets do, so the best rules come from the best itemsets: take more until there are enough.
    tables: list[pa.Table] = []
    wanted = replace(wanted, min_size=max(wanted.min_size, 2), top=options.top)
    while np.any(wanted.min_counts < NEVER) or not tables:
        itemsets = mine(partitions, census, wanted)
        rules = _rules_of(partitions, census, itemsets, options, None)
        is_exhausted = ~has_enough(itemsets, partitions.n_groups, wanted.top or 0)
        is_done = is_exhausted | has_enough(rules, partitions.n_groups, options.top)
        tables.append(take(rules, is_done[to_numpy(rules["group"])]))
        wanted = replace(
            wanted, min_counts=np.where(is_done, NEVER, wanted.min_counts), top=4 * (wanted.top or 0) + 100
        )
    rules = pa.concat_tables(tables)
    groups = to_numpy(rules["group"])
    order = np.lexsort((list_ranks(rules["antecedent"]), to_numpy(rules["whole"]), groups))
    rules = take(rules.drop_columns("whole"), order[places_in_groups(groups[order]) < options.top])
    check_rows(len(rules), request.max_rows)
    return rules
