"""Prices, dates and ids as people write them."""

import csv
import io
import json
from datetime import UTC, date, datetime, time

import pytest
from loading_support import MANY

from sqlmine.loading import load

DAYS = [date(2024, 3, 14), date(2024, 4, 2)]
TYPED = [
    (["1001.0", "7"], [1001, 7]),
    (["1,234.50", "2"], [1234.5, 2.0]),
    (["1.234,50", "2,5"], [1234.5, 2.5]),
    (["1\u00a0234,5", "NA"], [1234.5, None]),
    (["$1,234.50", "($2.50)"], [1234.5, -2.5]),
    (["2,50 €", "-3 €"], [2.5, -3.0]),
    ([" 2.5e+03", "NaN"], [2500.0, None]),
    (["TRUE", "false"], [True, False]),
    (["2024-03-14", "2024-04-02"], DAYS),
    (["14/03/2024", "02/04/2024"], DAYS),
    (["3/14/24", "4/2/24"], DAYS),
    (["14 Mar 2024", "2 April 2024"], DAYS),
    (["Mar 14, 2024", "Apr 2, 2024"], DAYS),
    (["2024年3月14日", "2024年4月2日"], DAYS),
    (["01.02.2024", "02.02.2024"], [date(2024, 2, 1), date(2024, 2, 2)]),
    (["3/14/2024 1:05 PM", "4/2/2024"], [datetime(2024, 3, 14, 13, 5), datetime(2024, 4, 2)]),
    (["2024-03-14T08:30:01.5", "2024-04-02"], [datetime(2024, 3, 14, 8, 30, 1, 500_000), datetime(2024, 4, 2)]),
    (["2024-03-14 08:00:00 -0400", "2024-03-14T12:00:00Z"], [datetime(2024, 3, 14, 12, tzinfo=UTC)] * 2),
    (["8:30:00", "17:05:09"], [time(8, 30), time(17, 5, 9)]),
]
TEXT = [
    ["007", "7"],
    ["12345678901234567890", "1"],
    ["$5", "€5"],
    ["12E345", "1"],
    ["2024-02-30", "2024-02-01"],
    ["None", "-"],
]


def written(values, kind="csv"):
    rows = [{"order": 1, "product": f"p{number}", "x": value} for number, value in enumerate(values)]
    if kind == "json":
        return json.dumps(rows)
    csv.writer(text := io.StringIO()).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def column(con):
    return [(value, type(value)) for (value,) in con.execute("SELECT x FROM t").fetchall()]


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize(("values", "expected"), TYPED + [(values, values) for values in TEXT], ids=str)
def test_a_column_is_typed_if_no_value_loses_by_it(con, save, values, expected, kind):
    load(con, save(written(values, kind), f"a.{kind}"), "t")
    assert column(con) == [(value, type(value)) for value in expected]


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (["1,234", "2"], {"decimal": "."}, [1234.0, 2.0]),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2.0]),
        (["01/02/2024", "02/02/2024"], {"date_format": "%m/%d/%Y"}, [date(2024, 1, 2), date(2024, 2, 2)]),
    ],
)
def test_what_reads_two_ways_stays_text_until_an_option_decides(con, save, values, options, expected):
    (note,) = load(con, save(written(values)), "t").notes
    assert "--" + next(iter(options)).replace("_", "-") in note
    assert [value for value, _ in column(con)] == values
    load(con, save(written(values)), "t", replace=True, **options)
    assert [value for value, _ in column(con)] == expected


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [
        ("2", "2.5", 2.5),
        ("2", "2,5", 2.5),
        ("", "2", 2),
        ("01/02/2024", "13/02/2024", date(2024, 2, 13)),
        ("2", "ask", "ask"),
    ],
)
def test_the_whole_file_decides_a_type(con, save, usual, late, expected):
    loaded = load(con, save(written([usual] * MANY + [late])), "t")
    assert column(con)[-1] == (expected, type(expected))
    assert any(repr(late) in note for note in loaded.notes) == (expected == late)


def test_days_that_a_spreadsheet_counted_get_a_note(con, save):
    (note,) = load(con, save("order,product,date\n1,tea,45365\n1,jam,45365\n"), "t").notes
    assert con.execute(f"SELECT {note.partition(' use ')[2][:-1]} FROM t").fetchone() == (DAYS[0],)
