"""Looking for cliffs: thresholds that the workloads don't use, on every data set, and shapes that they lack."""

from benchmarks.bench import Bench
from benchmarks.generated import SHAPES, shape
from benchmarks.ours import mining, time_sql
from benchmarks.tables import Targets
from benchmarks.workloads import EACH_TARGET, METHOD

MIN_COUNTS = {
    "chess": {"maximal": 1100, "nonderivable": 100},
    "mushroom": {"frequent": 700, "closed": 3},
    "connect": {"frequent": 54_000},
    "retail": {"closed": 6},
    "T10I4D100K": {"maximal": 8, "nonderivable": 100},
    "BMS-WebView-1": {"frequent": 36},
    "BMS-WebView-2": {"closed": 5},
    "journey": {"maximal": 10},
    "journey_categories": {"closed": 250},
    "groceries.parquet": {"nonderivable": 3},
    "online_retail.parquet": {"closed": 60},
    "completejourney_transactions.parquet": {"frequent": 12},
    "bakery_BreadBasket_DMS.csv": {"maximal": 1},
    "fruithut.parquet": {"frequent": 6},
    "genes": {"closed": 9, "maximal": 9, "nonderivable": 10},
    "short_baskets": {"closed": 20},
    "huge_among_small": {"frequent": 7, "closed": 5, "maximal": 4},
}
TOTALS = "SELECT count(*), sum(size), sum(count) FROM result WHERE size > 0"


def run(bench: Bench) -> None:
    targets = Targets(bench, "Other thresholds and shapes", METHOD)
    for data, min_counts in MIN_COUNTS.items():
        for kind, min_count in min_counts.items():
            if bench.wants(name := f"{kind} {data} {min_count}"):
                sales = shape(bench, data) if data in SHAPES else bench.sales(data)
                ours = time_sql(mining(kind, min_count=min_count), {"sales": sales}, TOTALS)
                targets.faster(name, ours, bench.race_all_peers(kind, sales, min_count), EACH_TARGET)
