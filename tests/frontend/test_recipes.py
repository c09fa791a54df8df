"""Each recipe's rows, against the same question answered in plain Python from the store's CSV files."""

from collections import Counter, defaultdict
from math import ceil
from statistics import mean

import pytest
from frontend_support import ROOT, rules_of, store_baskets, store_rows, subset_counts
from scipy.stats import false_discovery_control, hypergeom
from sqlmine.sample_data import load_store

BASKETS = store_baskets()
PAIRS = subset_counts(BASKETS.values(), 2)
PRODUCTS = {product["sku"]: product for product in store_rows("products")}
ORDERS = {int(sale["order_id"]): sale for sale in store_rows("sales")}
RECIPES = sorted((ROOT / "sql").glob("*.sql"))


def statements(con, name):
    return con.extract_statements((ROOT / "sql" / f"{name}.sql").read_text())


@pytest.fixture
def recipe(con):
    load_store(con)
    return lambda name: [con.execute(statement).fetchall() for statement in statements(con, name)][-1]


def quarter(sale):
    return (int(sale["sold_on"][5:7]) + 2) // 3


def to_two_places(value):
    return pytest.approx(value, abs=0.00501)


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_every_recipe_is_shown_and_tested(path):
    assert any(f"```sql\n{path.read_text()}```" in page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert any(f"def test_{path.stem}(" in tests.read_text() for tests in (ROOT / "tests").rglob("test_*.py"))


def test_basket_value(recipe):
    totals = {"price": Counter(), "margin": Counter()}
    for sale in store_rows("sales"):
        for column, total in totals.items():
            total[int(sale["order_id"])] += int(sale["quantity"]) * float(PRODUCTS[sale["product"]][column])
    expected = []
    for has in (True, False):
        orders = [order for order, basket in BASKETS.items() if ({"spaghetti", "tomato sauce"} <= basket) == has]
        averages = [to_two_places(mean(total[order] for order in orders)) for total in totals.values()]
        expected.append((has, len(orders), *averages))
    assert recipe("basket_value") == expected


def test_receipts(recipe):
    pairs = [pair for pair, count in PAIRS.items() if len(pair) == 2 and count >= 120]
    best = max(pairs, key=lambda pair: PAIRS[pair] / PAIRS[pair[:1]] / PAIRS[pair[1:]])
    expected = [(order, sorted(basket)) for order, basket in BASKETS.items() if basket >= set(best)]
    assert [(order, receipt) for order, _, _, receipt in recipe("receipts")] == expected


def test_missed_customers(recipe):
    ever = {(int(sale["customer_id"]), sale["product"]) for sale in store_rows("sales")}
    occasions, confidences = defaultdict(set), Counter()
    for (antecedent, offer), (_, confidence) in rules_of(subset_counts(BASKETS.values(), 5), 120, 0.4).items():
        for order, basket in BASKETS.items() if offer in ("parmesan", "beer") else ():
            key = int(ORDERS[order]["customer_id"]), offer
            if basket >= set(antecedent) and key not in ever:
                occasions[key].add(order)
                confidences[key] = max(confidences[key], confidence)
    assert len(occasions) > 50
    expected = [(*key, pytest.approx(confidences[key]), len(occasions[key])) for key in sorted(occasions)]
    assert sorted(recipe("missed_customers")) == expected


def test_store_differences(recipe):
    stores = {store: store_baskets(lambda sale, store=store: int(sale["store_id"]) == store) for store in (1, 2, 3, 4)}
    counts = {store: subset_counts(baskets.values(), 2) for store, baskets in stores.items()}
    found = {rule for store in stores for rule in rules_of(counts[store], max(30, len(stores[store]) / 20))}
    expected = []
    for (left,), right in found:
        sides = [(store, c[tuple(sorted((left, right)))], c[left,]) for store, c in counts.items() if c[left,] >= 30]
        weak, strong = (pick(sides, key=lambda side: side[1] / side[2]) for pick in (min, max))
        expected.append(([left], [right], round(strong[1] / strong[2] - weak[1] / weak[2], 3), *strong, *weak))
    rows = recipe("store_differences")
    assert rows == sorted(expected, key=lambda row: (-row[2], row))[:10]
    assert rows[0][:2] == (["croissant"], ["coffee"])


def test_next_quarter(recipe):
    then, now = (store_baskets(lambda sale, q=q: quarter(sale) == q).values() for q in (3, 4))
    rules, counts = rules_of(subset_counts(then, 5), 0.03 * len(then), 0.5), subset_counts(now, 5)
    p_values = [
        hypergeom.sf(counts[tuple(sorted((*left, right)))] - 1, len(now), counts[left], counts[right,])
        if counts[left]
        else 1.0
        for left, right in rules
    ]
    rows = {(tuple(row[0]), row[1][0]): row for row in recipe("next_quarter")}
    assert {rule: row[4] for rule, row in rows.items()} == pytest.approx(
        dict(zip(rules, false_discovery_control(p_values), strict=True)), rel=1e-6
    )
    assert rows[("salsa",), "tortilla chips"][5]
    assert not rows[("cream",), "strawberries"][5]


def test_products_and_categories(recipe):
    own = {sku: f"any {product['category']}" for sku, product in PRODUCTS.items()}
    counts = subset_counts([basket | {own[sku] for sku in basket} for basket in BASKETS.values()], 3)
    expected = {
        (left, right): count
        for (left, right), (count, _) in rules_of(counts, 180, 0.6).items()
        if not any(own.get(item) in (*left, right) for item in (*left, right))
    }
    assert (("cereal",), "any dairy") in expected
    assert {(tuple(row[0]), row[1][0]): row[2] for row in recipe("products_and_categories")} == expected


def test_pairs(recipe):
    expected = {
        (left, PRODUCTS[left]["category"], right, PRODUCTS[right]["category"]): pytest.approx(
            (count, count / 6000, confidence, confidence * 6000 / PAIRS[right,])
        )
        for ((left,), right), (count, confidence) in rules_of(PAIRS, 10).items()
    }
    assert {row[:4]: row[4:] for row in recipe("pairs")} == expected


def test_never_together(recipe):
    planted = [["milk", "oat drink"], ["cola", "diet cola"]]
    assert recipe("never_together") == [([a, b], round(PAIRS[a,] * PAIRS[b,] / 6000)) for a, b in planted]


def test_attributes(recipe):
    stores = {store["store_id"]: store["name"] for store in store_rows("stores")}
    segments = {customer["customer_id"]: customer["segment"] for customer in store_rows("customers")}
    visits = [
        {
            f"store={stores[sale['store_id']]}",
            f"segment={segments[sale['customer_id']]}",
            f"quarter={quarter(sale)}",
            f"large={str(len(BASKETS[order]) >= 6).lower()}",
        }
        for order, sale in ORDERS.items()
    ]
    counts = subset_counts(visits, 4)
    rules = {left: rule for (left, right), rule in rules_of(counts, 50).items() if right == "large=true"}
    expected = {
        left: count
        for left, (count, confidence) in rules.items()
        if confidence * 6000 / counts["large=true",] >= 1.2
        and not any(set(other) < set(left) and rules[other][1] >= confidence for other in rules)
    }
    assert ("segment=family", "store=Station") in expected
    assert {tuple(row[0]): row[1] for row in recipe("attributes")} == expected


def frequent_after(prefix, baskets, min_count):
    for item, count in Counter(item for basket in baskets for item in basket).items():
        if count >= min_count and (item,) > prefix[-1:]:
            yield (*prefix, item), count
            yield from frequent_after((*prefix, item), [basket for basket in baskets if item in basket], min_count)


def test_summary(con):
    load_store(con)
    keep, expand, ask = statements(con, "summary")
    con.execute(keep)
    con.execute("DROP TABLE sales")
    min_count = ceil(len(BASKETS) / 200)
    counts = dict(frequent_after((), list(BASKETS.values()), min_count))
    assert {tuple(row[0]): row[2] for row in con.execute(expand).fetchall()} == counts
    breakfast = counts["bread", "butter", "jam"]
    assert con.execute(ask).fetchall() == [
        (["bread", "butter", "jam"], breakfast, breakfast),
        (["charcoal", "mulling spices"], 0, min_count - 1),
    ]


def test_products_and_categories_does_not_compare_every_rule_with_every_product(con):
    load_store(con)
    (statement,) = statements(con, "products_and_categories")
    ((_, plan),) = con.execute(f"EXPLAIN (FORMAT json) {statement.query}").fetchall()
    assert "HASH_JOIN" in plan
    assert "NL_JOIN" not in plan
