"""The experiments of the Dfis and dfNDI papers, as tables and plots. `--plots docs/images` renews the manual's."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.bench import Bench
from benchmarks.datasets import DEFAULT_DATA, read_workloads
from benchmarks.generated import scattered_copies
from benchmarks.hardware import describe_machine
from benchmarks.measure import THREADS
from benchmarks.ours import mining, time_sql
from benchmarks.tables import Table, seconds
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Selection, take_census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.dfisp import nonderivable_by_levels
from sqlmine.mining.itemsets.miner import mine
from sqlmine.mining.ndi.dfndi import Variant, dfndi
from sqlmine.mining.runtime.arrays import from_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.search.request import Request
from sqlmine.options import KINDS

VARIANTS = {
    "default": dfndi,
    "no negated covers": partial(dfndi, variant=Variant(negated_covers=False)),
    "ordered by cover size": partial(dfndi, variant=Variant(by_cover_size=True)),
    "bounds first": partial(dfndi, variant=Variant(support_first=False)),
    "level-wise NDI": nonderivable_by_levels,
}


def first_baskets(bench: Bench, name: str, limit: int = 10**9) -> Baskets:
    query = f"SELECT list(item) FROM '{bench.sales(name)}' GROUP BY basket ORDER BY basket LIMIT {limit}"
    offsets, items = from_lists(duckdb.sql(query).to_arrow_table()[0])
    count = len(offsets) - 1
    return Baskets(offsets, items, np.ones(count, np.int32), np.array([0, count]), int(items.max()) + 1)


def run(baskets: Baskets, kind: str, min_count: float, miner=mine, runs: int = 1, **options) -> dict:
    """Mine baskets that are in memory. Returns the rows, the best time, and the run's facts."""
    times = []
    for _ in range(runs):
        partitions, began = Partitions.holding(baskets, Control(THREADS)), time.perf_counter()
        request = Request(kind, np.array([int(np.ceil(min_count))]), **options)
        rows = len(miner(partitions, take_census(partitions, Selection()), request))
        times.append(time.perf_counter() - began)
    return {"rows": rows, "seconds": min(times), **partitions.control.facts}


def show(axes, title: str, label: str, points: list, series: dict[str, list], unit: str, log: bool = True) -> None:
    table = Table(title, [label, *series])
    for point, *values in zip(points, *series.values(), strict=True):
        table.add(point, *(seconds(value) if unit == "seconds" else f"{value:,.0f}" for value in values))
    for name, values in series.items():
        axes.plot(list(map(str, points)), values, marker="o", label=name)
    axes.set(title=title, xlabel=label, ylabel=unit, yscale="log" if log else "linear")
    if not log:
        axes.set_ylim(0, 1.1 * max(map(max, series.values())))
    if len(series) > 1:
        axes.legend()


def sis_sizes(bench: Bench, left, right) -> None:
    def sizes(found: list[dict]) -> dict[str, list]:
        return {"SIS": [each["distinct baskets"] for each in found], "SIS*": [each["rows"] for each in found]}

    counts, supports = [10_000, 25_000, 50_000, 75_000, 100_000], [0.06, 0.04, 0.02, 0.01, 0.005, 0.001]
    by_size = [run(first_baskets(bench, "T10I4D100K", count), "maximal", 0.005 * count) for count in counts]
    show(left, "T10I4D100K at support 0.005", "baskets", counts, sizes(by_size), "itemsets")
    baskets = first_baskets(bench, "T10I4D100K")
    by_support = [run(baskets, "maximal", support * len(baskets)) for support in supports]
    show(right, "T10I4D100K, all baskets", "support", supports, sizes(by_support), "itemsets")


def partition_costs(bench: Bench, left, right) -> None:
    counts, source = [1, 2, 4, 8, 16, 64, 256], f"'{scattered_copies(bench, 20, 200_000)}'"
    queries = (mining("maximal", source, min_count=5000, partitions=count) for count in counts)
    outcomes = [time_sql(query, {}, runs=2, temp_directory=str(bench.temporary)) for query in queries]
    assert len({outcome.answer for outcome in outcomes}) == 1, "the partitions changed the answer"
    show(
        left, "Time for 22M rows", "partitions", counts, {"time": [each.seconds for each in outcomes]}, "seconds", False
    )
    memory = {"peak above base": [(each.peak_memory - each.base_memory) / 1e6 for each in outcomes]}
    show(right, "Memory for 22M rows", "partitions", counts, memory, "MB", False)


def itemset_counts(bench: Bench, *axes) -> None:
    supports = {"mushroom": [0.4, 0.3, 0.2, 0.1, 0.05], "retail": [0.01, 0.003, 0.001, 0.0003, 0.0001]}
    for own_axes, (name, points) in zip(axes, supports.items(), strict=True):
        baskets = first_baskets(bench, name)
        counts = {kind: [run(baskets, kind, point * len(baskets))["rows"] for point in points] for kind in KINDS}
        show(own_axes, f"Itemsets in {name}", "support", points, counts, "itemsets")


def dfndi_variants(bench: Bench, left, right) -> None:
    workloads = [workload for workload in read_workloads(bench.data) if workload.kind == "nonderivable"]
    times: dict[str, list] = {name: [] for name in VARIANTS}
    for workload in workloads:
        baskets = first_baskets(bench, workload.data)
        for name, miner in VARIANTS.items():
            found = run(baskets, "nonderivable", workload.min_count, miner, runs=9)
            assert found["rows"] == workload.digest[0] + 1, f"{name} is wrong on {workload.name}"
            times[name].append(found["seconds"])
    show(left, "Variants of dfNDI", "data", [workload.data.split("_")[-1] for workload in workloads], times, "seconds")
    depths, baskets = [1, 2, 3, 4, 5, 20], first_baskets(bench, "mushroom")
    by_depth = [run(baskets, "nonderivable", 400, runs=3, max_rule_depth=depth) for depth in depths]
    series = {
        "itemsets": [each["rows"] for each in by_depth],
        "microseconds": [each["seconds"] * 1e6 for each in by_depth],
    }
    show(right, "mushroom at count 400", "rule depth", depths, series, "itemsets, microseconds")


def main() -> None:
    from matplotlib.figure import Figure

    parser = argparse.ArgumentParser("python -m benchmarks papers", description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, metavar="DIR", help="the public data sets")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="write a PNG for each experiment here")
    arguments = parser.parse_args()
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.data.resolve(), Path(folder), Path(folder), "", with_peers=False)
        for experiment in (sis_sizes, partition_costs, itemset_counts, dfndi_variants):
            figure = Figure((10, 3.6), layout="constrained")
            experiment(bench, *figure.subplots(1, 2))
            if arguments.plots:
                figure.savefig(arguments.plots / f"{experiment.__name__}.png", dpi=90)
