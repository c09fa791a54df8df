"""Threads, rules, pairs, text items, small queries and start-up."""

from dataclasses import replace

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.datasets import business_rows
from benchmarks.generated import scattered_copies
from benchmarks.measure import THREADS
from benchmarks.ours import FINGERPRINT, mining, time_command, time_plain_sql, time_sql
from benchmarks.tables import Ratio, Targets, seconds

LONG_SEARCHES = [
    ("closed", "journey", 2),
    ("maximal", "chess", 400),
    ("maximal", "journey_categories", 40),
    ("nonderivable", "journey_categories", 60),
]
THREAD_TARGET = 1.7
# The data, the count and the largest consequent that give about a million rules: pyfim makes only one-item
# consequents, and rusket only all of them.
RULE_CONFIDENCE = 0.5
RULE_JOBS = [("journey_categories", 230, 1), ("retail", 7, 1), ("journey_categories", 240, 100), ("retail", 10, 100)]
PAIR_COUNT = 10
ARULES_GROCERIES_RULES = 15  # at support 0.01 and confidence 0.5


def threads(bench: Bench, targets: Targets) -> None:
    for kind, data, min_count in LONG_SEARCHES:
        if not bench.wants(name := f"threads: {kind} {data} {min_count}"):
            continue
        job = (mining(kind, min_count=min_count), {"sales": bench.sales(data)}, FINGERPRINT)
        one, several = (time_sql(*job, runs=2, threads=n) for n in (1, THREADS))
        one = replace(one, label=f"one thread; search {seconds(one.search_seconds)}")
        search = Ratio.of(replace(one, seconds=one.search_seconds), several.search_seconds)
        whole = Ratio.of(one, several.seconds)
        if one.search_seconds > 1:
            result = f"{whole.judged(THREAD_TARGET)}; search {search.judged(THREAD_TARGET)}"
            targets.add(name, several, [one], f"at least {THREAD_TARGET}x as fast", result)
        else:
            targets.add(name, several, [one], "none: the search is under a second", f"{whole}; search {search}")


def rules(bench: Bench, targets: Targets) -> None:
    for data, min_count, consequent_size in RULE_JOBS:
        if not bench.wants(name := f"rules: {data} {min_count}, consequents up to {consequent_size}"):
            continue
        sales = bench.sales(data)
        query = mining(
            "rules", min_count=min_count, min_confidence=RULE_CONFIDENCE, max_consequent_size=consequent_size
        )
        job = (sales, min_count, RULE_CONFIDENCE)
        entries = peers.pyfim_rules(*job) if consequent_size == 1 else peers.rusket("rules", *job)
        targets.faster(name, time_sql(query, {"sales": sales}), bench.race(entries), 5)


def pairs(bench: Bench, targets: Targets) -> None:
    # Only Online Retail repeats items within a basket, so only there does the self-join pay for DISTINCT.
    for data, lines in [
        ("completejourney_transactions.parquet", "sales"),
        ("online_retail.parquet", "(SELECT DISTINCT * FROM sales)"),
    ]:
        if not bench.wants(name := f"pairs: {data}"):
            continue
        tables = {"sales": business_rows(bench.data, data)}
        self_join = f"""WITH lines AS (FROM {lines})
                        SELECT a.item AS first, b.item AS second, count(*) AS count
                        FROM lines a JOIN lines b ON a.basket = b.basket AND a.item < b.item
                        GROUP BY ALL HAVING count(*) >= {PAIR_COUNT}"""
        totals = "SELECT count(*), sum(count) FROM result"
        ours = time_sql(mining("frequent", min_count=PAIR_COUNT, max_size=2), tables, f"{totals} WHERE size = 2")
        targets.faster(name, ours, [time_plain_sql(self_join, tables, "self-join", totals)], 5)


def text(bench: Bench, targets: Targets) -> None:
    if not bench.wants(name := "text: 11M shuffled rows, less storing the strings"):
        return
    integers = scattered_copies(bench, 10, rare_items=100_000)
    as_text = {"sales": f"SELECT 'order-' || basket AS basket, 'product number ' || item AS item FROM '{integers}'"}
    query, totals = mining("frequent", min_count=2500), "SELECT count(*), sum(count) FROM result"
    ours = time_sql(query, as_text, totals, runs=3)
    storing = time_sql("FROM found", as_text | {"found": query}, runs=3)
    if storing.finished:
        ours = replace(ours, seconds=ours.seconds - storing.seconds, label=f"without {seconds(storing.seconds)}")
    targets.within(name, ours, replace(time_sql(query, {"sales": integers}, totals, runs=3), label="integers"), 2)


def groceries(bench: Bench, targets: Targets) -> None:
    if bench.wants(name := "groceries: rules at support 0.01"):
        query = mining("rules", min_support=0.01, min_confidence=0.5)
        ours = time_sql(query, {"sales": business_rows(bench.data, "groceries.parquet")}, runs=10)
        targets.under(name, ours, 0.03, (ARULES_GROCERIES_RULES,))


def start_up(bench: Bench, targets: Targets) -> None:
    cache = str(bench.temporary / "empty_kernel_cache")
    if bench.wants(name := "start-up: --help"):
        targets.under(name, time_command(["--help"]), 0.5)
    if bench.wants(name := "start-up: the first demo, compiling"):
        targets.under(name, time_command(["demo"], runs=1, NUMBA_CACHE_DIR=cache), 20)
    if bench.wants(name := "start-up: demo, warm"):
        targets.under(name, time_command(["demo"]), 3)


def run(bench: Bench) -> None:
    targets = Targets(bench, "Speed")
    for section in (threads, rules, pairs, text, groceries, start_up):
        section(bench, targets)
