"""The on-disk cache of compiled kernels."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import assert_matches_definition, create_sales, in_subprocess, random_baskets

import sqlmine


def mine_once():
    baskets = random_baskets(1)
    with sqlmine.connect() as con:
        con.execute("SET enable_progress_bar = false")  # DuckDB draws its own on standard output
        create_sales(con, baskets)
        assert assert_matches_definition(con, "frequent_itemsets", baskets, min_count=2) > 0


@pytest.mark.slow
def test_two_processes_compiling_at_once_leave_a_cache_that_works(tmp_path):
    def run():
        return in_subprocess(mine_once, timeout=600, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})

    def cached_files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb[ic]")}

    with ThreadPoolExecutor(2) as pool:
        cold_runs = [pool.submit(run) for _ in range(2)]
    assert any("compil" in future.result().stderr.lower() for future in cold_runs)
    assert all(future.result().stdout == "" for future in cold_runs)

    compiled = cached_files()
    assert compiled
    assert "compil" not in run().stderr.lower()
    assert cached_files() == compiled

    emptied = min(tmp_path.rglob("*tally*.nbi"))
    emptied.write_bytes(b"")
    assert run().stderr.count("compiling") == 1
    assert emptied.stat().st_size
