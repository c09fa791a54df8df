"""Findings: the searches that need no threshold, and whether they stay silent on noise."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import sqlmine
from benchmarks.bench import Bench
from benchmarks.ours import mining, time_sql
from benchmarks.tables import Table, Targets, verdict

TRIALS = 20
STRONGEST = "SELECT count(*), round(max(surprise), 1) FROM result"
CUSTOMERS = "customer := customer"


def journey(bench: Bench, item: str) -> Path:
    files = bench.data / "business" / "completejourney"
    return bench.parquet(
        f"findings_journey_{item}",
        f"""SELECT basket_id AS basket, {item} AS item, household_id AS customer, week > 39 AS is_late
            FROM '{files}_transactions.parquet' LEFT JOIN '{files}_products.parquet' USING (product_id)
            ORDER BY basket""",
    )


def stores(bench: Bench) -> dict[str, Path]:
    """Sales with a `customer`, and with `is_late` for the year's last quarter."""
    online = f"""SELECT InvoiceNo AS basket, StockCode AS item, CustomerID AS customer,
                        month(InvoiceDate) > 9 AS is_late
                 FROM '{bench.data / "business" / "online_retail.parquet"}'"""
    return {
        "Complete Journey by product": journey(bench, "product_id"),
        "Complete Journey by type": journey(bench, "product_type"),
        "Online Retail": bench.parquet("findings_online", online),
    }


def associations(options: str = "") -> str:
    return f"FROM strongest_associations(sales, basket, item{options and ', '}{options})"


def defaults(bench: Bench, targets: Targets) -> None:
    for store, sales in stores(bench).items():
        tables = {"sales": sales}
        if bench.wants(name := f"associations: {store}"):
            pairs = time_sql(mining("frequent", min_count=10, max_size=2), tables)
            ours = time_sql(associations(CUSTOMERS), tables, STRONGEST)
            expected = (100, 1551.2) if store.endswith("type") else ()
            targets.within(name, ours, replace(pairs, answer=(), label="pairs at count 10"), 5, expected)
        if bench.wants(name := f"contrasts, last quarter: {store}"):
            targets.under(
                name, time_sql(f"FROM contrast_itemsets(sales, basket, item, is_late, {CUSTOMERS})", tables), 2
            )
        if bench.wants(name := f"contrasts, customers as baskets, random target: {store}"):
            query = "FROM contrast_itemsets(sales, customer, item, hash(customer) % 2 = 0)"
            targets.under(name, time_sql(query, tables), 2, (0,))
    if bench.wants(name := "associations: retail, max_size 10"):
        targets.under(name, time_sql(associations("max_size := 10"), {"sales": bench.sales("retail")}), 0.3)
    if bench.wants(name := "contrasts: mushroom by class"):
        rows = f"""SELECT *, bool_or(item = 1) OVER (PARTITION BY basket) AS class
                   FROM '{bench.sales("mushroom")}' QUALIFY item > 2"""
        targets.under(name, time_sql("FROM contrast_itemsets(sales, basket, item, class)", {"sales": rows}), 2)


def harder(bench: Bench, targets: Targets) -> None:
    by_type = journey(bench, "product_type")
    for name, sales, query in [
        ("Complete Journey by type, max_size 10", by_type, associations(f"{CUSTOMERS}, max_size := 10")),
        ("Complete Journey by type, top 10,000 of all", by_type, associations("top := 10000, min_surprise := 0")),
        ("Complete Journey by type, households as baskets", by_type, associations().replace("basket", "customer")),
        ("connect, max_size 10", bench.sales("connect"), associations("max_size := 10")),
    ]:
        if bench.wants(name := f"associations: {name}"):
            targets.add(name, time_sql(query, {"sales": sales}, runs=2), [], "-", "-")


def _with_noise(sales: pa.Table, seed: int) -> pa.Table:
    """Add the items in another order, and a target that is drawn for each basket."""
    rng, baskets = np.random.default_rng(seed), sales["basket"].combine_chunks().dictionary_encode()
    coins = rng.random(len(baskets.dictionary)) < 0.25
    sales = sales.append_column("shuffled", sales["item"].take(rng.permutation(len(sales))))
    return sales.append_column("coin", pa.array(coins[baskets.indices.to_numpy()]))


def noise(bench: Bench) -> None:
    table = Table("Findings in noise", ["Case", "Trials with a finding", "Target", "Result"])
    calls = {
        "shuffled items": "strongest_associations(noisy, basket, shuffled)",
        "random target": "contrast_itemsets(noisy, basket, item, coin)",
    }
    paths = {"Complete Journey by type": journey(bench, "product_type"), "Groceries": bench.sales("groceries.parquet")}
    for store, path in paths.items():
        for noise_kind, call in calls.items():
            if not bench.wants(name := f"{noise_kind}: {store}"):
                continue
            sales, false_alarms = pq.read_table(path), 0
            with sqlmine.connect() as con:
                for seed in range(TRIALS):
                    con.register("noisy", _with_noise(sales, seed))
                    false_alarms += bool(con.execute(f"FROM {call}").fetchall())
            table.add(name, f"{false_alarms} of {TRIALS}", "at most 1", verdict(false_alarms <= 1))


def run(bench: Bench) -> None:
    targets = Targets(bench, "Findings")
    defaults(bench, targets)
    harder(bench, targets)
    noise(bench)
