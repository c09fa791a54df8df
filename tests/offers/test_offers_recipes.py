"""The recipes for findings and offers, against what is planted in the store and what plain Python counts there."""

import csv
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import naive_offers
import pytest
from sqlmine.sample_data import load_store
from sqlmine.sample_data.generate import PLANTED, PRODUCTS

ROOT = Path(__file__).parents[2]
SALES = list(csv.DictReader((ROOT / "sample_data/store/sales.csv").read_text().splitlines()))
CATEGORIES = {sku: category for sku, _, category, *_ in PRODUCTS}
SKUS = {name: sku for sku, name, *_ in PRODUCTS}


@pytest.fixture
def recipe(con):
    load_store(con)
    return lambda name: con.execute((ROOT / "sql" / f"{name}.sql").read_text()).fetchall()


def bought(key="order_id", since="2025", before="2026"):
    baskets = defaultdict(set)
    for sale in SALES:
        if since <= sale["sold_on"] < before:
            baskets[sale[key]].add(sale["product"])
    return baskets


def count(itemset, baskets):
    return sum(basket >= set(itemset) for basket in baskets.values())


def planted_across_categories(*sizes):
    parts = {part for pattern in PLANTED for size in sizes for part in combinations(sorted(pattern.products), size)}
    return {part for part in parts if len({CATEGORIES[sku] for sku in part}) == len(part)}


def test_across_departments(recipe):
    counts = {tuple(SKUS[name] for name in row[0]): row[1] for row in recipe("across_departments")}
    assert len(counts) == 20
    assert counts.keys() <= planted_across_categories(2, 3)
    orders = bought()
    assert counts == {itemset: count(itemset, orders) for itemset in counts}


def test_what_changed(recipe):
    rows, third, fourth = recipe("what_changed"), bought(since="2025-07", before="2025-10"), bought(since="2025-10")
    assert [row[2:4] for row in rows] == [(count(row[1], third), count(row[1], fourth)) for row in rows]
    for change, (has, lacks) in {"rose": (4, 3), "fell": (3, 4)}.items():
        seasonal = [pattern for pattern in PLANTED if has in pattern.quarters and lacks not in pattern.quarters]
        found = {sku for row in rows if row[0] == change for sku in row[1]}
        assert found == {sku for pattern in seasonal for sku in pattern.products}


def test_new_this_week(recipe):
    week = bought(since="2025-10-01", before="2025-10-08")
    expected = [([sku], count([sku], week)) for sku in ("mulling spices", "red wine")]
    assert [row[:2] for row in recipe("new_this_week")] == expected


def test_nothing_is_new_in_a_week_like_those_before_it(recipe, con):
    con.execute("UPDATE sales SET sold_on = sold_on + 14 WHERE quarter(sold_on) > 2")
    con.execute("DELETE FROM sales WHERE year(sold_on) > 2025")
    assert recipe("new_this_week") == []


def test_findings_with_categories(recipe, con):
    """Lemons go with each of sixty wines, but too seldom with any one."""
    con.execute(
        """INSERT INTO products (sku, category)
           SELECT 'wine ' || range, 'wine' FROM range(60) UNION ALL SELECT 'lemons', 'citrus';
           INSERT INTO sales (order_id, customer_id, product)
           SELECT 100 * range + 1, customer_id, unnest(['lemons', 'wine ' || range])
           FROM range(60) JOIN (SELECT DISTINCT order_id, customer_id FROM sales) ON order_id = 100 * range + 1"""
    )
    counts = {tuple(row[0]): row[1] for row in recipe("findings_with_categories")}
    assert counts.keys() == planted_across_categories(2) | {("any wine", "lemons")}
    assert counts["any wine", "lemons"] == 60


def test_offers_held_out(recipe):
    history, later = bought("customer_id", before="2025-10"), bought("customer_id", since="2025-10")
    baskets, new = list(history.values()), [later[customer] - history[customer] for customer in history]
    expected = []
    for method, rules in {"best sellers": [], "partners": naive_offers.also_bought(baskets, top=20)}.items():
        offers = [row for row in naive_offers.recommend(rules, baskets, 10, "score", True) if new[row["basket"]]]
        hits = sum(row["item"] in new[row["basket"]] for row in offers)
        expected.append((method, len(offers), hits, round(hits / len(offers), 4)))
    assert recipe("offers_held_out") == expected
