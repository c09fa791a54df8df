"""--output x.xlsx, read back with another library than the one that wrote it."""

from datetime import datetime, time

import pytest
from frontend_support import refused, run, save_baskets
from openpyxl import load_workbook


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.xlsx"


def sheet_of(path, query):
    run("sql", query, "--output", path)
    return load_workbook(path).active


def test_rules_are_readable(tmp_path, path):
    db = save_baskets(tmp_path / "d.duckdb", [["bread", "jam", "tea, green"]] * 2 + [["bread"], ["milk"]])
    run(
        "mine",
        "rules",
        "t",
        "--db",
        db,
        "--min-count",
        2,
        "--consequent-in",
        "bread",
        "--min-size",
        3,
        "--output",
        path,
    )
    sheet = load_workbook(path).active
    header, rule = sheet.rows
    cells = {name.value: (cell.value, cell.number_format) for name, cell in zip(header, rule, strict=True)}
    assert cells["antecedent"] == ("jam + tea, green", "@")
    assert cells["consequent"] == ("bread", "@")
    assert cells["count"] == (2, "#,##0")
    assert cells["support"] == (0.5, "0.00%")
    assert cells["lift"] == (pytest.approx(4 / 3), "#,##0.00")
    assert cells["conviction"][0] == "Infinity"
    assert sheet.freeze_panes == "A2"
    assert sheet.auto_filter.ref == f"A1:{rule[-1].coordinate}"
    assert sheet.column_dimensions["A"].width > len("jam + tea, green")


@pytest.mark.parametrize(
    "text", ["=1+1", "{=1}", "+1", "@SUM(A1)", "007", "1e5", "mailto:a", " padded ", "<r><t>x</t></r>", "茶\n😀"]
)
def test_text_stays_text(path, text):
    sheet = sheet_of(path, f"SELECT '{text}' AS \"{text}\", ['{text}'] AS itemset")
    for cell in (sheet["A1"], sheet["A2"], sheet["B2"]):
        assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


@pytest.mark.parametrize(
    ("sql", "value", "number_format"),
    [
        ("2024", 2024, "0"),
        ("1234567890123456789", "1234567890123456789", "0"),
        ("1.50::DECIMAL(6, 2)", 1.5, "#,##0.00"),
        ("0.00042::DOUBLE", 0.00042, "#,##0.00000"),
        ("1e-30", 1e-30, "General"),
        ("'nan'::DOUBLE", "NaN", "#,##0.00"),
        ("true", True, "General"),
        ("DATE '2025-03-04'", datetime(2025, 3, 4), "yyyy-mm-dd"),
        ("DATE '1850-03-04'", "1850-03-04", "@"),
        ("DATE 'infinity'", "infinity", "@"),
        ("'2025-03-04 05:06:07'::TIMESTAMP_NS", datetime(2025, 3, 4, 5, 6, 7), "yyyy-mm-dd hh:mm:ss"),
        ("TIME '05:06:07'", time(5, 6, 7), "hh:mm:ss"),
        ("[[1, 2], [3]]", "1 + 2 → 3", "@"),
        ("{'a': 1}", "{'a': 1}", "@"),
        ("NULL", None, "General"),
    ],
)
def test_values_keep_their_meaning(path, sql, value, number_format):
    cell = sheet_of(path, f"SELECT {sql} AS x")["A2"]
    assert (cell.value, cell.number_format) == (value, number_format)


def test_no_rows(path):
    assert list(sheet_of(path, "SELECT 1.5 AS a, 'x' AS b, current_date AS c LIMIT 0").values) == [("a", "b", "c")]


@pytest.mark.parametrize(
    ("query", "message"),
    [("FROM range(1_048_576)", "1,048,576 rows"), ("SELECT repeat('x', 32_768) AS long", "32,768 characters")],
)
def test_what_excel_cannot_hold_is_refused(path, query, message):
    path.write_text("old")
    assert message in refused("sql", query, "--output", path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "old"
