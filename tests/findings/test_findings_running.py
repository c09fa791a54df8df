"""Findings from the command line, on a cluster, and under an interrupt."""

import json
import threading
import time

import duckdb
import pyarrow.parquet as pq
import pytest
from findings_support import FUNCTIONS, create_store, found, query, store_table
from naive_findings import Basket
from random_stores import random_case
from support import random_baskets
from typer.testing import CliRunner

import sqlmine
from sqlmine.cli import app
from sqlmine.mining.findings import miner

BASKETS, _ = random_case(7)
OPTIONS = {"customer": True, "adjust_for": True, "min_surprise": 0, "top": 7}


@pytest.mark.parametrize(("kind", "function"), list(zip(["associations", "contrasts"], FUNCTIONS, strict=True)))
def test_the_command_line_gives_the_same_rows_or_says_how_to_look_lower(con, tmp_path, kind, function):
    create_store(con, BASKETS)
    pq.write_table(store_table(BASKETS), path := tmp_path / "sales.parquet")
    command = ["mine", kind, str(path), "--basket", "basket", "--item", "item", "--format", "json"]
    command += ["--target", "target"] * (kind == "contrasts")
    flags = ["--customer", "customer", "--adjust-for", "segment", "--min-surprise", "0", "--top", "7"]
    printed = json.loads(CliRunner().invoke(app, [*command, *flags]).stdout)
    wanted = [(row["itemset"], row["surprise"]) for row in found(con, function, **OPTIONS)]
    assert [(tuple(row["itemset"]), row["surprise"]) for row in printed] == wanted != []
    assert "--min-surprise 0" in CliRunner().invoke(app, [*command, "--min-count", "9999"]).stderr


def test_a_cluster_gives_the_same_rows(con, monkeypatch):
    distributed = pytest.importorskip("distributed")
    create_store(con, BASKETS)
    cases = [(function, OPTIONS | more) for function in FUNCTIONS for more in ({}, {"per": True})]
    wanted = [found(con, function, **options) for function, options in cases]
    monkeypatch.setattr(miner, "fits_in_memory", lambda *_: False)
    settings = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(processes=True, **settings) as cluster,
        distributed.Client(cluster) as client,
        sqlmine.connect(executor=client) as clustered,
    ):
        create_store(clustered, BASKETS)
        assert [found(clustered, function, **options, partitions=2) for function, options in cases] == wanted


@pytest.mark.parametrize("function", FUNCTIONS)
def test_an_endless_search_stops_and_the_connection_goes_on(con, function):
    dense = random_baskets(1, 1000, 150, 0.6)
    create_store(con, [Basket(frozenset(items), target=number % 2 == 0) for number, items in enumerate(dense)])
    wanted = found(con, function, min_surprise=0, max_size=2)

    def interrupt_the_search():
        while (sqlmine.progress(con) or [None])[0] != "searching":
            time.sleep(0.01)
        con.interrupt()

    threading.Thread(target=interrupt_the_search, daemon=True).start()
    with pytest.raises(duckdb.InterruptException):
        con.execute(query(function, min_size=9, min_surprise=0.1)).fetchall()
    assert found(con, function, min_surprise=0, max_size=2) == wanted
