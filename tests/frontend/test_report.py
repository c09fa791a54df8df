"""What the report says, read from its HTML. test_report_in_browser.py uses the page as a reader would."""

import html
import json
import re
import sys
from pathlib import Path

import pytest
from frontend_support import SAVED_FINDINGS, plain_sql, refused, run, save_baskets

from sqlmine.cli.report_inputs import without_folders
from sqlmine.report import numbers

BASKETS = [["tea", "milk"]] * 6 + [["bread", "jam"]] * 3 + [["tea"], ["milk"], ["bread", "tea"]]


@pytest.fixture
def db(tmp_path):
    return save_baskets(tmp_path / "d.duckdb", BASKETS)


@pytest.fixture
def report(tmp_path):
    def write(*arguments):
        run("report", *arguments, "--output", tmp_path / "report.html")
        return (tmp_path / "report.html").read_text("utf-8")

    return write


def texts(page, pattern):
    found = re.findall(pattern, page, re.DOTALL)
    return [" ".join(html.unescape(re.sub("<[^>]*>", "", text)).split()) for text in found]


def labels(page):
    return texts(page, r'<li><span class="label">(.*?)</span>\s*(?:<span class="(?:bars|value)"|<p>|</li>)')


def data_of(page):
    return json.loads(re.search('id="data">(.*?)</script>', page)[1])


def test_rules_in_words(db, report):
    page = report("t", "--db", db, "--min-support", 0.25, "--min-confidence", 0.7, "--excluding", "salt")
    assert texts(page, "<article>(.*?)</article>") == [
        "jam → bread 3.0× as likely 100% of baskets with jam also hold bread, against 33% of all baskets. "  # noqa: RUF001
        "Seen in 3 baskets.",
        "milk → tea 1.3× as likely 86% of baskets with milk also hold tea, against 67% of all baskets. "  # noqa: RUF001
        "Seen in 6 baskets.",
    ]
    assert texts(page, '<p id="scope">(.*?)</p>') == [
        "Each rule is in at least 25% of the baskets, does not include salt and has a confidence of at least 70%."
    ]


def test_a_cap_is_not_called_the_number_of_rules(db, report):
    page = report("t", "--db", db, "--top", 4)
    assert "limited to the 4 most common rules, seen in 3 baskets or more" in page
    assert "<dt>most common rules</dt>" in page
    assert "limited to" not in report("t", "--db", db, "--top", 7)


def test_weights_count_in_every_part(db, report):
    page = report("t", "--db", db, "--min-count", "1e1", "--weight", "if(basket <= 6, 10, 1)")
    assert texts(page, "<dt>baskets</dt><dd>(.*?)</dd>") == ["66"]
    assert "Seen in 60 baskets" in page
    assert "at least 10 of the baskets" in page


def test_four_main_findings_though_all_lead_to_one_item(tmp_path, report):
    baskets = [[item, "milk"] for item in "abcdef" for _ in range(3)] + [["salt"]] * 9
    page = report("t", "--db", save_baskets(tmp_path / "m.duckdb", baskets), "--min-count", 2)
    assert texts(page, "<h3>(.*?)</h3>") == [f"{item} → milk" for item in "abcd"]
    assert labels(page) == [f"{item} → milk" for item in "abcdef"]


def test_main_findings_prefer_new_items_and_the_chart_groups_linked_ones(tmp_path, report):
    counts = {"ab": 9, "cd": 8, "ax": 7, "ef": 4, "gh": 3, "z": 300}
    baskets = [list(items) for items, count in counts.items() for _ in range(count)]
    page = report("t", "--db", save_baskets(tmp_path / "m.duckdb", baskets), "--min-count", 2)
    assert texts(page, "<h3>(.*?)</h3>") == ["b → a", "c → d", "e → f", "g → h"]
    assert labels(page) == ["b → a", "x → a", "c → d", "e → f", "g → h"]


def test_past_the_most_rules_the_page_says_what_is_left_out(tmp_path, report):
    page = report("t", "--db", save_baskets(tmp_path / "m.duckdb", [list(range(14)), [99]]), "--min-count", 1)
    (note,) = texts(page, '<p id="left-out">(.*?)</p>')
    assert note.startswith("Of 114,674 rules, this page holds the 100,000 strongest. The other 14,674 are left out")
    assert {len(column["cells"]) for column in data_of(page)["columns"]} == {100_000}
    assert len(page) < 5_000_000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--min-count 2 --min-lift 9", "also has a lift of at least 9. Lower --min-lift."),
        ("--min-count 5 --min-confidence 0.9 --min-lift 1", "confidence of at least 90%. Lower --min-confidence."),
        ("--min-count 7 --min-lift 1", "The most common pair is in 6 of them, or 50%. Lower --min-count."),
        (
            "--min-count 1 --containing mlik",
            "No basket holds 'mlik', which --containing asks for. Did you mean 'milk'?",
        ),
        ("--min-count 1 --consequent-in coffee", "No basket holds 'coffee', which --consequent-in asks for."),
        ("--min-count 1 --containing jam --containing tea", "also includes jam and tea. Change or drop --containing."),
        ("--min-count 1 --max-size 1", "No rule has at most one item. Raise --max-size."),
        ("--min-count 1 --basket item", "No basket holds two different items"),
        ("--min-count 1 --item nullif(item,item)", "No basket holds two different items"),
    ],
)
def test_an_empty_report_names_the_cause(db, tmp_path, options, cause):
    path = tmp_path / "report.html"
    assert cause in run("report", "t", "--db", db, "--output", path, *options.split()).stderr
    assert cause in html.unescape(path.read_text("utf-8"))


