"""Valuable itemsets: the recorded workloads beside the peers, and the best bundles of real sales."""

import csv
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.parquet as pq

from benchmarks.bench import Bench
from benchmarks.datasets import CHECKSUM_MODULUS
from benchmarks.measure import Outcome, Trial
from benchmarks.ours import time_sql
from benchmarks.tables import Ratio, Table, Targets, fastest, rows_of, seconds, time_of

EACH_TARGET, MEAN_TARGET = 2, 8
BUNDLES, BUNDLE_SECONDS = 20, 1
RUSKET_LIMIT = 30  # seconds
DIGEST = f"""SELECT count(*), sum(size), sum(value), sum(value::HUGEINT * total * total) % {CHECKSUM_MODULUS}
             FROM (SELECT size, value, list_sum(itemset) AS total FROM result)"""
# Each file's basket, item and revenue.
REVENUES = {
    "completejourney_transactions.parquet": ("basket_id", "product_id", "sales_value"),
    "online_retail.parquet": ("InvoiceNo", "StockCode", "Quantity * UnitPrice"),
}
METHOD = (
    "sqlmine runs from a table to a table, best of three after a warm-up. rusket runs once, from lists in memory, "
    "where it has a recorded time. SPMF is not run: its recorded time is scaled by the median of rusket's time in "
    "this run over its recorded one, which is {scale:.2f}."
)
RECORDED = "**For tuning only: no peer ran.** Their times are those in value_workloads.csv, from another run."


def _prepare_rusket(sales: Path, min_value: int) -> Trial:
    from rusket import HUPM

    table = pq.read_table(sales).sort_by("basket")
    bounds = [0, *(np.flatnonzero(np.diff(table["basket"])) + 1).tolist(), len(table)]
    items, values = (
        [column[start:end] for start, end in pairwise(bounds)]
        for column in (table["item"].to_pylist(), table["value"].cast("double").to_pylist())
    )
    HUPM([[1]], [[1.0]], 1).mine()  # its first call imports modules
    return Trial(lambda: HUPM(items, values, min_value).mine(), lambda found: {"answer": (len(found),)})


def _source(bench: Bench, workload: dict[str, str]) -> Path:
    return bench.data / "values" / f"{workload['data']}.parquet"


def _rusket(bench: Bench, workload: dict[str, str]) -> list[Outcome]:
    if not workload["rusket_s"]:
        return []
    if not bench.with_peers:
        return [Outcome(float(workload["rusket_s"]), label="rusket")]
    return bench.race(
        {"rusket": partial(_prepare_rusket, _source(bench, workload), int(workload["min_value"]))}, RUSKET_LIMIT
    )


def _ours(bench: Bench, workload: dict[str, str]) -> Outcome:
    query = f"FROM valuable_itemsets(sales, basket, item, value, min_value := {workload['min_value']})"
    return time_sql(query, {"sales": _source(bench, workload)}, DIGEST)


def workloads(bench: Bench) -> None:
    with open(bench.data / "value_workloads.csv", newline="") as file:
        named = {f"valuable {row['data']} {row['min_value']}": row for row in csv.DictReader(file)}
    wanted = {name: workload for name, workload in named.items() if bench.wants(name)}
    if not wanted:
        return
    rusket = {name: _rusket(bench, workload) for name, workload in wanted.items()}
    paces = [run.seconds / float(wanted[name]["rusket_s"]) for name in wanted for run in rusket[name] if run.finished]
    scale, ratios = median(paces or [1]), []
    columns = [
        "Workload",
        "Rows",
        "sqlmine",
        "Of it, search",
        "rusket",
        "SPMF",
        f"Speed-up (target {EACH_TARGET}x)",
        "Answer",
    ]
    table = Table(
        "Valuable itemsets against the fastest peer",
        columns,
        METHOD.format(scale=scale) if bench.with_peers else RECORDED,
    )
    for name, workload in wanted.items():
        ours, spmf = _ours(bench, workload), Outcome(scale * float(workload["spmf_s"]))
        expected = tuple(int(workload[column]) for column in ("rows", "total_size", "total_value", "checksum"))
        ratios.append(Ratio.of(fastest([*rusket[name], spmf]), ours.seconds))
        times = time_of(ours), seconds(ours.search_seconds), time_of(fastest(rusket[name])), time_of(spmf)
        table.add(
            name, rows_of(ours), *times, ratios[-1].judged(EACH_TARGET), bench.check(name, ours, rusket[name], expected)
        )
    mean = Ratio.geometric_mean(ratios).judged(MEAN_TARGET)
    table.add(f"**Geometric mean of {len(ratios)} (target {MEAN_TARGET}x)**", *[""] * 5, mean, "")


def bundles(bench: Bench) -> None:
    targets = Targets(bench, "The best bundles by revenue, with no threshold")
    for data, (basket, item, revenue) in REVENUES.items():
        if bench.wants(name := f"top {BUNDLES} bundles: {data}"):
            query = f"FROM valuable_itemsets(sales, {basket}, {item}, {revenue}, top := {BUNDLES}, min_size := 2)"
            targets.under(name, time_sql(query, {"sales": bench.data / "business" / data}), BUNDLE_SECONDS, (BUNDLES,))


def run(bench: Bench) -> None:
    workloads(bench)
    bundles(bench)
