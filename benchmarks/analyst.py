"""Constraints, groups, and patterns against data."""

from dataclasses import replace
from pathlib import Path

import duckdb

from benchmarks.bench import Bench
from benchmarks.datasets import business_rows
from benchmarks.measure import Outcome
from benchmarks.ours import FINGERPRINT, mining, time_plain_sql, time_sql
from benchmarks.tables import Targets

JOURNEY = "completejourney_transactions.parquet"
N_GROUPS = 5000
N_COUNTED = 100_000
N_JOINED = 200  # patterns or rules: as many as the plain join can finish with

AS_LISTS = "(SELECT basket, list(item) AS items FROM sales GROUP BY basket)"
PLAIN_MATCHING = f"SELECT itemset, basket FROM patterns JOIN {AS_LISTS} ON list_has_all(items, itemset)"
PLAIN_RECOMMEND = f"""
    WITH best AS (
        SELECT basket, consequent[1] AS item, confidence, lift, antecedent
        FROM rules JOIN {AS_LISTS} ON list_has_all(items, antecedent) AND NOT list_contains(items, consequent[1])
        QUALIFY row_number() OVER (PARTITION BY basket, item ORDER BY confidence DESC, lift DESC, antecedent) = 1)
    SELECT *, row_number() OVER (PARTITION BY basket ORDER BY confidence DESC, lift DESC, item) AS rank
    FROM best QUALIFY rank <= 3"""


def containing(bench: Bench, targets: Targets) -> None:
    for data, min_count in [("journey_categories", 150), ("journey_categories", 60), ("chess", 1280)]:
        if not bench.wants(name := f"containing the median frequent item: {data} {min_count}"):
            continue
        tables = {"sales": bench.sales(data)}
        by_count = (
            f"SELECT item FROM '{tables['sales']}' GROUP BY item HAVING count(*) >= {min_count} ORDER BY count(*), item"
        )
        items = duckdb.execute(by_count).fetchall()
        (item,) = items[len(items) // 2]
        ours = time_sql(mining("frequent", min_count=min_count, containing=[item]), tables, FINGERPRINT)
        filtered = f"{mining('frequent', min_count=min_count)} WHERE list_contains(itemset, {item})"
        targets.faster(name, ours, [replace(time_sql(filtered, tables, FINGERPRINT), label="mining all")], 10)


def time_top(kind: str, sales: Path, top: int, runs: int = 4) -> tuple[Outcome, Outcome]:
    """Time `top`, and mining at the threshold that it turns out to need; of that, as many rows are compared."""
    totals = f"SELECT count(*), sum(count), min(count) FROM (FROM result ORDER BY count DESC LIMIT {top})"
    ranked = time_sql(mining(kind, top=top), {"sales": sales}, totals, runs)
    if not ranked.finished:
        return ranked, ranked
    min_count = ranked.answer[-1]
    return ranked, replace(
        time_sql(mining(kind, min_count=min_count), {"sales": sales}, totals), label=f"count {min_count}"
    )


def top(bench: Bench, targets: Targets) -> None:
    for kind, data in [
        ("frequent", "chess"),
        ("closed", "chess"),
        ("rules", "chess"),
        ("frequent", "retail"),
        ("rules", "journey"),
    ]:
        if bench.wants(name := f"top 1000: {kind} {data}"):
            targets.within(name, *time_top(kind, bench.sales(data), 1000), 3)


def groups(bench: Bench, targets: Targets) -> None:
    if bench.wants(name := f"per: {N_GROUPS:,} groups of retail at count 2"):
        sales = bench.sales("retail")
        grouped = time_sql(
            mining("frequent", min_count=2, per="shop"),
            {"sales": f"SELECT *, basket % {N_GROUPS} AS shop FROM '{sales}'"},
        )
        whole = time_top("frequent", sales, grouped.answer[0], runs=1)[1] if grouped.finished else grouped
        targets.within(name, grouped, replace(whole, answer=(), label=f"as many rows, ungrouped at {whole.label}"), 3)


def counting(bench: Bench, targets: Targets) -> None:
    if bench.wants(name := f"count_itemsets: {N_COUNTED:,} on Complete Journey"):
        tables = {
            "sales": business_rows(bench.data, JOURNEY),
            "patterns": mining("frequent", top=N_COUNTED, min_size=2),
        }
        as_mined = "SELECT count(*) FROM result JOIN patterns USING (itemset, count)"
        targets.under(
            name, time_sql("FROM count_itemsets(patterns, sales, basket, item)", tables, as_mined), 1, (N_COUNTED,)
        )


def joining(bench: Bench, targets: Targets) -> None:
    jobs = [
        ("matching_baskets", "patterns", "frequent", PLAIN_MATCHING, "itemset, basket"),
        ("recommend", "rules", "rules", PLAIN_RECOMMEND, "basket, item, rank::BIGINT, antecedent"),
    ]
    for function, table, kind, plain, columns in jobs:
        if not bench.wants(name := f"{function}: {N_JOINED} {table} on Complete Journey"):
            continue
        sales = bench.sales(JOURNEY)
        tables = {"sales": sales, table: bench.mined(table, mining(kind, f"'{sales}'", top=N_JOINED, min_size=2))}
        totals = f"SELECT count(*), sum(hash({columns})) FROM result"
        ours = time_sql(f"FROM {function}({table}, sales, basket, item)", tables, totals)
        targets.faster(name, ours, [time_plain_sql(plain, tables, "list_has_all", totals)], 20)


def expanding(bench: Bench, targets: Targets) -> None:
    for data, min_count in [("chess", 1280), ("journey_categories", 150)]:
        if bench.wants(name := f"expand_itemsets: {data} {min_count}"):
            sales = bench.sales(data)
            ours = time_sql(
                "FROM expand_itemsets(summary)",
                {"summary": mining("nonderivable", f"'{sales}'", min_count=min_count)},
                runs=2,
            )
            targets.faster(name, ours, bench.race_all_peers("frequent", sales, min_count), 1)


def run(bench: Bench) -> None:
    targets = Targets(bench, "An analyst's questions")
    for section in (containing, top, groups, counting, joining, expanding):
        section(bench, targets)
