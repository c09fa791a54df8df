"""The Python twin, the command line and the recipe."""

import csv
import io
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import naive_values
import pandas as pd
import pytest
from sqlmine.sample_data import load_store
from typer.testing import CliRunner

import sqlmine
from sqlmine.cli import app

RECIPE = Path(__file__).parents[2] / "sql" / "best_bundles.sql"
LINES = "order,product,units,price\n1,tv,1,900.10\n1,cable,2,10.05\n2,tv,1,800\n2,cable,1,15\n3,tv,-1,900.10\n"


def mined(*arguments):
    done = CliRunner().invoke(
        app, ["mine", "valuable", *map(str, arguments), "--format", "csv"], catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    return [(row["itemset"], Decimal(row["value"])) for row in csv.DictReader(io.StringIO(done.stdout))]


def test_the_python_twin(con):
    lines = pd.read_csv(io.StringIO(LINES))
    found = sqlmine.valuable_itemsets(lines, "order", "product", "units * price", top=2, con=con)
    assert found.fetchall() == [(["cable", "tv"], 2, 1735.2, 2, 2 / 3), (["tv"], 1, 800.0, 3, 1.0)]
    lines.loc[0, "price"] = float("nan")  # which is how pandas spells NULL
    found = sqlmine.valuable_itemsets(
        lines, "order", "product", "price", min_value=825.05, containing=["cable"], con=con
    )
    assert [row[:3] for row in found.fetchall()] == [(["cable", "tv"], 2, 825.05)]


def test_the_command_on_a_file(tmp_path):
    (path := tmp_path / "lines.csv").write_text(LINES)
    columns = [path, "--basket", "order", "--item", "product"]
    expected = [("[cable, tv]", Decimal("1735.2")), ("[tv]", 800)]
    assert mined(*columns, "--value", "units * price", "--min-value", "800") == expected
    assert mined(*columns, "--value", "units", "--top", 1, "--max-size", 1) == [("[cable]", 3)]
    with pytest.raises(AssertionError, match=r"--min-value 1000.*--top"):
        mined(*columns, "--value", "price", "--min-count", 2)


def test_the_command_on_a_file_of_spmf(tmp_path):
    (path := tmp_path / "utilities.txt").write_text("1 2:15:5 10\n2 3:7:3 4\n")
    assert mined(path, "--min-value", 13) == [("[1, 2]", 15), ("[2]", 13)]


def test_best_bundles(con):
    load_store(con)
    orders = defaultdict(list)
    lines = "SELECT order_id, product, quantity, price FROM sales JOIN products ON sku = product"
    for order, product, quantity, price in con.execute(lines).fetchall():
        orders[order].append((product, quantity * Decimal(str(price))))
    rows = con.execute(RECIPE.read_text()).fetchall()
    assert rows[0][0] == ["caviar", "champagne", "lobster"]
    assert rows[0][2] < len(orders) / 100
    for itemset, revenue, count, _ in rows:
        holders = [own for own in orders.values() if dict(own).keys() >= set(itemset)]
        total = sum(paid for own in holders for product, paid in own if product in itemset)
        assert (float(revenue), count) == (float(total), len(holders))
    pairs = naive_values.valuable_itemsets(orders.values(), top=10, min_size=2, max_size=2, min_count=20)
    expected = [(list(row["itemset"]), float(row["value"]), row["count"]) for row in pairs]
    found = [(itemset, float(revenue), count) for itemset, revenue, count, _ in rows if len(itemset) == 2]
    assert len(rows) == 10
    assert found == expected[: len(found)] != []
