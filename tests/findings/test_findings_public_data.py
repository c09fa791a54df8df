"""Known answers on real sales."""

import pytest
from support import fetch, needs_shared_data, scalar

import sqlmine
from benchmarks.datasets import DEFAULT_DATA

pytestmark = [needs_shared_data, pytest.mark.xdist_group("findings")]
BUSINESS = DEFAULT_DATA / "business"
JOURNEY = f"""(FROM '{BUSINESS}/completejourney_transactions.parquet'
               LEFT JOIN '{BUSINESS}/completejourney_products.parquet' USING (product_id))"""
BY_TYPE = "journey, basket_id, product_type, customer := household_id"


@pytest.fixture(scope="module")
def con():
    with sqlmine.connect() as connection:
        columns = "basket_id, household_id, week, product_type, product_category"
        connection.execute(f"CREATE TABLE journey AS SELECT {columns} FROM {JOURNEY}")
        yield connection


def summary(con, call, count="count"):
    return [(*row["itemset"], row[count], round(row["surprise"], 1)) for row in fetch(con, f"FROM {call}")]


def test_groceries(con):
    rows = summary(con, f"strongest_associations('{BUSINESS}/groceries.parquet', basket_id, item)")
    assert len(rows) == 13
    assert [*rows[:3], rows[-1]] == [
        ("bottled beer", "liquor", 46, 46.0),
        ("bottled beer", "liquor", "red/blush wine", 19, 40.7),
        ("Instant food products", "hamburger meat", 30, 30.4),
        ("bottled beer", "bottled water", 155, 14.1),
    ]


def test_product_types(con):
    assert summary(con, f"strongest_associations({BY_TYPE})")[:3] == [
        ("FROSTING", "LAYER CAKE MIX", 1189, 1551.2),
        ("HAIR CONDITIONERS AND RINSES", "SHAMPOO", 972, 1002.3),
        ("HAM", "POULTRY", 1198, 551.0),
    ]


def test_the_last_quarter_against_the_first(con):
    call = f"contrast_itemsets({BY_TYPE}, target := CASE WHEN week NOT BETWEEN 14 AND 39 THEN week > 39 END)"
    assert summary(con, call, "target_count")[:3] == [
        ("EGG NOG/BOILED CUSTARD", 328, 103.4),
        ("CRANBERRY SAUCE", 330, 84.1),
        ("PEARS BARTLETT", 298, 83.8),
    ]


def test_a_random_target(con):
    call = "contrast_itemsets(journey, basket_id, product_category, hash(basket_id) % 4 = 0, max_size := 2)"
    assert summary(con, call) == []


@pytest.mark.parametrize("function", ["strongest_associations", "contrast_itemsets"])
def test_pruning_loses_none_of_the_best(con, function):
    """With no floor at all, nothing is pruned."""
    con.execute("""CREATE OR REPLACE TABLE sample AS FROM journey WHERE household_id < 60 AND product_category IN
                   (SELECT product_category FROM journey GROUP BY ALL ORDER BY count(*) DESC LIMIT 30)""")
    target = ", target := household_id % 3 = 0" * (function == "contrast_itemsets")
    call = f"FROM {function}(sample, basket_id, product_category{target}, customer := household_id, max_size := 4"
    everything = fetch(con, f"{call}, min_surprise := 0, top := 1000000) LIMIT 1500")
    assert fetch(con, f"{call}, min_surprise := 0, top := 1500)") == everything
    assert any(row["size"] == 4 for row in everything)


@pytest.mark.parametrize("options", ["", ", per := week % 13, top := 5"])
def test_little_memory_gives_the_same_rows(con, tmp_path, monkeypatch, options):
    monkeypatch.setattr("sqlmine.mining.findings.miner.SMALL_BYTES", 0)
    con.execute(f"COPY journey TO '{tmp_path}/journey.parquet'")
    call = f"FROM strongest_associations({BY_TYPE}{options})"
    with sqlmine.connect(config={"memory_limit": "64MB", "threads": 2, "temp_directory": str(tmp_path)}) as small:
        small.execute(f"CREATE VIEW journey AS FROM '{tmp_path}/journey.parquet'")
        assert fetch(small, call) == fetch(con, call)
        assert scalar(small, "SELECT value FROM sqlmine_last_run() WHERE name = 'out of core'") == 1