def test_rules_that_are_no_better_than_chance(tmp_path, report):
    page = report("t", "--db", save_baskets(tmp_path / "m.duckdb", [["a", "b"]] * 3), "--min-count", 1)
    assert "None of the rules has a lift above 1" in page
    assert data_of(page)["size"] == 2


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_chosen_rules_are_shown_as_they_are(db, tmp_path, report, suffix):
    chosen = "FROM association_rules(t, basket, item, min_count := 1) ORDER BY lift, antecedent LIMIT 4"
    path = tmp_path / f"chosen.{suffix}"
    run("sql", f"CREATE TABLE chosen AS {chosen}; FROM chosen", "--db", db, "--output", path)
    for page in (report("chosen", "--db", db), report(path)):
        assert labels(page) == ["bread → tea", "tea → bread", "milk → tea", "tea → milk"]
        assert "25% of baskets with bread also hold tea, against 67%" in texts(page, "<article>(.*?)</article>")[0]
        assert "most common items" not in page
        assert "different items" not in page
    assert "shown as they are" in refused("report", path, "--min-lift", 2, "--output", tmp_path / "r.html")


@pytest.mark.parametrize(
    ("columns", "headings"),
    [
        ("antecedent, consequent", []),
        ("antecedent, consequent, lift AS Lift", ["Lift"]),
        ("antecedent, consequent, confidence::DECIMAL(3, 2) AS confidence, 'try' AS note", ["Confidence", "note"]),
        ("antecedent[1] AS antecedent, consequent[1] AS consequent, count", ["Baskets"]),
        ("* REPLACE (NULL AS confidence, 'inf'::DOUBLE AS lift)", ["Baskets", "Support", "Confidence", "Lift"]),
    ],
)
def test_stored_rules_may_lack_columns_and_have_others(db, report, columns, headings):
    run("sql", f"CREATE TABLE r AS SELECT {columns} FROM association_rules(t, basket, item, top := 1)", "--db", db)
    page = report("r", "--db", db)
    assert labels(page) == ["milk → tea"]
    assert [column["heading"] for column in data_of(page)["columns"]][2 : 2 + len(headings)] == headings
    assert "None" not in page


def test_stored_rules_of_several_groups_name_theirs(db, report):
    rules = "association_rules(t, basket, item, top := 1, per := late)"
    run("sql", f"CREATE TABLE r AS WITH t AS (SELECT *, basket > 6 AS late FROM main.t) FROM {rules}", "--db", db)
    assert labels(report("r", "--db", db)) == ["late: False milk → tea", "late: True bread → jam"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("['a'] AS antecedent, ['b'] AS consequent, 74 AS confidence", "has '74', but must be a fraction"),
        ("['a'] AS antecedent, ['b'] AS consequent, 'high' AS lift", "has 'high', but must be a number"),
        ("[['a']] AS antecedent, ['b'] AS consequent", "sequences"),
    ],
)
def test_stored_rules_that_would_be_misread_are_refused(db, tmp_path, row, message):
    plain_sql(db, f"CREATE TABLE r AS SELECT {row}")
    assert message in refused("report", "r", "--db", db, "--output", tmp_path / "r.html")
    assert list(tmp_path.iterdir()) == [db]


def test_stored_findings_are_each_explained(db, report):
    plain_sql(db, f"CREATE TABLE f AS {SAVED_FINDINGS}")
    page = report("f", "--db", db)
    assert texts(page, r"<li>.*?<p>(.*?)</p>") == [
        "68% of baskets with frosting also hold cake mix. "
        "Bought together in 1,189 baskets by 653 customers, where chance would give about 66.",
        "90% of baskets with liquor and wine also hold beer. "
        "Bought together in 19 baskets, where chance would give less than one.",
    ]
    assert labels(page) == ["cake mix + frosting", "beer + liquor + wine"]


def test_stored_contrasts_are_not_taken_for_associations(db, report):
    plain_sql(
        db,
        """CREATE TABLE c AS SELECT ['egg nog'] AS itemset, 1 AS size, 330 AS count, 329 AS target_count,
           329 / 330 AS target_rate, 0.5 AS base_rate, 165.2 AS expected, 1.99 AS adjusted_lift, 103.4 AS surprise""",
    )
    assert texts(report("c", "--db", db), r"<li>.*?<p>(.*?)</p>") == [
        "99.7% of baskets with egg nog are in the group studied, against 50% of all baskets. "
        "The group has 329 such baskets, where chance would give about 165."
    ]


def test_the_page_has_no_local_path(db, tmp_path, report):
    (tmp_path / "till.csv").write_text("tea,milk\ntea,milk\nbread\n")
    plain_sql(db, f"COPY t TO '{tmp_path / 'till.parquet'}'")
    for source in (["t", "--db", db], [tmp_path / "till.csv", "--layout", "baskets"], [tmp_path / "*.parquet"]):
        assert tmp_path.name not in report(*source, "--min-count", 2)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("/home/ann/a.csv", "a.csv"),
        ("../ann/a.csv", "a.csv"),
        ("/srv/20*/a.csv", "20*/a.csv"),
        ("in/a.csv", "in/a.csv"),
    ],
)
def test_only_folders_inside_the_current_one_are_named(typed, shown):
    assert without_folders(typed) == shown


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.00042, "0.042%"), (0.0996, "10%"), (0.625, "63%"), (2 / 3, "67%"), (0.99999, "99.9%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_never_or_always(share, text):
    assert numbers.percent(share) == text


def test_the_output_must_be_a_page(db):
    assert ".html" in refused("report", "t", "--db", db, "--output", Path(db).with_suffix(".csv"))


def test_without_the_extra(tmp_path, monkeypatch):
    for module in ("sqlmine.report", "sqlmine.cli.report_inputs"):
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert '".[report]"' in refused("report", "t", "--output", tmp_path / "report.html")
