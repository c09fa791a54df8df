"""The report with no threshold, and --names."""

import html
import re

import pytest
from frontend_support import plain_sql, refused, run, run_json, save_baskets
from openpyxl import load_workbook

# 1 and 2 come only together, and so do 3 and 4. The others meet as chance has it.
BASKETS = [[1, 2]] * 40 + [[3, 4]] * 30 + [[a, b] for a in range(5, 15) for b in range(15, 25)] * 3
NAMES = "(VALUES (1, 'tea', 'drinks'), (2, 'milk', 'dairy'), (3, 'jam', 'jars')) products(sku, name, aisle)"


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db = save_baskets(tmp_path / "d.duckdb", BASKETS)
    plain_sql(db, f"CREATE TABLE products AS FROM {NAMES}; COPY (SELECT sku, name AS label FROM products) TO 'n.csv'")
    return db


def report(db, options, source="t"):
    run("report", source, "--db", db, "--output", "r.html", *options.split())
    return (db.parent / "r.html").read_text("utf-8")


def headlines(page):
    return [" ".join(re.sub("<[^>]*>", "", text).split()) for text in re.findall("(?s)<h3>(.*?)</h3>", page)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ["1 + 2", "3 + 4"]),
        ("--top 1", ["1 → 2"]),
        ("--top 1 --findings", ["1 + 2"]),
        ("--top 1 --customer basket", ["1 + 2"]),
        ("--min-confidence 1", ["1 → 2", "3 → 4"]),
    ],
)
def test_a_threshold_means_rules(db, options, expected):
    assert headlines(report(db, options)) == expected


def test_options_of_both_kinds_are_refused(db):
    message = refused("report", "t", "--db", db, "--min-lift", 2, "--customer", "basket", "--output", "r.html")
    assert "--min-lift is for rules, and --customer for findings" in message


def test_no_findings_and_why(db):
    plain_sql(db, "CREATE TABLE noise AS FROM t WHERE item > 4")
    assert "add --min-surprise 0" in report(db, "", "noise")
    assert "Lower --min-surprise" in report(db, "--min-surprise 9000")
    assert "includes 5. Change or drop --containing" in report(db, "--containing 5")


@pytest.mark.parametrize("names", ["--names products --name-key sku", "--names n.csv"])
def test_names(db, names):
    page = report(db, names)
    assert [set(headline.split(" + ")) for headline in headlines(page)] == [{"tea", "milk"}, {"jam", "4"}]
    boxes = [html.unescape(box) for box in re.findall("(?s)<pre>(.*?)</pre>", page)]
    assert all(run_json("sql", box, "--db", db) for box in boxes)
    assert set(run_json("sql", boxes[1], "--db", db)[0]["itemset"]) == {"tea", "milk"}
    rules = run_json("mine", "rules", "t", "--db", db, "--top", 2, *names.split())
    assert {(*rule["antecedent"], *rule["consequent"]) for rule in rules} == {("tea", "milk"), ("milk", "tea")}


def test_names_for_saved_rules(db):
    run("mine", "rules", "t", "--db", db, "--top", 1, "--output", "rules.csv")
    assert headlines(report(db, "--names n.csv", "rules.csv")) == ["tea → milk"]


def test_names_keep_the_order_of_chosen_rules(db):
    rules = "SELECT [25 - range] AS antecedent, [range % 3 + 1] AS consequent FROM range(20)"
    plain_sql(db, f"CREATE TABLE chosen AS {rules}")
    labels = re.findall(r'<li><span class="label">\s*<bdi>(\d+)', report(db, "--names n.csv", "chosen"))
    assert labels == [str(25 - number) for number in range(20)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("--names products", "with --name-key. Its columns are: sku, name, aisle."),
        ("--names products --name-key code", "--name-key is 'code'"),
        ("--names nowhere.csv", "nowhere.csv"),
        ("--name-key sku", "need --names"),
    ],
)
def test_mistakes_about_names(db, names, message):
    assert message in refused("mine", "rules", "t", "--db", db, "--top", 1, *names.split())


def test_a_workbook_has_the_best_rows_first(db):
    run("mine", "rules", "t", "--db", db, "--min-count", 1, "--output", "rules.xlsx")
    header, *rows = load_workbook("rules.xlsx").active.values
    lifts = [row[header.index("lift")] for row in rows]
    assert lifts == sorted(lifts, reverse=True)
