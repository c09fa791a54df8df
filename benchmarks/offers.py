"""Partners and offers: how quick they are, and how often a customer then buys what was offered."""

from pathlib import Path

import sqlmine
from benchmarks.bench import Bench
from benchmarks.findings import journey
from benchmarks.ours import time_sql
from benchmarks.tables import Table, Targets, verdict

PARTNERS = "FROM also_bought(sales, basket, item, top := 20)"
OFFERS = "FROM recommend(rules, sales, basket, item, top := 10, rank_by := 'score', fill := true)"
MOST_AS_FIRST_PARTNER = 0.1

# Each with its sales, and the precision to reach: that of cosine item-kNN.
HELD_OUT = {
    "Complete Journey, after week 44": (
        """SELECT household_id AS basket, product_id AS item, week > 44 AS is_late
           FROM '{}/completejourney_transactions.parquet'""",
        0.068,
    ),
    "Online Retail, from October 2011": (
        """SELECT CustomerID AS basket, StockCode AS item, InvoiceDate >= '2011-10-01' AS is_late
           FROM '{}/online_retail.parquet' WHERE Quantity > 0 AND CustomerID IS NOT NULL""",
        0.083,
    ),
}


def history(sales: str, folder: Path) -> str:
    return f"SELECT DISTINCT basket, item FROM ({sales.format(folder)}) WHERE NOT is_late"


def precisions(sales: str, folder: Path) -> list[float]:
    """Of ten offers to each known customer who then bought something new: by partners, and by best sellers."""
    with sqlmine.connect() as con:
        con.execute(f"CREATE TABLE sales AS {history(sales, folder)}")
        con.execute(
            f"""CREATE TABLE bought AS SELECT DISTINCT basket, item
                FROM ({sales.format(folder)}) SEMI JOIN sales USING (basket) ANTI JOIN sales USING (basket, item)"""
        )
        ((customers,),) = con.execute("SELECT count(DISTINCT basket) FROM bought").fetchall()
        hits = []
        for change in (f"CREATE TABLE rules AS {PARTNERS}", "DELETE FROM rules"):
            con.execute(change)
            hits += con.execute(f"SELECT count(*) FROM ({OFFERS}) SEMI JOIN bought USING (basket, item)").fetchall()[0]
    return [own / (10 * customers) for own in hits]


def share_of_commonest_first_partner(sales: Path) -> float:
    query = f"""SELECT max(share) FROM (
                    SELECT count(*) / sum(count(*)) OVER () AS share
                    FROM also_bought('{sales}', basket, item, top := 1) GROUP BY consequent)"""
    with sqlmine.connect() as con:
        return con.execute(query).fetchall()[0][0]


def speed(bench: Bench) -> None:
    targets, folder = Targets(bench, "Partners, offers and names"), bench.data / "business"
    by_product, partners = {"sales": journey(bench, "product_id")}, "FROM also_bought(sales, basket, item)"
    if bench.wants(name := "also_bought: every product of Complete Journey"):
        targets.under(name, time_sql(partners, by_product), 1)
    if bench.wants(name := "name_items: those partners"):
        tables = by_product | {"rules": partners, "products": folder / "completejourney_products.parquet"}
        query = "FROM name_items(rules, products, product_id, product_type)"
        targets.add(name, time_sql(query, tables, runs=2), [], "-", "-")
    for split, (sales, _) in HELD_OUT.items():
        tables = {"sales": history(sales, folder)}
        if bench.wants(name := f"also_bought, customers as baskets: {split}"):
            targets.add(name, time_sql(PARTNERS, tables, runs=2), [], "-", "-")
        if bench.wants(name := f"recommend by score, customers as baskets: {split}"):
            targets.add(name, time_sql(OFFERS, tables | {"rules": PARTNERS}, runs=2), [], "-", "-")


def quality(bench: Bench) -> None:
    table = Table("Quality of partners and offers", ["Case", "sqlmine", "Best sellers", "Target", "Result"])
    for item in ("product_id", "product_type"):
        if bench.wants(name := f"items with the same first partner: Complete Journey by {item}"):
            share = share_of_commonest_first_partner(journey(bench, item))
            target = f"at most {MOST_AS_FIRST_PARTNER:.0%}"
            table.add(name, f"{share:.1%}", "-", target, verdict(share <= MOST_AS_FIRST_PARTNER))
    for split, (sales, least) in HELD_OUT.items():
        if bench.wants(name := f"precision at 10: {split}"):
            ours, best_sellers = precisions(sales, bench.data / "business")
            table.add(name, f"{ours:.2%}", f"{best_sellers:.2%}", f"at least {least:.1%}", verdict(ours >= least))


def run(bench: Bench) -> None:
    speed(bench)
    quality(bench)
