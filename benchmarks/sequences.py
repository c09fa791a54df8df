"""The workloads for sequences beside their peers, and "what follows within 14 days" beside a self-join."""

import csv
import statistics
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.bench import Bench
from benchmarks.measure import Outcome, Trial, measure
from benchmarks.ours import time_plain_sql, time_sql
from benchmarks.tables import Ratio, Targets, fastest

EACH_TARGET, MEAN_TARGET, JOIN_TARGET = 2, 8, 5
RUSKET_LIMIT = 60  # seconds
RECORDED_PEERS = {"rusket_s": "rusket", "lcm_seq_s": "LCM_seq", "cspade_s": "cSPADE"}
ANSWER_COLUMNS = ("rows", "total_size", "total_count", "checksum")
DIGEST = """SELECT count(*), sum(size), sum(count),
                   sum(count * list_sum([n * list_sum(step) FOR step, n IN sequence])) % 1000000007
            FROM result"""
METHOD = (
    "sqlmine runs from a table to a table, best of three after a warm-up. Of the peers only rusket is run. The others' "
    "recorded times are scaled by the median of rusket's time in this run over its recorded time, which is {scale:.2f}."
)

JOURNEY = """SELECT household_id AS customer, transaction_timestamp AS time, product_category AS item
             FROM '{folder}/completejourney_transactions.parquet'
             JOIN '{folder}/completejourney_products.parquet' USING (product_id)"""
PAIR_COUNT = 25
FOLLOWING = f"""FROM sequential_rules(sales, customer, time, item,
                                      min_count := {PAIR_COUNT}, max_size := 2, max_gap := INTERVAL 14 DAY)"""
SELF_JOIN = f"""WITH steps AS (SELECT DISTINCT * FROM sales WHERE item IS NOT NULL)
                SELECT a.item AS first, b.item AS second, count(DISTINCT a.customer) AS count
                FROM steps a JOIN steps b
                ON a.customer = b.customer AND b.time > a.time AND b.time <= a.time + INTERVAL 14 DAY
                GROUP BY ALL HAVING count >= {PAIR_COUNT}"""


def _name(workload: dict[str, str]) -> str:
    gap = f", gap {workload['max_gap']}" if workload["max_gap"] else ""
    return f"{workload['data']} {workload['min_count']}{gap}"


def _file(bench: Bench, workload: dict[str, str]) -> Path:
    return bench.data / "sequences" / f"{workload['data']}.parquet"


def _prepare_rusket(path: Path, min_count: int) -> Trial:
    import rusket

    query = f"SELECT list(item ORDER BY time) FROM '{path}' GROUP BY customer ORDER BY customer"
    histories = [history for (history,) in duckdb.execute(query).fetchall()]
    return Trial(lambda: rusket.PrefixSpan(histories, min_count).mine(), lambda found: {"answer": (len(found),)})


def _run_rusket(bench: Bench, workloads: list[dict[str, str]]) -> tuple[dict[str, Outcome], float]:
    """Return rusket's outcomes by workload, and how much longer it takes here than it did when recorded."""
    outcomes, scales = {}, []
    for workload in workloads:
        if workload["rusket_s"] and bench.with_peers:
            prepare = partial(_prepare_rusket, _file(bench, workload), int(workload["min_count"]))
            outcomes[_name(workload)] = outcome = measure(prepare, runs=1, limit=RUSKET_LIMIT, label="rusket")
            scales += [outcome.seconds / float(workload["rusket_s"])] * outcome.finished
    return outcomes, statistics.median(scales or [1])


def standard_workloads(bench: Bench) -> None:
    with (bench.data / "sequence_workloads.csv").open() as file:
        workloads = [workload for workload in csv.DictReader(file) if bench.wants(_name(workload))]
    rusket, scale = _run_rusket(bench, workloads)
    targets, ratios = Targets(bench, "Sequences", METHOD.format(scale=scale)), []
    for workload in workloads:
        options = f"min_count := {workload['min_count']}, max_gap := {workload['max_gap'] or 'NULL'}"
        query, name = f"FROM frequent_sequences(sales, customer, time, item, {options})", _name(workload)
        ours = time_sql(query, {"sales": _file(bench, workload)}, DIGEST)
        peers = {
            label: Outcome(scale * float(workload[column]), label=label)
            for column, label in RECORDED_PEERS.items()
            if workload[column]
        }
        others = list((peers | ({"rusket": rusket[name]} if name in rusket else {})).values())
        targets.faster(name, ours, others, EACH_TARGET, tuple(int(workload[column]) for column in ANSWER_COLUMNS))
        ratios.append(Ratio.of(fastest(others), ours.seconds))
    if ratios:
        print(
            f"\nGeometric mean, against a target of {MEAN_TARGET}x: {Ratio.geometric_mean(ratios).judged(MEAN_TARGET)}"
        )


def what_follows(bench: Bench) -> None:
    if bench.wants(name := "what follows within 14 days: categories of Complete Journey"):
        tables = {"sales": JOURNEY.format(folder=bench.data / "business")}
        totals = "SELECT count(*), sum(count) FROM result"
        self_join = [time_plain_sql(SELF_JOIN, tables, "self-join", totals)] if bench.with_peers else []
        Targets(bench, "Sequential rules").faster(name, time_sql(FOLLOWING, tables, totals), self_join, JOIN_TARGET)


def run(bench: Bench) -> None:
    standard_workloads(bench)
    what_follows(bench)
