"""Every type of time, with gaps, and the messages for what cannot be a time or a gap."""

import pytest
from sequence_support import FUNCTIONS, VISITS, create_visits, random_rows, sequence_counts, spelled
from support import fetch, mine, refusal

# Each is the random rows' time, from -2 up, in another type, with what a gap of 2 then is.
TIMES = [
    ("time::TINYINT", "2"),
    ("time", "2.9"),
    ("(time + 9223372036854775807::HUGEINT)::UBIGINT", "2"),
    ("time::HUGEINT", "2"),
    ("(time * 0.1)::DECIMAL(4, 1)", "0.2"),
    ("(time * 0.001)::DECIMAL(30, 5)", "0.002"),
    ("time::DOUBLE / 4", "0.5"),
    ("(time / 2)::FLOAT", "1"),
    ("DATE '1970-01-01' + time::INTEGER", "INTERVAL 2 DAY"),
    ("DATE '2024-02-28' + time::INTEGER", "2"),
    ("DATE '2024-02-28' + time::INTEGER", "INTERVAL 71 HOUR"),
    ("DATE '2024-02-28' + 7 * time::INTEGER", "'2 weeks'"),
    ("(DATE '2024-01-15' + to_months(time::INTEGER))::DATE", "INTERVAL 2 MONTH"),
    ("TIMESTAMP '1970-01-01' + to_years(time::INTEGER)", "INTERVAL 2 YEAR"),
    ("TIMESTAMP '2025-01-01' + to_hours(13 * time)", "INTERVAL '1 day 2 hours'"),
    ("(TIMESTAMP '2025-01-01' + to_seconds(time))::TIMESTAMP_S", "INTERVAL 2 SECOND"),
    ("(TIMESTAMP '2025-01-01' + to_milliseconds(time))::TIMESTAMP_MS", "INTERVAL 2 MILLISECOND"),
    ("(TIMESTAMP '2025-01-01' + to_microseconds(time))::TIMESTAMP_NS", "INTERVAL 2 MICROSECOND"),
    ("TIMESTAMPTZ '2025-01-01 00:00:00+00' + to_minutes(time)", "INTERVAL 2 MINUTE"),
]


def within(con, source, gap, time="time"):
    query = f"FROM frequent_sequences({source}, customer, {time}, item, min_count := 1, max_gap := {gap})"
    return fetch(con, query)


@pytest.mark.parametrize(("time", "gap"), TIMES)
def test_a_type_of_time_gives_the_rows_of_plain_numbers(con, time, gap):
    create_visits(con, random_rows(3))
    assert within(con, "visits", gap, time) == within(con, "visits", 2) != within(con, "visits", 3)


def pairs(con, time_type, gap, **times):
    """One customer has each item at its time. Return the sequences of two items."""
    con.execute(f"CREATE OR REPLACE TABLE few (customer INTEGER, time {time_type}, item VARCHAR)")
    con.executemany("INSERT INTO few VALUES (1, ?, ?)", [(time, item) for item, time in times.items()])
    return {spelled(row["sequence"]) for row in within(con, "few", gap) if row["size"] == 2}


def test_a_month_ends_on_the_last_day_of_a_short_month(con):
    times = {"a": "2025-01-30 23:00", "b": "2025-01-31 01:00", "c": "2025-02-28 12:00", "d": "2025-03-01 00:00"}
    assert pairs(con, "TIMESTAMP", "INTERVAL 1 MONTH", **times) == {"a b", "a c", "c d"}


def test_times_and_gaps_at_the_ends_of_their_range(con):
    ends = {"a": str(-(2**63)), "b": "0", "c": str(2**63 - 1)}
    assert pairs(con, "BIGINT", 2**63, **ends) == {"a b", "b c"}
    assert pairs(con, "BIGINT", "1e30", **ends) == {"a b", "b c", "a c"}
    assert pairs(con, "DOUBLE", 1, a="-inf", b="-0.0", c="0.0", d="inf") == {"bc"}
    for time_type in ("DATE", "TIMESTAMP"):
        times = {"a": "-infinity", "b": "1900-01-01", "c": "2100-01-01", "d": "infinity"}
        assert pairs(con, time_type, "INTERVAL 1000 YEAR", **times) == {"b c"}


def test_with_a_gap_a_later_match_counts(con):
    create_visits(con, "a - - a b")
    assert sequence_counts(con, max_gap=1) == {"a": 1, "b": 1, "a b": 1}


def test_with_a_gap_a_frequent_sequence_can_have_a_rare_subsequence(con):
    create_visits(con, "a b c; a b c")
    assert sequence_counts(con, max_gap=1, min_size=2) == {"a b": 2, "b c": 2, "a b c": 2}


def test_rare_items_still_take_up_their_time(con):
    create_visits(con, "a x b; a y b")
    assert sequence_counts(con, min_count=2, max_gap=1) == {"a": 2, "b": 2}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("time", "gap", "words"),
    [
        ("'week ' || time", "NULL", ["VARCHAR", "cannot be ordered", "CAST"]),
        ("time > 0", "NULL", ["cannot be ordered", "CAST"]),
        ("[time]", "1", ["cannot be ordered"]),
        ("time * 'NaN'::DOUBLE", "NULL", ["NaN", "nullif"]),
        ("time::HUGEINT << 100", "NULL", ["18 digits", "DOUBLE"]),
        ("time", "INTERVAL 14 DAY", ["INTERVAL", "BIGINT", "max_gap := 14"]),
        ("to_timestamp(time)", "14", ["TIMESTAMP", "INTERVAL 14 DAY"]),
        ("time", "-1", ["max_gap", "from 0 up"]),
        ("to_timestamp(time)", "-INTERVAL 1 DAY", ["max_gap", "from 0 up"]),
        ("time", "'soon'", ["max_gap", "soon", "INTERVAL 14 DAY"]),
    ],
)
def test_a_bad_time_or_gap_gets_one_sentence_with_the_fix(con, function, time, gap, words):
    create_visits(con, "a b; a b")
    message = refusal(con, f"FROM {function}(visits, customer, {time}, item, top := 5, max_gap := {gap})", *words)
    assert "\n" not in message


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("threshold", [{"min_count": 1}, {"top": 3}, {"top": 3, "per": "region"}])
@pytest.mark.parametrize(
    "change", ["DELETE FROM visits", "UPDATE visits SET time = NULL", "UPDATE visits SET item = NULL"]
)
def test_no_rows_with_a_time_and_an_item(con, function, threshold, change):
    create_visits(con, "a b")
    con.execute(change)
    assert mine(con, function, VISITS, **threshold) == []
