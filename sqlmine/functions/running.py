"""Run a function's job, and turn a result that is too large into advice."""

from sqlmine.errors import LimitError
from sqlmine.functions.declaration import TableFunction
from sqlmine.mining.job import Job, Result
from sqlmine.mining.runtime.control import return_free_memory
from sqlmine.mining.runtime.signals import OutOfMemory, PastMaxResults, TooManyResults
from sqlmine.mining.thresholds import trial_of


def run_job(function: TableFunction, job: Job) -> Result:
    try:
        result = function.job(job)
        if job.control.facts["out of core"]:
            return_free_memory()  # DuckDB is about to store the result
        return result
    except (TooManyResults, OutOfMemory) as error:
        problem = _too_large(job, error)  # advise outside the handler: the traceback holds the memory that ran out
    return_free_memory()
    advice, threshold = function.advice, ""
    if advice.threshold:
        with job.control.in_stage("looking for a threshold that fits"):
            threshold = advice.threshold(job, trial_of(job, function.job))
    unset = [option for option in advice.options if option.split()[0] not in job.options]
    ways_out = ", or ".join(filter(None, [*unset, advice.otherwise])) or "a higher memory_limit"
    raise LimitError(f"{function.name} {problem}. {f'{threshold} Or use' if threshold else 'Use'} {ways_out}.")


def _too_large(job: Job, error: Exception) -> str:
    if isinstance(error, OutOfMemory):
        return "needs more working memory than memory_limit allows"
    if isinstance(error, PastMaxResults) and "max_results" in job.options:
        return f"finds more rows than max_results, {job.options['max_results']:,}"
    return f"finds more rows than fit in memory_limit, {job.control.memory_limit / 2**30:.2g} GiB"
