"""The public data sets and their workloads, as DuckDB tables of `basket, item`."""

import csv
from dataclasses import dataclass
from pathlib import Path

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CHECKSUM_MODULUS = 1_000_000_007

# Each business file's basket and item columns.
BUSINESS_COLUMNS = {
    "groceries.parquet": ("basket_id", "item"),
    "online_retail.parquet": ("InvoiceNo", "StockCode"),
    "completejourney_transactions.parquet": ("basket_id", "product_id"),
    "bakery_BreadBasket_DMS.csv": ("Transaction", "Item"),
    "fruithut.parquet": ("basket_id", "item"),
}


@dataclass(frozen=True)
class Workload:
    kind: str
    data: str
    min_count: int
    digest: tuple[int, ...]
    recorded_seconds: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.kind} {self.data} {self.min_count}"


def read_workloads(data: Path) -> list[Workload]:
    with open(data / "workloads.csv", newline="") as file:
        return [
            Workload(
                row["kind"],
                row["data"],
                int(row["min_count"]),
                tuple(int(row[column]) for column in ("rows", "total_size", "total_count", "checksum")),
                {column.removesuffix("_s"): text for column, text in row.items() if column.endswith("_s") and text},
            )
            for row in csv.DictReader(file)
        ]


def fimi_rows(data: Path, name: str) -> str:
    """Return a query for a FIMI file's rows, in basket order."""
    return f"""
        SELECT basket::INTEGER AS basket, unnest(string_split(trim(line), ' '))::INTEGER AS item
        FROM (SELECT row_number() OVER () AS basket, line
              FROM read_csv('{data / "fimi" / name}.dat.gz', columns = {{'line': 'VARCHAR'}}, auto_detect = false))"""


def business_rows(data: Path, name: str) -> str:
    """Return a query for a business file's rows, as they were published."""
    basket, item = BUSINESS_COLUMNS[name]
    return f"SELECT {basket} AS basket, {item} AS item FROM '{data / 'business' / name}'"


def digest_query(itemsets: str) -> str:
    """Return a query for the rows, total size, total count and checksum of a table's non-empty itemsets."""
    return f"""SELECT count(*), sum(len(itemset)), sum(count), sum(count::HUGEINT * total * total) % {CHECKSUM_MODULUS}
               FROM (SELECT itemset, count, list_sum(itemset) AS total FROM {itemsets} WHERE len(itemset) > 0)"""
