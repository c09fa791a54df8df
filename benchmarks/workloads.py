"""The 18 standard workloads, beside the peers."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.datasets import Workload, digest_query, read_workloads
from benchmarks.measure import PEER_LIMIT, Outcome
from benchmarks.ours import mining, time_sql
from benchmarks.tables import Ratio, Table, fastest, megabytes, rows_of, seconds, time_of, verdict

EACH_TARGET, MEAN_TARGET = 5, 15
EACH_SEARCH_TARGET, MEAN_SEARCH_TARGET = 2, 5
MEMORY_FACTOR = 3

METHOD = (
    "sqlmine runs from a table to a table, best of three after a warm-up. A peer runs once, from its own input in "
    f"memory to its own result, with the better of its algorithms, for at most {PEER_LIMIT} s."
)
RECORDED = "**For tuning only: no peer ran.** Their times are those in workloads.csv, from another run."
SEARCH_METHOD = (
    "The peers build no results here. LCM is not run: its recorded time is scaled by pyfim's count-only time in this "
    "run over the recorded one."
)
MEMORY_METHOD = (
    f"The budget is the base, which is the process with its input table before the query, plus {MEMORY_FACTOR}x the "
    "encoded input (4 bytes a row and 8 a basket) and the result (as Arrow)."
)


@dataclass(frozen=True)
class Result:
    workload: Workload
    ours: Outcome
    by_peer: dict[str, list[Outcome]]
    count_only: list[Outcome]

    @property
    def peers(self) -> list[Outcome]:
        return [outcome for outcomes in self.by_peer.values() for outcome in outcomes]


def recorded(workload: Workload, *columns: str) -> list[Outcome]:
    texts = {column: workload.recorded_seconds[column] for column in columns if column in workload.recorded_seconds}
    return [Outcome(float(text.lstrip(">")), timed_out=text[0] == ">", label=name) for name, text in texts.items()]


def contest(bench: Bench, workload: Workload) -> Result:
    sales = bench.sales(workload.data)
    ours = time_sql(mining(workload.kind, min_count=workload.min_count), {"sales": sales}, digest_query("result"))
    pyfim = recorded(workload, "pyfim_fpgrowth", "pyfim_eclat")
    is_condensed = workload.kind in ("closed", "maximal")
    if not bench.with_peers:
        by_peer = {"pyfim": pyfim, "rusket": recorded(workload, "rusket"), "C++": recorded(workload, "baseline")}
        return Result(workload, ours, by_peer, recorded(workload, "pyfim_count") if is_condensed else [])

    # The likely winner goes first, so that the other is stopped early.
    order = [outcome.label.removeprefix("pyfim_") for outcome in sorted(pyfim, key=lambda outcome: outcome.seconds)]
    job = (workload.kind, sales, workload.min_count)
    entries = {"pyfim": peers.pyfim(*job, order), "rusket": peers.rusket(*job), "C++": bench.baseline(*job)}
    if bench.likeliest_peer_only:
        winner = fastest([*pyfim, *recorded(workload, "rusket", "baseline")]).label
        chosen = {"rusket": "rusket", "baseline": "C++"}.get(winner, "pyfim")
        entries = {peer: {} for peer in entries} | {chosen: (entries | {"pyfim": peers.pyfim(*job, order[:1])})[chosen]}
        is_condensed = False
    count_only = bench.race(peers.pyfim(*job, order, count_only=True)) if is_condensed else []
    return Result(workload, ours, {peer: bench.race(entries[peer]) for peer in entries}, count_only)


def compare_whole_jobs(bench: Bench, workloads: list[Workload]) -> list[Result]:
    columns = ["Workload", "Rows", "sqlmine", "Of it, search", "pyfim", "rusket", "C++"]
    columns += [f"Speed-up (target {EACH_TARGET}x)", "Answer"]
    table = Table("Against the fastest peer", columns, METHOD if bench.with_peers else RECORDED)
    results, ratios = [], []
    for workload in workloads:
        results.append(result := contest(bench, workload))
        ours = result.ours
        ratios.append(Ratio.of(fastest(result.peers), ours.seconds))
        answer = bench.check(workload.name, ours, result.peers + result.count_only, workload.digest)
        times = [
            time_of(ours),
            seconds(ours.search_seconds),
            *(time_of(fastest(runs)) for runs in result.by_peer.values()),
        ]
        table.add(workload.name, rows_of(ours), *times, ratios[-1].judged(EACH_TARGET), answer)
    mean = Ratio.geometric_mean(ratios).judged(MEAN_TARGET)
    table.add(f"**Geometric mean of {len(ratios)} (target {MEAN_TARGET}x)**", *[""] * 6, mean, "")
    return results


def scaled_lcm(workload: Workload, count_only: Outcome) -> list[Outcome]:
    lcm, recorded_count_only = recorded(workload, "lcm", "pyfim_count")
    return [Outcome(lcm.seconds * count_only.seconds / recorded_count_only.seconds)] if count_only.finished else []


def compare_searches(bench: Bench, results: list[Result]) -> None:
    columns = ["Workload", "pyfim, count only", "LCM, scaled", "sqlmine, table to table"]
    columns += [
        f"Speed-up (target {EACH_SEARCH_TARGET}x)",
        "sqlmine, search",
        f"Speed-up (target {EACH_SEARCH_TARGET}x)",
    ]
    table = Table("Against the peers' search alone", columns, SEARCH_METHOD if bench.with_peers else RECORDED)
    whole, search = [], []
    for result in results:
        ours, count_only = result.ours, fastest(result.count_only)
        lcm = scaled_lcm(result.workload, count_only)
        best = fastest([count_only, *lcm])
        whole.append(Ratio.of(best, ours.seconds))
        search.append(Ratio.of(best, ours.search_seconds))
        table.add(
            *(result.workload.name, time_of(count_only), time_of(fastest(lcm))),
            *(time_of(ours), whole[-1].judged(EACH_SEARCH_TARGET)),
            *(seconds(ours.search_seconds), search[-1].judged(EACH_SEARCH_TARGET)),
        )
    whole_mean, search_mean = (Ratio.geometric_mean(ratios).judged(MEAN_SEARCH_TARGET) for ratios in (whole, search))
    table.add(
        f"**Geometric mean of {len(whole)} (target {MEAN_SEARCH_TARGET}x)**", "", "", "", whole_mean, "", search_mean
    )


def encoded_bytes(sales: Path) -> int:
    return duckdb.execute(f"SELECT 4 * count(*) + 8 * count(DISTINCT basket) FROM '{sales}'").fetchone()[0]


def compare_memory(bench: Bench, results: list[Result]) -> None:
    columns = ["Workload", "Base", "Input", "Result", "Budget", "Peak", "Target", "Fastest peer's peak"]
    table = Table("Peak memory", columns, MEMORY_METHOD)
    for result in results:
        ours, encoded = result.ours, encoded_bytes(bench.sales(result.workload.data))
        budget = ours.base_memory + MEMORY_FACTOR * (encoded + ours.result_bytes)
        sizes = map(megabytes, (ours.base_memory, encoded, ours.result_bytes, budget, ours.peak_memory))
        table.add(
            result.workload.name,
            *sizes,
            verdict(ours.peak_memory <= budget),
            megabytes(fastest(result.peers).peak_memory),
        )


def run(bench: Bench) -> None:
    workloads = [workload for workload in read_workloads(bench.data) if bench.wants(workload.name)]
    if not workloads:
        return
    results = compare_whole_jobs(bench, workloads)
    if condensed := [result for result in results if result.count_only]:
        compare_searches(bench, condensed)
    compare_memory(bench, [result for result in results if result.ours.finished])
