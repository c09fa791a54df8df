"""Itemsets that were mined into a file count the same when the loader reads them back."""

import csv
import io
from collections import Counter
from itertools import combinations

import pytest
from typer.testing import CliRunner

import sqlmine
from sqlmine.cli import app
from sqlmine.loading import load, open_table

ITEMS = ["tea", "nuts, salted", '12" pie', "Ben's", "[x]", "a]b", "{y}", "back\\slash"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_itemsets_saved_and_read_back(con, save, tmp_path, suffix):
    baskets = [ITEMS[:5], ITEMS[3:], ITEMS[::2]]
    rows = [(number, item) for number, basket in enumerate(baskets) for item in basket]
    csv.writer(text := io.StringIO()).writerows([("basket", "item"), *rows])
    (file,) = save(text.getvalue())
    saved = tmp_path / f"itemsets.{suffix}"
    words = ["mine", "frequent", file, "--min-count", 1, "--output", saved]
    assert CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).exit_code == 0

    load(con, [file], "t")
    sqlmine.register(con)
    query = f"SELECT itemset, count FROM count_itemsets({open_table(con, [saved])}, t, basket, item)"
    subsets = (subset for basket in baskets for size in range(5) for subset in combinations(basket, size + 1))
    assert {frozenset(items): count for items, count in con.execute(query).fetchall()} == Counter(
        map(frozenset, subsets)
    )
