"""Time loading against DuckDB's read_csv on the same bytes: python -m benchmarks loading [ROWS [FILE...]]"""

import multiprocessing
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import duckdb

from sqlmine.cli.load import DEFAULT_MEMORY_LIMIT
from sqlmine.loading import load

RUNS = 2
LONG = """SELECT i // 10 AS order_id, '{name} ' || hash(i) % 5000 AS product, 1 + i % 7 AS quantity,
    (hash(i) % 9999) / 100 AS price FROM range($rows) r(i)"""
LINES = """SELECT array_to_string(['{prefix}' || hash(i, j) % 5000 FOR j IN range((1 + hash(i) % 19)::INT)], '{mark}')
    AS items FROM range($rows // 10) r(i)"""
FLAGS = ", ".join(f"(hash(i, {column}) % 4 = 0)::INT AS {chr(97 + column)}" for column in range(20))
# The same table of baskets and items that a load gives, with no checks.
SPLIT_LINES = """SELECT basket, unnest(string_split(line, '{mark}'))::{type} AS item FROM
    (SELECT row_number() OVER () AS basket, line FROM read_csv($file, delim = '', columns = {{line: 'VARCHAR'}}))"""
UNPIVOT = """SELECT basket, item FROM (SELECT row_number() OVER () AS basket, * FROM read_csv($file))
    UNPIVOT (flag FOR item IN (COLUMNS(* EXCLUDE basket))) WHERE flag = 1"""


class Case(NamedTuple):
    contents: str
    csv_options: str = "HEADER"
    baseline: str = "FROM read_csv($file)"
    encoding: str = "utf-8"


BARE = "HEADER false, QUOTE ''"
CASES = {
    "long.csv": Case(LONG.format(name="product")),
    "quoted.csv": Case(LONG.format(name="product"), "HEADER, FORCE_QUOTE *"),
    "latin-1.csv": Case(
        LONG.format(name="crème brûlée"), baseline="FROM read_csv($file, encoding = 'latin-1')", encoding="latin-1"
    ),
    "utf-16.csv": Case(
        LONG.format(name="product"), baseline="FROM read_csv($file, encoding = 'utf-16')", encoding="utf-16"
    ),
    "fimi.dat": Case(LINES.format(prefix="", mark=" "), BARE, SPLIT_LINES.format(mark=" ", type="INT")),
    "ragged.csv": Case(LINES.format(prefix="product ", mark=","), BARE, SPLIT_LINES.format(mark=",", type="VARCHAR")),
    "lists.csv": Case(
        f"SELECT row_number() OVER () AS id, * FROM ({LINES.format(prefix='product ', mark=',')})",
        baseline="SELECT id, string_split(items, ',') AS items FROM read_csv($file)",
    ),
    "onehot.csv": Case(f"SELECT {FLAGS} FROM range($rows // 5) r(i)", baseline=UNPIVOT),
}


def write(case: Case, rows: int, file: Path) -> None:
    plain = file.with_name("plain.csv")
    contents = case.contents.replace("$rows", str(rows))
    duckdb.execute(f"SET enable_progress_bar = false; COPY ({contents}) TO '{plain}' ({case.csv_options})")
    with plain.open(encoding="utf-8") as source, file.open("w", encoding=case.encoding) as target:
        shutil.copyfileobj(source, target)


def measure(file: Path, query: str | None) -> tuple[float, float]:
    """The best seconds and the peak megabytes for the query, or without one for sqlmine."""
    seconds = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            with duckdb.connect(f"{folder}/a.duckdb", config={"memory_limit": DEFAULT_MEMORY_LIMIT}) as con:
                con.execute("SET enable_progress_bar = false")
                if query:
                    con.execute(f"CREATE TABLE t AS {query}".replace("$file", f"'{file}'"))
                else:
                    load(con, [file], "t")
            seconds.append(time.perf_counter() - start)
    return min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 20_000_000
    fresh_processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes as pool:
        for name in sys.argv[2:] or CASES:
            file = Path(folder, name)
            pool.submit(write, CASES[name], rows, file).result()
            theirs, _ = pool.submit(measure, file, CASES[name].baseline).result()
            ours, peak = pool.submit(measure, file, None).result()
            print(f"{name:11} read_csv {theirs:.2f} s, sqlmine {ours:.2f} s, {ours / theirs:.2f}x, peak {peak:.0f} MB")
            file.unlink()
