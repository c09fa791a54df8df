"""Tables larger than memory, and the cost of partitions."""

from dataclasses import replace

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.generated import BASE, BASE_BASKETS, BASE_ITEMS, scattered_copies
from benchmarks.measure import Outcome
from benchmarks.ours import FINGERPRINT, mining, time_sql
from benchmarks.tables import Targets, megabytes, verdict

KINDS = ["frequent", "closed", "maximal", "nonderivable", "rules"]
COPIES, COUNT_PER_COPY, RARE_ITEMS_PER_COPY = 200, 250, 10_000
MEMORY_LIMIT, MEMORY_TARGET = "600MB", 10**9
STREAMING_LIMIT = 300  # seconds


def partitions(bench: Bench, targets: Targets) -> None:
    def timed(kind: str, data: str, min_count: int, n: int) -> Outcome:
        query = mining(kind, min_count=min_count, partitions=n)
        return time_sql(query, {"sales": bench.sales(data)}, FINGERPRINT, runs=2)

    for kind in KINDS:
        if bench.wants(name := f"8 partitions: {kind} journey_categories 300"):
            one, eight = (timed(kind, "journey_categories", 300, n) for n in (1, 8))
            targets.within(name, eight, replace(one, label="1 partition"), 3)
    for kind in ("frequent", "maximal"):
        if bench.wants(name := f"64 partitions: {kind} retail 20"):
            one, many = (timed(kind, "retail", 20, n) for n in (1, 64))
            targets.under(name, many, 20, one.answer)


def larger_than_memory(bench: Bench, targets: Targets) -> None:
    if not bench.wants(name := f"222M scattered rows in {MEMORY_LIMIT}"):
        return

    def totals(copies: int) -> str:
        """The rare items are infrequent, so every size has the base data's itemsets."""
        return f"SELECT count(*), sum(size), sum(count) / {copies} FROM result"

    def sales(copies: int):
        return scattered_copies(bench, copies, copies * RARE_ITEMS_PER_COPY)

    def timed(copies: int, runs: int) -> Outcome:
        query = mining("frequent", f"'{sales(copies)}'", min_count=copies * COUNT_PER_COPY)
        return time_sql(query, {}, totals(copies), runs, memory_limit=MEMORY_LIMIT, temp_directory=str(bench.temporary))

    expected = time_sql(
        mining("frequent", min_count=COUNT_PER_COPY), {"sales": bench.sales(BASE)}, totals(1), runs=1
    ).answer
    tenth, whole = timed(COPIES // 10, runs=2), timed(COPIES, runs=1)
    n_items = BASE_ITEMS + COPIES * RARE_ITEMS_PER_COPY
    rusket = bench.race(
        peers.rusket_streaming(sales(COPIES), COPIES * BASE_BASKETS, n_items, COPIES * COUNT_PER_COPY), STREAMING_LIMIT
    )

    def with_memory(outcome: Outcome, label: str) -> Outcome:
        return replace(outcome, label=f"{label}, {megabytes(outcome.peak_memory)}")

    targets.faster(name, whole, [with_memory(outcome, outcome.label) for outcome in rusket], 2, expected)
    targets.within(f"{name}: ten times the rows", whole, with_memory(tenth, "22M rows"), 12, expected)
    fits = verdict(whole.peak_memory < MEMORY_TARGET)
    targets.add(f"{name}: the whole process", whole, [], f"under {megabytes(MEMORY_TARGET)}", fits, expected)


def run(bench: Bench) -> None:
    targets = Targets(
        bench, "Scale", "The large table is read from Parquet, by sqlmine and by rusket alike, in one run."
    )
    partitions(bench, targets)  # first, as it also warms the kernels
    larger_than_memory(bench, targets)
