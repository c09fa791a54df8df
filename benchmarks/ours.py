"""sqlmine as a contestant: through SQL, Python and the command line."""

import sys
import time
from functools import partial
from pathlib import Path

import duckdb
import psutil
import pyarrow.parquet as pq

import sqlmine
from benchmarks.measure import PEER_LIMIT, THREADS, Outcome, Trial, measure, program_trial
from sqlmine.functions import TABLE_FUNCTIONS

ROW_COUNT = "SELECT count(*) FROM result"
# For comparing two queries whose results have the same columns.
FINGERPRINT = "SELECT count(*), sum(hash(result)) FROM result"
LOAD_NUMBA = "WITH tiny AS (SELECT 1 AS item) FROM frequent_itemsets(tiny, item := item, min_count := 1)"


def function_for(kind: str) -> str:
    return next(name for name, own in TABLE_FUNCTIONS.items() if own.command and own.command.kind == kind)


def mining(kind: str, source: str = "sales", **options) -> str:
    """Return the query that mines `source`; the options' values are SQL."""
    named = "".join(f", {name} := {value}" for name, value in options.items())
    return f"FROM {function_for(kind)}({source}, basket, item{named})"


def time_sql(query: str, tables: dict[str, Path | str], answer: str = ROW_COUNT, runs: int = 4, **config) -> Outcome:
    """Time `CREATE TABLE result AS query`, once `tables` are stored, each from a file or a query."""
    return measure(partial(_prepare_sql, query, tables, answer, config, mines=True), runs)


def time_plain_sql(query: str, tables: dict[str, Path | str], label: str, answer: str = ROW_COUNT) -> Outcome:
    """The same for a query that needs nothing of sqlmine."""
    return measure(partial(_prepare_sql, query, tables, answer, {}, mines=False), runs=2, limit=PEER_LIMIT, label=label)


def _prepare_sql(query: str, tables: dict[str, Path | str], answer: str, config: dict, mines: bool) -> Trial:
    con = (sqlmine if mines else duckdb).connect(config={"threads": THREADS} | config)
    con.execute("SET enable_progress_bar = false")
    for name, source in tables.items():
        con.execute(f"CREATE TABLE {name} AS " + (f"FROM '{source}'" if isinstance(source, Path) else source))
    if mines:
        con.execute(LOAD_NUMBA).fetchall()  # it belongs to the process's base memory

    def inspect(_) -> dict:
        last_run = dict(con.execute("SELECT name, value FROM sqlmine_last_run()").fetchall()) if mines else {}
        fields = {
            "search_seconds": last_run.get("search_seconds", Outcome.search_seconds),
            "facts": last_run,
            "answer": con.execute(answer).fetchall()[0],
            "result_bytes": sum(batch.nbytes for batch in con.sql("FROM result").to_arrow_reader()),
        }
        con.execute("DROP TABLE result")
        return fields

    return Trial(lambda: con.execute(f"CREATE TABLE result AS {query}").fetchall(), inspect)


def time_on_cluster(query: str, warm_up: str, workers: int, **config) -> Outcome:
    """Time a query on one-thread workers. They and the scheduler are processes of their own."""
    return measure(partial(_prepare_cluster, query, warm_up, workers, config), runs=1)


def _bytes_read() -> int:
    return psutil.Process().io_counters().read_chars


def _prepare_cluster(query: str, warm_up: str, workers: int, config: dict) -> Trial:
    from distributed import Client, SubprocessCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    client = Client(cluster := SubprocessCluster(n_workers=workers, **settings))
    client.wait_for_workers(workers)
    con = sqlmine.connect(config={"threads": THREADS} | config, executor=client)
    con.execute(f"SET enable_progress_bar = false; SELECT count(*) {warm_up}").fetchall()

    def run() -> dict:
        read, began, busy = sum(client.run(_bytes_read).values()), time.perf_counter(), time.process_time()
        con.execute(f"CREATE TABLE result AS {query}").fetchall()
        share = (time.process_time() - busy) / (time.perf_counter() - began)
        return {"busy": share, "bytes read": sum(client.run(_bytes_read).values()) - read}

    def inspect(facts: dict) -> dict:
        client.close()
        cluster.close()
        return {"facts": facts, "answer": con.execute(FINGERPRINT).fetchall()[0]}

    return Trial(run, inspect)


def time_python(function: str, arguments: list[Path | str], options: dict, runs: int) -> Outcome:
    """Time a Python twin from pandas frames, read from the Parquet files among `arguments`, to an Arrow table."""
    return measure(partial(_prepare_python, function, arguments, options), runs)


def _prepare_python(function: str, arguments: list[Path | str], options: dict) -> Trial:
    duckdb.execute(f"SET threads = {THREADS}; SET enable_progress_bar = false")
    given = [pq.read_table(value).to_pandas() if isinstance(value, Path) else value for value in arguments]
    return Trial(
        lambda: getattr(sqlmine, function)(*given, **options).to_arrow_table(), lambda table: {"answer": (len(table),)}
    )


def time_command(arguments: list, output: Path | None = None, runs: int = 3, **environment: str) -> Outcome:
    """Time the `sqlmine` command from start to exit. The answer is the number of rows in its Parquet `output`."""
    return measure(partial(_prepare_command, arguments, output, environment), runs)


def _prepare_command(arguments: list, output: Path | None, environment: dict[str, str]) -> Trial:
    def inspect(_) -> dict:
        if not output:
            return {}
        rows = pq.read_metadata(output).num_rows
        output.unlink()
        return {"answer": (rows,)}

    return program_trial([Path(sys.executable).with_name("sqlmine"), *arguments], inspect, environment)
