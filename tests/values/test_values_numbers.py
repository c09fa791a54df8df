"""Values of every numeric type add up exactly, and the others are refused in a sentence."""

import math
import random
from decimal import Decimal

import pytest
from support import refusal, scalar
from value_support import assert_matches_twin, create_valued, random_sales, valuable, values_of

TOP = "FROM valuable_itemsets(sales, basket, item, value, top := 5)"


def one_item(*values):
    return [[("a", value)] for value in values]


@pytest.mark.parametrize(
    ("value_type", "result_type"),
    [
        *((kind, "BIGINT") for kind in ("TINYINT", "INTEGER", "BIGINT", "UTINYINT", "UBIGINT", "HUGEINT")),
        *(
            (f"DECIMAL({width},{scale})", f"DECIMAL(38,{scale})")
            for width, scale in [(3, 0), (5, 2), (18, 9), (38, 2), (38, 18), (38, 30)]
        ),
        ("FLOAT", "DOUBLE"),
        ("DOUBLE", "DOUBLE"),
    ],
)
def test_a_sum_may_pass_its_type(con, value_type, result_type):
    create_valued(con, one_item(*[127] * 10, None), value_type=value_type)
    assert con.execute(f"SELECT value, typeof(value), count FROM ({TOP})").fetchall() == [(1270, result_type, 11)]


@pytest.mark.parametrize("value_type", ["DECIMAL(9, 2)", "DECIMAL(38, 18)", "DOUBLE"])
def test_cents_are_exact_and_thresholds_inclusive(con, value_type):
    baskets = random_sales(random.Random(1), 30, 7, 8, (-300, 2000))
    baskets = [[(item, cents and Decimal(cents) / 100) for item, cents in lines] for lines in baskets]
    create_valued(con, baskets, value_type=value_type)
    best = valuable(con, top=20)
    for rank in (0, 7, 19):
        assert assert_matches_twin(con, baskets, min_value=best[rank]["value"]) == rank + 1
    assert assert_matches_twin(con, baskets, min_value=Decimal(str(best[7]["value"])) + Decimal("0.001")) == 7


def test_a_double_means_the_decimal_that_it_shows(con):
    create_valued(con, one_item(0.7, 0.1, 6 * 2.55, 0.1 + 0.2, -0.3), value_type="DOUBLE")
    assert values_of(con, min_value=16.1) == {("a",): 16.1}
    create_valued(con, one_item(0.1, 0.2, -0.3), value_type="DOUBLE")
    assert values_of(con, top=1) == {}


@pytest.mark.parametrize(
    ("value_type", "values", "total"),
    [
        ("BIGINT", [2**62, 2**62 - 5, 1], 2**63 - 4),
        ("BIGINT", [2**61, 1, -(2**61)], 1),
        ("DECIMAL(38, 2)", ["90071992547409.93", "0.02"], Decimal("90071992547409.95")),
        ("DECIMAL(18, 8)", ["1234567890.12345678", "0.00000001"], Decimal("1234567890.12345679")),
        ("DECIMAL(38, 9)", ["9000000000.25"] * 3, Decimal("27000000000.75")),
        ("DECIMAL(38, 18)", ["123456789012.25", "0.000001"], Decimal("123456789012.250001")),
        ("DOUBLE", [1e16, 1, -1e16], 1.0),
        ("DOUBLE", [2**53 - 1, -(2**53 - 3)], 2.0),
        ("DOUBLE", [1e300, 2e300], pytest.approx(3e300, rel=1e-15)),
        ("DOUBLE", [1e-200, 2e-200], pytest.approx(3e-200, rel=1e-15, abs=0)),
        ("DOUBLE", [12.5, 1e-17, 5e-324], 12.5),
    ],
)
def test_sums_at_the_edges(con, value_type, values, total):
    create_valued(con, one_item(*values), value_type=value_type)
    assert values_of(con, top=1) == values_of(con, top=1, partitions=3) == {("a",): total}


def test_floating_point_sums_depend_on_no_order(con):
    rng = random.Random(2)
    baskets = [
        [(rng.randrange(6), rng.uniform(-1, 2) * 10 ** rng.uniform(-4, 8)) for _ in range(4)] for _ in range(3000)
    ]
    results = []
    for seed, threads, partitions in [(0, 1, 1), (1, 4, 1), (2, 3, 7)]:
        create_valued(con, baskets, value_type="DOUBLE", seed=seed)
        con.execute(f"SET threads = {threads}")
        results.append(valuable(con, min_value=1, partitions=partitions))
    assert results[0] == results[1] == results[2]
    assert len(results[0]) > 40
    for row in results[0]:
        holders = [lines for lines in baskets if {item for item, _ in lines} >= set(row["itemset"])]
        total = math.fsum(value for lines in holders for item, value in lines if item in row["itemset"])
        assert row["value"] == pytest.approx(total, rel=1e-11)
    lowest = min(row["value"] for row in results[0])
    assert len(valuable(con, min_value=f"{lowest!r}")) == len(results[0])


@pytest.mark.parametrize(
    ("value_type", "values", "words"),
    [
        ("VARCHAR", ["12.50"], ["value is text", "cast"]),
        ("VARCHAR", [], ["value is text", "cast"]),
        ("BOOLEAN", ["true"], ["value is a BOOLEAN", "number"]),
        ("DATE", ["2026-01-01"], ["value is a DATE", "number"]),
        ("INTEGER[]", ["[1]"], ["value is a list", "unnest"]),
        ("BIGNUM", [1], ["value is a BIGNUM", "cast"]),
        ("DOUBLE", [1, "inf"], ["value is inf", "isfinite"]),
        ("FLOAT", [1, "-inf"], ["value is -inf", "isfinite"]),
        ("DOUBLE", [1, "nan"], ["value is nan", "isfinite"]),
        ("DOUBLE", [1e308, 1e308], ["overflows", "divide"]),
        ("DOUBLE", [1e30, -1e30, 1.5, 2.5, 3.5], ["overflows", "leave those rows out"]),
        ("BIGINT", [2**62, 2**62], ["overflows", "DOUBLE"]),
        ("BIGINT", [-(2**63)], ["overflows", "DOUBLE"]),
        ("UBIGINT", [2**63], ["overflows", "DOUBLE"]),
        ("HUGEINT", [2**100], ["overflows", "DOUBLE"]),
        ("UHUGEINT", [2**128 - 1], ["value is a UHUGEINT", "cast"]),
        ("DECIMAL(18, 2)", ["9999999999999999.99"] * 10, ["overflows", "DOUBLE"]),
        ("DECIMAL(38, 18)", ["12.345678901234567891"], ["overflows", "round"]),
        ("DECIMAL(38, 30)", [90_000_000] * 2, ["overflows", "round"]),
        ("DECIMAL(38, 18)", ["1e15", "1e-15"], ["overflows", "round"]),
    ],
)
def test_a_value_that_cannot_be_summed(con, value_type, values, words):
    create_valued(con, one_item(*values), value_type=value_type)
    message = refusal(con, TOP, *words)
    assert ". " not in message and "\n" not in message


def test_a_threshold_past_every_sum(con):
    for value_type in ("BIGINT", "DOUBLE"):
        create_valued(con, one_item(5), value_type=value_type)
        assert (
            scalar(con, "SELECT count(*) FROM valuable_itemsets(sales, basket, item, value, min_value := '1e350')") == 0
        )
