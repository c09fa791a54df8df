"""The queries that people really run: names for items, text for keys, ordinary thresholds, and a cold process."""

from dataclasses import replace
from pathlib import Path

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.datasets import business_rows
from benchmarks.generated import scattered_copies
from benchmarks.measure import Outcome
from benchmarks.ours import mining, time_command, time_sql
from benchmarks.tables import Ratio, Targets, fastest, seconds

NAMED = {
    "Online Retail": ("SELECT InvoiceNo AS basket, Description AS item FROM '{}/online_retail.parquet'", (250, 48)),
    "Complete Journey": (
        """SELECT basket_id::VARCHAR AS basket, product_type AS item
           FROM '{0}/completejourney_transactions.parquet'
           JOIN '{0}/completejourney_products.parquet' USING (product_id)
           ORDER BY basket_id""",
        (150, 25),
    ),
}
TOTALS = "SELECT count(*), sum(count) FROM result"
ARULES_GROCERIES_RULES = 15  # at support 0.01 and confidence 0.5


def _without_storing(ours: Outcome, query: str, tables: dict) -> Outcome:
    storing = time_sql("FROM found", tables | {"found": query}, runs=3)
    return replace(ours, seconds=ours.seconds - storing.seconds, label=f"without {seconds(storing.seconds)}")


def _integer_twin(sales: Path) -> str:
    return f"""SELECT (dense_rank() OVER (ORDER BY basket))::INTEGER AS basket,
                      if(item IS NULL, NULL, dense_rank() OVER (ORDER BY item))::INTEGER AS item
               FROM '{sales}' ORDER BY basket"""


def names(bench: Bench, targets: Targets) -> None:
    ratios = []
    for data, (rows, counts) in NAMED.items():
        for min_count in counts:
            if not bench.wants(name := f"names: {data} {min_count}"):
                continue
            sales = bench.parquet(data, rows.format(bench.data / "business"))
            grouped = bench.parquet(
                f"{data} grouped", f"SELECT DISTINCT * FROM '{sales}' WHERE item NOT NULL ORDER BY 1"
            )
            query = mining("frequent", min_count=min_count)
            ours, others = (
                time_sql(query, {"sales": sales}, TOTALS),
                bench.race(peers.pyfim("frequent", grouped, min_count)),
            )
            targets.faster(name, ours, others, 2)
            ratios.append(Ratio.of(fastest(others), ours.seconds))
            integers = replace(time_sql(query, {"sales": _integer_twin(sales)}, TOTALS), label="integers")
            targets.within(f"{name}, less storing", _without_storing(ours, query, {"sales": sales}), integers, 1.3)
    if ratios:
        targets.note("names: geometric mean", Ratio.geometric_mean(ratios).judged(5))


def shuffled_text(bench: Bench, targets: Targets) -> None:
    if not bench.wants(name := "text: 11M shuffled rows"):
        return
    integers = scattered_copies(bench, 10, rare_items=100_000)
    as_text = {"sales": f"SELECT 'order-' || basket AS basket, 'product number ' || item AS item FROM '{integers}'"}
    query = mining("frequent", min_count=2500)
    plain = replace(time_sql(query, {"sales": integers}, TOTALS, runs=3), label="integers")
    targets.within(name, time_sql(query, as_text, TOTALS, runs=3), plain, 1.6)


def small_queries(bench: Bench, targets: Targets) -> None:
    if bench.wants(name := "tiny: 30 rows"):
        tiny = {"sales": "SELECT range // 3 AS basket, range % 5 AS item FROM range(30)"}
        targets.under(name, time_sql(mining("frequent", min_count=2), tiny, runs=30), 0.003)
    if bench.wants(name := "groceries: rules at support 0.01"):
        query = mining("rules", min_support=0.01, min_confidence=0.5)
        ours = time_sql(query, {"sales": business_rows(bench.data, "groceries.parquet")}, runs=10)
        targets.under(name, ours, 0.03, (ARULES_GROCERIES_RULES,))


def start_up(bench: Bench, targets: Targets) -> None:
    cache, groceries = str(bench.temporary / "empty_kernel_cache"), bench.data / "business" / "groceries.parquet"
    options = [groceries, "--basket", "basket_id", "--item", "item", "--min-support", 0.01]
    if bench.wants(name := "start-up: --help"):
        targets.under(name, time_command(["--help"]), 0.5)
    if bench.wants(name := "start-up: demo, warm"):
        targets.under(name, time_command(["demo"]), 3)
    if bench.wants(name := "start-up: mine rules on Groceries"):
        targets.under(name, time_command(["mine", "rules", *options, "--min-confidence", 0.5]), 0.7)
    if bench.wants(name := "start-up: the first demo, compiling"):
        targets.under(name, time_command(["demo"], runs=1, NUMBA_CACHE_DIR=cache), 6.5)
        for kind in ("frequent", "closed", "maximal", "nonderivable"):
            first = time_command(["mine", kind, *options], runs=1, NUMBA_CACHE_DIR=cache)
            targets.under(f"start-up: then the first mine {kind}", first, 3.5)


def run(bench: Bench) -> None:
    targets = Targets(bench, "Everyday queries", "pyfim gets lists of names that are already grouped into baskets.")
    for section in (names, shuffled_text, small_queries, start_up):
        section(bench, targets)
