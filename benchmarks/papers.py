"""The experiments of the Dfis and dfNDI papers, as tables and plots. `--plots docs/images` renews the manual's."""

import argparse
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from benchmarks.bench import Bench
from benchmarks.datasets import DEFAULT_DATA, read_workloads
from benchmarks.hardware import describe_machine
from benchmarks.measure import THREADS
from benchmarks.tables import Table, seconds
from benchmarks.variants import Variant
from sqlmine.mining.data.baskets import Baskets
from sqlmine.mining.data.census import Selection, take_census
from sqlmine.mining.data.partitions import Partitions
from sqlmine.mining.itemsets.condensed import CLOSED, MAXIMAL
from sqlmine.mining.itemsets.dfisp import Dfisp
from sqlmine.mining.itemsets.frequent import FREQUENT
from sqlmine.mining.itemsets.miner import mine
from sqlmine.mining.matching.counting import count_in_own_group
from sqlmine.mining.ndi.dfndi import Nonderivable
from sqlmine.mining.runtime.arrays import from_lists
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.search.request import Request

KINDS = {"frequent": FREQUENT, "closed": CLOSED, "maximal": MAXIMAL, "nonderivable": Nonderivable()}


def by_levels(kind, partitions, census, request):
    """Level-wise NDI with a counting pass for each size, as in the paper."""
    pairs = mine(FREQUENT, partitions, census, replace(request, min_size=2, max_size=2))
    return pa.concat_tables(
        kind.levels(census, request, pairs, partial(count_in_own_group, partitions), partitions.control)
    )


VARIANTS = {
    "default": (Variant(), mine),
    "no negated covers": (Variant(negated_covers=False), mine),
    "ordered by cover size": (Variant(by_support=False), mine),
    "bounds first": (Variant(support_first=False), mine),
    "level-wise NDI": (Nonderivable(), by_levels),
}


def first_baskets(bench: Bench, name: str, limit: int = 10**9) -> Baskets:
    query = f"SELECT list(item) FROM '{bench.sales(name)}' GROUP BY basket ORDER BY basket LIMIT {limit}"
    offsets, items = from_lists(duckdb.sql(query).to_arrow_table()[0])
    count = len(offsets) - 1
    return Baskets(offsets, items, np.ones(count, np.int32), np.array([0, count]), int(items.max()) + 1)


def run(baskets: Baskets, kind, min_count: float, miner=mine, runs: int = 1) -> dict:
    """Mine baskets that are in memory. Returns the rows, the best time, and the run's facts."""
    times = []
    for _ in range(runs):
        partitions, began = Partitions.holding(baskets, Control(THREADS)), time.perf_counter()
        request = Request(np.array([int(np.ceil(min_count))]))
        rows = len(miner(kind, partitions, take_census(partitions, Selection()), request))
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
    by_size = [run(first_baskets(bench, "T10I4D100K", count), MAXIMAL, 0.005 * count) for count in counts]
    show(left, "T10I4D100K at support 0.005", "baskets", counts, sizes(by_size), "itemsets")
    baskets = first_baskets(bench, "T10I4D100K")
    by_support = [run(baskets, MAXIMAL, support * len(baskets)) for support in supports]
    show(right, "T10I4D100K, all baskets", "support", supports, sizes(by_support), "itemsets")


def partition_costs(bench: Bench, left, right) -> None:
    """The paper's Dfisp itself: each partition proposes its maximal itemsets, and further passes count them."""
    baskets, counts, times, candidates = first_baskets(bench, "T10I4D100K"), [1, 2, 4, 8, 16, 32], [], []
    expected, request = run(baskets, MAXIMAL, 500)["rows"], Request(np.array([500]))
    for count in counts * 2:
        parts = [[part.to_batch()] for part in baskets.slices(count)]
        partitions, began = Partitions(parts, 1, baskets.n_items, Control(THREADS)), time.perf_counter()
        dfisp = Dfisp(partitions, take_census(partitions), [[part] for part in parts], min(count, THREADS))
        assert len(dfisp.maximal(MAXIMAL, request)) == expected, "the partitions changed the answer"
        times.append(time.perf_counter() - began)
        candidates.append(partitions.control.facts["candidates"])
    show(left, "Dfisp on T10I4D100K at support 0.005", "partitions", counts, {"time": times[len(counts) :]}, "seconds")
    show(
        right, "Candidates that it counts", "partitions", counts, {"candidates": candidates[len(counts) :]}, "itemsets"
    )


def itemset_counts(bench: Bench, *axes) -> None:
    supports = {"mushroom": [0.4, 0.3, 0.2, 0.1, 0.05], "retail": [0.01, 0.003, 0.001, 0.0003, 0.0001]}
    for own_axes, (name, points) in zip(axes, supports.items(), strict=True):
        baskets = first_baskets(bench, name)
        counts = {
            name: [run(baskets, kind, point * len(baskets))["rows"] for point in points] for name, kind in KINDS.items()
        }
        show(own_axes, f"Itemsets in {name}", "support", points, counts, "itemsets")


def dfndi_variants(bench: Bench, left, right) -> None:
    workloads = [workload for workload in read_workloads(bench.data) if workload.kind == "nonderivable"]
    times: dict[str, list] = {name: [] for name in VARIANTS}
    for workload in workloads:
        baskets = first_baskets(bench, workload.data)
        for name, (kind, miner) in VARIANTS.items():
            found = run(baskets, kind, workload.min_count, miner, runs=5)
            assert found["rows"] == workload.digest[0], f"{name} is wrong on {workload.name}"
            times[name].append(found["seconds"])
    show(left, "Variants of dfNDI", "data", [workload.data.split("_")[-1] for workload in workloads], times, "seconds")
    depths, baskets = [1, 2, 3, 4, 5, 20], first_baskets(bench, "mushroom")
    by_depth = [run(baskets, Nonderivable(depth), 400, runs=3) for depth in depths]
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
