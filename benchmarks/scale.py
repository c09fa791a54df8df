"""Tables larger than memory, and the cost of partitions."""

from dataclasses import replace

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.generated import BASE, BASE_BASKETS, BASE_ITEMS, noisy_copies, scattered_copies
from benchmarks.measure import Outcome
from benchmarks.ours import FINGERPRINT, mining, time_on_cluster, time_sql
from benchmarks.tables import Table, Targets, megabytes, rows_of, time_of, verdict

KINDS = ["frequent", "closed", "maximal", "generator", "nonderivable", "rules"]
NOISY, NOISY_LIMIT = [("retail", 50), ("journey", 30)], "400MB"
ORDERED_FINGERPRINT = "SELECT count(*), sum(hash(rowid, result)) FROM result"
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
    targets.within(f"{name}: ten times the rows", whole, with_memory(tenth, "22M rows"), 11, expected)
    fits = verdict(whole.peak_memory < MEMORY_TARGET)
    targets.add(f"{name}: the whole process", whole, [], f"under {megabytes(MEMORY_TARGET)}", fits, expected)


def _cost(outcome: Outcome) -> str:
    above_base = megabytes(outcome.peak_memory - outcome.base_memory)
    return f"{time_of(outcome)}, {above_base}, {outcome.facts.get('passes', 0):.1f} passes"


def baskets_that_rarely_merge(bench: Bench, data: str, copies: int) -> None:
    min_count, limited = 10 * copies, {"memory_limit": NOISY_LIMIT, "temp_directory": str(bench.temporary)}
    columns = ["Case", "Rows", "Time, memory above the base, passes", "Against", "Ratio", "Target", "Answer"]
    table = Table(f"{copies} noisy copies of {data}, at count {min_count}", columns)

    def query(kind: str, share: int = 1, **options) -> str:
        options |= {"min_confidence": 0.5} if kind == "rules" else {}
        return mining(kind, f"'{noisy_copies(bench, data, copies // share)}'", min_count=min_count // share, **options)

    def timed(kind: str, share: int = 1, **config) -> Outcome:
        return time_sql(query(kind, share), {}, ORDERED_FINGERPRINT, runs=2 if share > 1 else 1, **config)

    def add(name: str, ours: Outcome, other: Outcome, target: str, same_rows: bool = True) -> None:
        answer = bench.check(name, ours, [other] * same_rows)
        table.add(
            name, rows_of(ours), _cost(ours), _cost(other), f"{ours.seconds / other.seconds:.2f}x", target, answer
        )

    for kind in KINDS:
        if bench.wants(name := f"noisy {data}: {kind} in {NOISY_LIMIT}, against in memory"):
            add(name, timed(kind, **limited), timed(kind), "2x; 6 passes; within the limit")
    if bench.wants(name := f"noisy {data}: closed in {NOISY_LIMIT}, against a tenth of the rows"):
        add(name, timed("closed", **limited), timed("closed", 10, **limited), "11x", same_rows=False)
    if bench.wants(name := f"noisy {data}: closed on two Dask workers, against one"):
        warm_up = mining("closed", f"'{noisy_copies(bench, data, copies // 10)}'", min_count=min_count // 2)
        one, two = (time_on_cluster(query("closed"), warm_up, workers, **limited) for workers in (1, 2))
        size = noisy_copies(bench, data, copies).stat().st_size
        facts = (
            f"{two.facts.get('bytes read', 0) / size:.2f}x the file read, caller {two.facts.get('busy', 0):.0%} busy"
        )
        speed_up, answer = f"{one.seconds / two.seconds:.2f}x as fast", bench.check(name, two, [one])
        table.add(name, rows_of(two), f"{time_of(two)}, {facts}", time_of(one), speed_up, "1.6x; 1.5x; 15%", answer)


def run(bench: Bench) -> None:
    targets = Targets(
        bench, "Scale", "The large table is read from Parquet, by sqlmine and by rusket alike, in one run."
    )
    partitions(bench, targets)  # first, as it also warms the kernels
    larger_than_memory(bench, targets)
    for data, copies in NOISY:
        baskets_that_rarely_merge(bench, data, copies)
