"""`valuable_itemsets` gives the rows of its definition, whatever the options and the path through the search."""

import csv
import random
from itertools import combinations

import pytest
from support import needs_shared_data, refusal, scalar
from value_support import assert_matches_twin, check_random_calls, create_valued, random_sales, valuable, values_of

from benchmarks.datasets import DEFAULT_DATA
from benchmarks.values import DIGEST
from sqlmine.mining.values import roots, searcher, top

RETURNED = [[("tv", 900), ("cable", 20), ("coupon", -100)], [("tv", 800), ("cable", 15)], [("tv", -900)], [(None, 5)]]


def test_a_small_case_worked_out_in_full(con):
    create_valued(con, RETURNED)
    assert [tuple(row.values()) for row in valuable(con, top=10)] == [
        (("cable", "tv"), 2, 1735, 2, 0.5),
        (("cable", "coupon", "tv"), 3, 820, 1, 0.25),
        (("tv",), 1, 800, 3, 0.75),
        (("coupon", "tv"), 2, 800, 1, 0.25),
        (("cable",), 1, 35, 2, 0.5),
    ]
    assert list(valuable(con, top=1)[0]) == ["itemset", "size", "value", "count", "support"]


def test_a_basket_that_loses_money_as_a_whole_hides_nothing(con):
    create_valued(con, [[("a", 10), ("b", 10), ("loss", -1000)], [("a", -15)]])
    assert values_of(con, min_value=10) == {("b",): 10, ("a", "b"): 20}


@pytest.mark.parametrize("seed", range(18))
def test_random_calls(con, seed):
    check_random_calls(con, seed, 8)


@pytest.mark.parametrize("seed", range(18, 27))
def test_a_search_that_pauses_and_grows_all_the_time(con, monkeypatch, seed):
    for name, tiny in {"_FUEL": 300, "_FIRST_OUTPUT": 8, "_LARGEST_OUTPUT": 64, "_FIRST_STACK": 1}.items():
        monkeypatch.setattr(searcher, name, tiny)
    monkeypatch.setattr(roots, "_STRIP_LINES", 5)
    check_random_calls(con, seed, 4)


@pytest.mark.parametrize("seed", range(27, 36))
def test_top_by_floors_that_come_down(con, monkeypatch, seed):
    monkeypatch.setattr(searcher, "_FUEL", 300)
    monkeypatch.setattr(searcher, "_FREE_LINES", 1)
    monkeypatch.setattr(searcher, "_FUEL_PER_BEST_ROW", 0)
    monkeypatch.setattr(top, "_FIRST_EFFORT", 1)
    check_random_calls(con, seed, 5)


def test_sparse_nodes_below_sparse_nodes(con):
    """Three items are in most baskets, so their children keep more items than a word has bits."""
    rng = random.Random(1)
    baskets = random_sales(rng, 600, 100, 3, (-5, 20))
    baskets = [
        lines + [(item, rng.randint(-2, 2)) for item in (200, 201, 202) if rng.random() < 0.7] for lines in baskets
    ]
    create_valued(con, baskets)
    for options in ({}, {"max_size": 3}, {"min_size": 4}, {"containing": [200]}):
        assert assert_matches_twin(con, baskets, min_value=15, **options) > 100


def test_items_that_turn_hopeless_once_others_are_dropped(con):
    """Item 150 comes after 150 others, and its child keeps most of them for the sake of rare items that it drops."""
    rng = random.Random(5)
    baskets = [
        [(rng.randrange(150), rng.randint(-3, 12)) for _ in range(3)] + [(rng.randrange(200, 5000), 15), (150, 1)]
        for _ in range(500)
    ]
    baskets += [[(item, 30000)] for item in range(150)]
    create_valued(con, baskets)
    for min_value in (40, 90, 250):
        assert assert_matches_twin(con, baskets, min_value=min_value) > 150


def test_long_baskets_in_small_sizes(con):
    """Rows are longer than the vectors that sort them, and `max_size` bounds them by their largest values."""
    rng = random.Random(2)
    baskets = [[(item, rng.randint(-5, 30)) for item in rng.sample(range(200), 150)] for _ in range(5)]
    create_valued(con, baskets)
    assert assert_matches_twin(con, baskets, min_value=180, max_size=2) > 100


def test_the_best_subsets_of_a_huge_basket_leave_out_its_cheapest_items(con):
    everything = set(range(1, 3001))
    create_valued(con, [[(item, item) for item in everything], [(1, 1)]])
    rows = valuable(con, top=5)
    assert [sorted(everything - set(row["itemset"])) for row in rows] == [[], [1], [2], [1, 2], [3]]
    assert len(valuable(con, min_value=sum(everything) - 3)) == 5


