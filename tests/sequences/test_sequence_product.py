"""As members of the product: item types, Python, the command line, limits, threads, interrupts, the cluster."""

import csv
import json
import threading
from datetime import date, timedelta

import duckdb
import pyarrow.parquet as pq
import pytest
from sequence_support import FUNCTIONS, VISITS, create_visits, random_rows, sequence_counts, visits_table
from support import as_rows, call, fetch, mine, needs_shared_data, refusal, scalar, suggested_min_count
from typer.testing import CliRunner

import sqlmine
from benchmarks.datasets import DEFAULT_DATA
from benchmarks.sequences import ANSWER_COLUMNS, DIGEST
from sqlmine.cli import app
from sqlmine.mining.runtime.control import Control
from sqlmine.mining.sequences import miner

ROWS = random_rows(7, customers=300, most_rows=14, times=9, items=8)
LONG_HISTORY = "CREATE TABLE visits AS SELECT 1 AS customer, range AS time, range AS item FROM range(300)"


@pytest.mark.parametrize(
    "item",
    ["printf('%03d', item + 20)", "item::INTEGER", "item / 4", "DATE '2025-01-01' + item::INTEGER", "item::HUGEINT"],
)
def test_items_keep_their_type(con, item):
    create_visits(con, ROWS)
    as_typed = f"[[{item} FOR item IN step] FOR step IN sequence]"
    expected = fetch(con, f"SELECT {as_typed} AS s, count {call('frequent_sequences', VISITS, min_count=20)}")
    typed = call("frequent_sequences", f"visits, customer, time, {item}", min_count=20)
    assert fetch(con, f"SELECT sequence AS s, count {typed}") == expected != []
    rules = con.sql(call("sequential_rules", f"visits, customer, time, {item}", top=3))
    item_type = scalar(con, f"SELECT typeof({item}) FROM visits LIMIT 1")
    assert list(map(str, rules.types[:2])) == [f"{item_type}[][]", f"{item_type}[]"]


def test_an_item_may_be_a_list_and_a_customer_several_columns(con):
    create_visits(con, "ab c; ab - c; b a")
    con.execute("CREATE TABLE trips AS SELECT customer, time, list(item) AS items FROM visits GROUP BY ALL")
    assert sequence_counts(con, "trips, (customer % 2, customer // 2), time, items") == sequence_counts(con)


def test_the_python_twins_take_frames_and_a_timedelta():
    days = [date(2025, 1, day) for day in (1, 3, 1, 9, 1)]
    frame = visits_table(list(zip([1, 1, 2, 2, 3], days, "ababa", strict=True))).to_pandas()
    found = sqlmine.frequent_sequences(frame, "customer", "time", "item", min_count=2, min_size=2)
    assert found.fetchall() == [([["a"], ["b"]], 2, 2, 2 / 3)]
    for gap in (timedelta(days=2, hours=3), "2 days", 2):
        (rule,) = as_rows(sqlmine.sequential_rules(frame, "customer", "time", "item", top=5, max_gap=gap))
        assert (rule["count"], rule["antecedent_count"], rule["consequent_count"], rule["lift"]) == (1, 3, 2, 0.5)


