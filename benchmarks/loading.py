"""Time loading against DuckDB's read_csv on the same bytes: python -m benchmarks loading [ROWS]"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

from sqlmine.cli.load import DEFAULT_MEMORY_LIMIT
from sqlmine.loading import load

LONG = """SELECT i // 10 AS order_id, 'product ' || hash(i) % 5000 AS product, 1 + i % 7 AS quantity,
    (hash(i) % 9999) / 100 AS price FROM range({rows}) r(i)"""
LINES = """SELECT array_to_string([{item} FOR j IN range((1 + hash(i) % 19)::INT)], '{delimiter}')
    FROM range({rows} // 10) r(i)"""
# The same table of baskets and items that a load gives, with no checks.
SPLIT_LINES = """SELECT basket, unnest(string_split(line, '{delimiter}'))::{type} AS item FROM
    (SELECT row_number() OVER () AS basket, line FROM read_csv($file, delim = '', columns = {{line: 'VARCHAR'}}))"""


def write(query: str, file: Path, has_header: bool) -> None:
    duckdb.execute(
        f"SET enable_progress_bar = false; COPY ({query}) TO '{file}' (FORMAT csv, QUOTE '', HEADER {has_header})"
    )


def measure(file: Path, query: str | None) -> tuple[float, float]:
    """Seconds and peak megabytes for the query, or without one for sqlmine."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with duckdb.connect(f"{folder}/a.duckdb", config={"memory_limit": DEFAULT_MEMORY_LIMIT}) as con:
            con.execute("SET enable_progress_bar = false")
            if query:
                con.execute(f"CREATE TABLE t AS {query}", {"file": str(file)})
            else:
                load(con, [file], "t")
        return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 20_000_000
    cases = {"long.csv": (LONG.format(rows=rows), "FROM read_csv($file)")}
    for name, prefix, delimiter, kind in ("fimi.dat", "", " ", "INT"), ("ragged.csv", "product ", ",", "VARCHAR"):
        contents = LINES.format(item=f"'{prefix}' || hash(i, j) % 5000", delimiter=delimiter, rows=rows)
        cases[name] = contents, SPLIT_LINES.format(delimiter=delimiter, type=kind)
    fresh_processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes as pool:
        for name, (contents, baseline) in cases.items():
            file = Path(folder, name)
            pool.submit(write, contents, file, name == "long.csv").result()
            theirs, _ = pool.submit(measure, file, baseline).result()
            ours, peak = pool.submit(measure, file, None).result()
            print(f"{name:11} read_csv {theirs:.2f} s, sqlmine {ours:.2f} s, {ours / theirs:.2f}x, peak {peak:.0f} MB")