def test_countless_ties_go_to_the_shorter_then_the_smaller(con):
    create_valued(con, [[(item, 1) for item in range(1000)]])
    assert list(values_of(con, top=3, max_size=10)) == [(*range(9), last) for last in (9, 10, 11)]
    rng = random.Random(3)
    free = [[(item, 0) for item in range(60) if rng.random() < 0.8] for _ in range(200)]
    create_valued(con, [[(item, 0) for item in range(60)] + [(60, 7)]] + [[*lines, (60, 0)] for lines in free])
    pairs = list(combinations(range(60), 2))[:9]
    assert list(values_of(con, top=70)) == [
        (60,),
        *((item, 60) for item in range(60)),
        *((*pair, 60) for pair in pairs),
    ]


def test_a_huge_order_and_its_cancellation_leave_nothing(con):
    order = [(item, 100 + item) for item in range(300)]
    create_valued(con, [order, [(item, -value) for item, value in order], [(1, 5), (2, 5)]])
    assert values_of(con, min_value=1) == values_of(con, top=10) == {(1, 2): 10, (1,): 5, (2,): 5}


@pytest.mark.parametrize(
    "item", ["item::VARCHAR", "item - 5", "item * 10000000000", "DATE '2026-01-01' + item::INTEGER"]
)
def test_items_of_any_type(con, item):
    create_valued(con, random_sales(random.Random(4), 20, 9, 6, (-3, 20)))
    plain = "valuable_itemsets(sales, basket, item, value, top := 30)"
    as_type = f"SELECT list_transform(itemset, lambda item: {item}), value FROM {plain}"
    mined = f"SELECT itemset, value FROM valuable_itemsets(sales, basket, {item}, value, top := 30)"
    assert con.execute(mined).fetchall() == con.execute(as_type).fetchall()


def test_a_value_is_that_of_each_item_in_a_list(con):
    con.execute("CREATE TABLE lists AS FROM (VALUES (['a', 'b'], 2), (['a'], 5), ([], 9)) t(items, price)")
    assert values_of(con, "lists, item := items, value := price", min_value=3) == {("a",): 7, ("a", "b"): 4}


@pytest.mark.parametrize("value_type", ["INTEGER", "DOUBLE", "DECIMAL(9, 2)", "DECIMAL(38, 18)"])
def test_nothing_to_mine(con, value_type):
    for baskets in ([], [[]], [[(1, None)]], [[(1, 0), (2, -1)]]):
        create_valued(con, baskets, value_type=value_type)
        assert valuable(con, top=5) == valuable(con, min_value=1, partitions=3) == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("value", ["needs a threshold", "min_value := ", "top := "]),
        ("value, min_count := 2", ["needs a threshold", "min_value := "]),
        ("value, min_value := 0", ["min_value", "above 0"]),
        ("value, min_value := -5", ["min_value", "above 0"]),
        ("top := 3", ["needs a value"]),
        ("'value', top := 3", ["single quotes"]),
        ("value, top := 3, per := value", ["per is value", "rename"]),
    ],
)
def test_bad_calls(con, arguments, words):
    create_valued(con, RETURNED)
    refusal(con, f"FROM valuable_itemsets(sales, basket, item, {arguments})", *words)


@needs_shared_data
def test_the_recorded_workloads(con):
    with open(DEFAULT_DATA / "value_workloads.csv", newline="") as file:
        workloads = list(csv.DictReader(file))
    assert workloads
    for workload in workloads:
        source = DEFAULT_DATA / "values" / f"{workload['data']}.parquet"
        mined = f"FROM valuable_itemsets('{source}', basket, item, value, min_value := {workload['min_value']})"
        expected = tuple(int(workload[column]) for column in ("rows", "total_size", "total_value", "checksum"))
        assert con.execute(f"WITH result AS ({mined}) {DIGEST}").fetchall() == [expected]


@needs_shared_data
@pytest.mark.parametrize("options", ["top := 20, min_size := 2", "top := 20, min_size := 10"])
def test_the_best_bundles_among_returns_are_what_sql_adds_up(con, options):
    con.execute(f"""
        CREATE OR REPLACE TABLE sales AS
        SELECT InvoiceNo AS basket, StockCode AS item, (Quantity * UnitPrice)::DECIMAL(18, 3) AS value
        FROM '{DEFAULT_DATA}/business/online_retail.parquet';
        CREATE OR REPLACE TABLE best AS FROM valuable_itemsets(sales, basket, item, value, {options})""")
    wrong = """
        WITH lines AS (FROM (SELECT rowid AS rank, size, unnest(itemset) AS item FROM best) JOIN sales USING (item)),
        holders AS (SELECT rank, sum(value) AS value FROM lines GROUP BY rank, size, basket
                    HAVING count(DISTINCT item) = size)
        SELECT count(*) FROM (SELECT rowid, value, count FROM best
                              EXCEPT SELECT rank, sum(value), count(*) FROM holders GROUP BY rank)"""
    assert (scalar(con, "SELECT count(*) FROM best"), scalar(con, wrong)) == (20, 0)