@pytest.mark.parametrize(("kind", "column"), [("sequences", "sequence"), ("sequential-rules", "antecedent")])
def test_the_command_line(tmp_path, kind, column):
    path = tmp_path / "visits.csv"
    path.write_text("who,day,what\n1,2025-01-01,tea\n1,2025-01-08,jam\n2,2025-01-01,tea\n2,2025-03-01,jam\n")
    columns = ["--customer", "who", "--time", "day", "--item", "what"]
    options = ["--max-gap", "1 week", "--min-size", "2", "--top", "5", "--format", "json"]
    done = CliRunner().invoke(app, ["mine", kind, str(path), *columns, *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    (row,) = json.loads(done.stdout)
    assert (row[column][0], row["count"], row["support"]) == (["tea"], 1, 0.5)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("options", [{"min_count": 4}, {"min_count": 3, "max_gap": 2, "per": "region"}, {"top": 3000}])
def test_threads_and_partitions_change_nothing(con, function, options):
    create_visits(con, ROWS)
    con.execute("SET threads = 1")
    expected = mine(con, function, VISITS, **options)
    con.execute("SET threads = 7")
    assert (
        mine(con, function, VISITS, **options) == mine(con, function, VISITS, **options, partitions=5) == expected != []
    )


@pytest.mark.parametrize("function", FUNCTIONS)
def test_max_results_names_a_threshold_that_fits(con, function):
    create_visits(con, ROWS)
    message = refusal(con, call(function, VISITS, min_count=2, max_results=100), "max_results, 100", "top :=")
    assert 0 < len(mine(con, function, VISITS, min_count=suggested_min_count(message), max_results=100)) <= 100
    assert len(mine(con, function, VISITS, top=100, max_results=100)) == 100
    refusal(con, call(function, VISITS, top=101, max_results=100), "max_results")


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_runaway_is_refused(con, function):
    con.execute(f"SET memory_limit = '200MB'; {LONG_HISTORY}")
    refusal(con, call(function, VISITS, min_count=1), "memory_limit", "max_size := 3")


def test_top_and_min_size_do_not_wander_in_one_long_history(con):
    con.execute(LONG_HISTORY)
    best = mine(con, "frequent_sequences", VISITS, top=3, min_size=4)
    assert [row["sequence"] for row in best] == [((0,), (1,), (2,), (last,)) for last in (3, 4, 5)]
    (rule,) = mine(con, "sequential_rules", VISITS, top=1, consequent_in=[290], containing=[7])
    assert (rule["antecedent"], rule["consequent"]) == (((7,),), (290,))
    con.execute("DELETE FROM visits WHERE time >= 60")
    assert len(mine(con, "frequent_sequences", VISITS, min_count=1, min_size=59)) == 61


def test_too_many_required_items_are_refused(con):
    con.execute(LONG_HISTORY)
    refusal(con, call("frequent_sequences", VISITS, top=1, containing=list(range(61))), "containing", "60")


def test_an_interrupt_stops_a_search_that_finds_nothing(con):
    con.execute(LONG_HISTORY)
    expected, is_over = mine(con, "sequential_rules", VISITS, top=2), threading.Event()

    def interrupt_the_search():
        while not is_over.wait(0.05):
            if (sqlmine.progress(con) or [None])[0] == "searching":
                con.interrupt()

    stopper = threading.Thread(target=interrupt_the_search)
    stopper.start()
    try:
        with pytest.raises(duckdb.InterruptException):
            mine(con, "sequential_rules", VISITS, min_count=1, min_lift=2)
    finally:
        is_over.set()
        stopper.join()
    assert mine(con, "sequential_rules", VISITS, top=2) == expected


@pytest.mark.xdist_group("cluster")
def test_a_cluster_gives_the_same_rows(con, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    pq.write_table(visits_table(ROWS), path := tmp_path / "visits.parquet")
    arguments, options = (
        f"'{path}', customer, DATE '2025-01-01' + time::INTEGER, item",
        {"min_count": 15, "max_gap": "3 days"},
    )
    expected = [mine(con, function, arguments, **options) for function in FUNCTIONS]
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(processes=True, **settings) as cluster,
        distributed.Client(cluster) as client,
        sqlmine.connect(executor=client) as clustered,
    ):
        for is_cramped in (False, True):
            if is_cramped:
                monkeypatch.setattr(Control, "input_bytes", 20_000)
                monkeypatch.setattr(miner, "SMALL_BYTES", 0)
            with distributed.get_task_stream(client) as tasks:
                assert [
                    mine(clustered, function, arguments, **options, partitions=3) for function in FUNCTIONS
                ] == expected
            assert len(tasks.data) >= 6


@needs_shared_data
def test_the_recorded_answers_on_public_data(con):
    with (DEFAULT_DATA / "sequence_workloads.csv").open() as file:
        workloads = [workload for workload in csv.DictReader(file) if int(workload["rows"]) < 1_000_000]
    for workload in workloads:
        arguments = f"'{DEFAULT_DATA}/sequences/{workload['data']}.parquet', customer, time, item"
        options = {name: int(workload[name]) for name in ("min_count", "max_gap") if workload[name]}
        digest = con.execute(f"WITH result AS ({call('frequent_sequences', arguments, **options)}) {DIGEST}").fetchall()
        assert digest == [tuple(int(workload[column]) for column in ANSWER_COLUMNS)], workload["data"]
