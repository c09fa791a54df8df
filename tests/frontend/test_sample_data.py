from collections import Counter, defaultdict
from datetime import date
from itertools import combinations, pairwise, product

import pytest
from frontend_support import ROOT, plain_sql, refused, run, store_baskets, store_rows, subset_counts
from sqlmine.sample_data import load_papers, load_store
from sqlmine.sample_data.generate import HABITS, PLANTED, SEQUENCE, write_store
from support import DFIS_EXAMPLE, DFNDI_EXAMPLE


def test_the_store_is_what_its_generator_writes(tmp_path):
    write_store(tmp_path)
    written, shipped = (
        {path.name: path.read_text() for path in folder.iterdir()} for folder in (tmp_path, ROOT / "sample_data/store")
    )
    assert written == shipped


def test_the_papers_examples(con):
    load_papers(con)
    for table, baskets in {"dfis_example": DFIS_EXAMPLE, "dfndi_example": DFNDI_EXAMPLE}.items():
        rows = con.sql(f"SELECT string_agg(item, '' ORDER BY item) FROM {table} GROUP BY basket ORDER BY basket")
        assert [basket for (basket,) in rows.fetchall()] == baskets


def test_the_findings_are_the_planted_patterns_and_no_decoy(con):
    load_store(con)
    rows = con.sql("SELECT itemset FROM strongest_associations(sales, order_id, product, customer := customer_id)")
    planted = {part for pattern in PLANTED for size in (2, 3) for part in combinations(sorted(pattern.products), size)}
    assert {tuple(itemset) for (itemset,) in rows.fetchall()} == planted


def test_the_highest_lifts_are_habits_and_the_highest_counts_are_not_planted():
    counts = subset_counts(store_baskets().values(), 2)
    pairs = [pair for pair, count in counts.items() if len(pair) == 2 and count >= 60]
    by_lift = sorted(pairs, key=lambda pair: counts[pair[:1]] * counts[pair[1:]] / counts[pair])
    assert set(by_lift[: len(HABITS)]) == set(HABITS.values())
    assert all("carrier bag" in pair for pair in sorted(pairs, key=counts.get)[-3:])


def test_many_customers_buy_the_sequence_within_days():
    days = defaultdict(list)
    for sale in store_rows("sales"):
        days[sale["customer_id"], sale["product"]].append(date.fromisoformat(sale["sold_on"]))

    def follows(customer, skus):
        times = product(*(days[customer["customer_id"], sku] for sku in skus))
        return any(all(3 <= (later - day).days <= 10 for day, later in pairwise(own)) for own in times)

    assert sum(follows(customer, SEQUENCE) for customer in store_rows("customers")) > 100
    assert not any(follows(customer, SEQUENCE[::-1]) for customer in store_rows("customers"))


def test_the_rare_bundle_has_the_most_revenue():
    prices = {row["sku"]: float(row["price"]) for row in store_rows("products")}
    amounts, revenue = {}, Counter()
    for sale in store_rows("sales"):
        amounts[int(sale["order_id"]), sale["product"]] = int(sale["quantity"]) * prices[sale["product"]]
    for order, basket in store_baskets().items():
        for itemset in subset_counts([basket], 3):
            revenue[itemset] += sum(amounts[order, sku] for sku in itemset)
    assert max(revenue, key=revenue.get) == ("caviar", "champagne", "lobster")


def test_demo_leads_with_findings_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("demo")
    assert result.stdout.splitlines()[2].startswith("[spaghetti, tomato sauce]")
    assert all(sku in result.stdout.partition("antecedent")[2] for habit in HABITS.values() for sku in habit)
    assert "synthetic" in result.stderr
    assert not list(tmp_path.iterdir())


def test_demo_keeps_the_store_and_can_be_run_again(tmp_path):
    db = tmp_path / "shop.duckdb"
    assert run("demo", "--db", db).stdout == run("demo", "--db", db).stdout
    joined = "sales JOIN products ON sku = product JOIN stores USING (store_id) JOIN customers USING (customer_id)"
    assert plain_sql(db, f"SELECT count(*) FROM {joined}") == plain_sql(db, "SELECT count(*) FROM sales")


@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_demo_leaves_a_users_table_alone(tmp_path, kind):
    db = tmp_path / "mine.duckdb"
    plain_sql(db, f"CREATE {kind} Stores AS SELECT 42")
    assert "stores" in refused("demo", "--db", db)
    assert plain_sql(db, "SHOW TABLES") == [("Stores",)]
    assert plain_sql(db, "FROM stores") == [(42,)]
