"""From a job's options to a question, and from findings to the fields of the result."""

import numpy as np
import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.mining.data.census import take_census
from sqlmine.mining.findings.miner import find
from sqlmine.mining.findings.question import Question
from sqlmine.mining.findings.strata import KnownTargets
from sqlmine.mining.job import Job, Result
from sqlmine.mining.runtime.arrays import Array, from_lists, is_valid, owners, to_lists, to_numpy

_USUAL_MAX_SIZE = 3


def encode_targets(values: pa.Array) -> Array:
    """Read true and false, or the numbers 1 and 0, as 1 and 0, and NULL as -1."""
    for value in values.drop_null().unique().slice(0, 3).to_pylist():
        if value not in (0, 1):
            raise InputError(
                f"target must be true or false, but it has the value {value}: "
                "write a comparison, such as target := column > 10."
            )
    targets = np.full(len(values), -1, np.int8)
    if values.null_count < len(values):
        targets[is_valid(values)] = to_numpy(values.drop_null().cast(pa.int8()))
    return targets


def _findings(job: Job, has_target: bool) -> pa.Table:
    census, options = take_census(job.partitions, KnownTargets()), job.options
    job.control.facts.update(baskets=int(census.selected.sum()), items=len(np.unique(census.items)))
    question = job.settings(
        Question,
        has_target=has_target,
        min_counts=job.min_counts(census.selected),
        max_size=options.get("max_size", max(options.get("min_size", 1), _USUAL_MAX_SIZE)),
        min_surprise=float(min(options["min_surprise"], 2**60)) if "min_surprise" in options else None,
        families=job.by_item("different") if "different" in job.types else None,
    )
    return find(job.partitions, census, question)


def associations(job: Job) -> Result:
    rows = _findings(job, has_target=False)
    (offsets, items), consequents = from_lists(rows["itemset"]), to_numpy(rows["consequent"])
    numbers = np.arange(len(offsets))
    antecedents = to_lists(offsets - numbers, items[items != consequents[owners(offsets)]])
    rows = rows.drop_columns("consequent").append_column("consequent", to_lists(numbers, consequents))
    return Result(rows.append_column("antecedent", antecedents))


def contrasts(job: Job) -> Result:
    return Result(_findings(job, has_target=True))
