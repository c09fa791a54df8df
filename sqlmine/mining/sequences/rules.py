"""Sequential rules: each frequent sequence of two steps or more, split before its last step."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.mining.data.family import Family
from sqlmine.mining.job import Job
from sqlmine.mining.rules.thresholds import meet_thresholds
from sqlmine.mining.runtime.arrays import lists_of, starts_of, table_of, take, to_arrow, to_numpy
from sqlmine.mining.sequences.miner import SequenceMiner, request_of
from sqlmine.mining.sequences.request import SequenceRequest
from sqlmine.mining.sequences.rows import from_sequences, last_steps


@dataclass(frozen=True)
class _RuleSettings:
    min_confidence: Fraction = Fraction(0)
    min_lift: Fraction = Fraction(0)
    max_consequent_size: int = 1
    antecedent_in: tuple[int, ...] | None = None
    consequent_in: tuple[int, ...] | None = None


def _sift(consequents: Family, settings: _RuleSettings, job: Job, rows: pa.Table) -> pa.Table:
    """Add `consequent_count`, and keep the sequences whose rule is confident enough and has the lift."""
    groups, counts, antecedent_counts = (to_numpy(rows[name]) for name in ("group", "count", "antecedent_count"))
    consequent_counts = consequents.counts[consequents.numbers_of(last_steps(rows["sequence"]), groups)]
    customers, thresholds = job.census.baskets[groups], (settings.min_confidence, settings.min_lift)
    passes = meet_thresholds(counts, antecedent_counts, consequent_counts, customers, *thresholds)
    rows = rows.append_column("consequent_count", to_arrow(consequent_counts))
    return rows if passes.all() else take(rows, passes)


def _with_judge(miner: SequenceMiner, settings: _RuleSettings, job: Job, request: SequenceRequest) -> SequenceRequest:
    """Count the consequents first, as sequences of one step, so that rules can be judged as they are found."""
    max_size = min(settings.max_consequent_size, max(request.max_size - 1, 1))
    steps = miner.rows(
        SequenceRequest(
            request.min_counts, max_size=max_size, excluding=request.excluding, before_last=(), in_last=request.in_last
        )
    )
    itemsets = table_of(group=steps["group"], itemset=last_steps(steps["sequence"]), count=steps["count"])
    return replace(request, judge=partial(_sift, Family(itemsets, job.control), settings, job))


def _split(rows: pa.RecordBatch) -> pa.Table:
    offsets, steps = from_sequences(rows["sequence"])
    is_last = np.zeros(len(steps), bool)
    is_last[offsets[1:] - 1] = True
    antecedents = lists_of(starts_of(np.diff(offsets) - 1), take(steps, ~is_last))
    others = {name: rows[name] for name in rows.column_names if name not in ("sequence", "size")}
    return table_of(antecedent=antecedents, consequent=take(steps, is_last), **others)


def sequential_rules(job: Job) -> pa.Table:
    """Return the columns `group, antecedent, consequent, count, antecedent_count, consequent_count`."""
    settings, miner = job.settings(_RuleSettings), SequenceMiner(job)
    request = request_of(
        job,
        is_for_rules=True,
        max_last_size=settings.max_consequent_size,
        before_last=settings.antecedent_in,
        in_last=settings.consequent_in,
    )
    request, with_judge = (
        replace(request, min_size=max(request.min_size, 2)),
        partial(_with_judge, miner, settings, job),
    )
    rows = miner.best_rows(request, with_judge) if request.top else miner.rows(with_judge(request))
    batches = rows.to_batches() or [pa.RecordBatch.from_pylist([], rows.schema)]
    return pa.concat_tables(job.control.map(_split, batches))
