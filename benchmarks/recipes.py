"""Every recipe in sql/, as it is, on Complete Journey in the shape of the sample store."""

from functools import partial
from pathlib import Path

import sqlmine
from benchmarks.bench import Bench
from benchmarks.measure import THREADS, Trial, measure
from benchmarks.ours import LOAD_NUMBA
from benchmarks.tables import Targets

RECIPES = sorted((Path(__file__).parents[1] / "sql").glob("*.sql"))
LIMIT = 2  # seconds

# What counts as one item: 68,000 products, or their 2,000 types, which are in capitals and so unlike NAMED_ITEMS.
LEVELS = {"product": "product_id::VARCHAR", "type": "product_type"}
# The recipes name some items. These stand in for the best sellers of each level, so that no filter is idle.
NAMED_ITEMS = ["beer", "bread", "parmesan", "spaghetti", "tomato sauce", "butter", "jam"]

STORE = """
CREATE TABLE lines AS
SELECT *, {level} AS code
FROM '{folder}/completejourney_transactions.parquet' JOIN '{folder}/completejourney_products.parquet' USING (product_id)
WHERE code IS NOT NULL;

CREATE TABLE products AS
SELECT coalesce({named}[row_number() OVER (ORDER BY count(*) DESC, code)], code) AS sku, code,
       concat_ws(', ', min(product_type), min(package_size)) AS name,
       lower(coalesce(min(product_category), min(department))) AS category,
       avg(sales_value)::DECIMAL(6, 2) AS price, (avg(sales_value) / 4)::DECIMAL(6, 2) AS margin
FROM lines GROUP BY code;

CREATE TABLE sales AS
SELECT basket_id AS order_id, sku AS product, store_id, household_id AS customer_id,
       transaction_timestamp::DATE AS sold_on, quantity
FROM lines JOIN products USING (code) ORDER BY order_id;

CREATE TABLE stores AS SELECT DISTINCT store_id, 'store ' || store_id AS name, 'region ' || store_id % 5 AS region
FROM sales;

CREATE TABLE customers AS
SELECT DISTINCT household_id AS customer_id, coalesce(household_comp, 'unknown') AS segment
FROM lines LEFT JOIN '{folder}/completejourney_demographics.parquet' USING (household_id);

ALTER TABLE products DROP COLUMN code;
DROP TABLE lines;
"""


def store(bench: Bench, level: str) -> Path:
    path = bench.temporary / f"journey_by_{level}.duckdb"
    if not path.exists():
        with sqlmine.connect(path) as con:
            con.execute(STORE.format(level=LEVELS[level], folder=bench.data / "business", named=NAMED_ITEMS))
    return path


def _prepare(database: Path, recipe: Path) -> Trial:
    con = sqlmine.connect(config={"threads": THREADS})
    con.execute(f"SET enable_progress_bar = false; ATTACH '{database}' AS saved; COPY FROM DATABASE saved TO memory")
    con.execute(LOAD_NUMBA).fetchall()
    statements = con.extract_statements(recipe.read_text("utf-8"))

    def run() -> int:
        """Return the rows of the longest result."""
        return max(len(con.sql(statement).to_arrow_table()) for statement in statements)

    return Trial(run, lambda rows: {"answer": (rows,)})


def run(bench: Bench) -> None:
    targets = Targets(bench, "Recipes on Complete Journey")
    for level in LEVELS:
        for recipe in RECIPES:
            if bench.wants(name := f"{recipe.stem} by {level}"):
                # The first run may compile kernels.
                targets.under(name, measure(partial(_prepare, store(bench, level), recipe), runs=2), LIMIT)
