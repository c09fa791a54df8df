"""Threads, rules, pairs and generators."""

from dataclasses import replace

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.datasets import business_rows
from benchmarks.measure import THREADS
from benchmarks.ours import FINGERPRINT, mining, time_plain_sql, time_sql
from benchmarks.tables import Ratio, Targets, seconds

LONG_SEARCHES = [
    ("closed", "journey", 2),
    ("maximal", "chess", 400),
    ("maximal", "journey_categories", 40),
    ("nonderivable", "journey_categories", 60),
]
THREAD_TARGET = 1.8
# The data, the count and the largest consequent that give about a million rules: pyfim makes only one-item
# consequents, and rusket only all of them.
RULE_CONFIDENCE = 0.5
RULE_JOBS = [("journey_categories", 230, 1), ("retail", 7, 1), ("journey_categories", 240, 100), ("retail", 10, 100)]
PAIR_COUNT = 10
GENERATOR_JOBS = [("chess", 1280), ("retail", 5)]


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


def pair_rules(bench: Bench, targets: Targets) -> None:
    if bench.wants(name := "pair rules: retail 5, one thread"):
        sales = bench.sales("retail")
        ours = time_sql(mining("rules", min_count=5, max_size=2), {"sales": sales}, threads=1)
        targets.faster(name, ours, bench.race(peers.fastapriori_pairs(sales, 5)), 2)


def generators(bench: Bench, targets: Targets) -> None:
    for data, min_count in GENERATOR_JOBS:
        if bench.wants(name := f"generators: {data} {min_count}"):
            ours = time_sql(mining("generator", min_count=min_count), {"sales": bench.sales(data)})
            targets.faster(name, ours, bench.race(peers.pyfim("generator", bench.sales(data), min_count)), 5)


def run(bench: Bench) -> None:
    targets = Targets(bench, "Speed")
    for section in (threads, rules, pairs, pair_rules, generators):
        section(bench, targets)
