import signal
import subprocess
import sys
import time

import naive
import pytest
from distributed import LocalCluster
from frontend_support import SQLMINE, plain_sql, refused, run, run_json, save_baskets
from support import DFNDI_EXAMPLE, frozen

BASKETS = [list(basket) for basket in DFNDI_EXAMPLE]


@pytest.fixture
def db(tmp_path):
    return save_baskets(tmp_path / "d.duckdb", BASKETS)


def counts(rows):
    return {frozen(row.get("itemset", [row.get("antecedent"), row.get("consequent")])): row["count"] for row in rows}


def flags(options):
    for name, value in options.items():
        for one in value if isinstance(value, list) else [value]:
            yield "--" + name.replace("_", "-") + ("" if one is True else f"={one}")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("frequent", {"min_support": 0.3, "min_size": 2, "max_size": 2}),
        ("frequent", {"min_count": 1, "containing": ["a", "b"], "excluding": ["e"]}),
        ("closed", {"top": 4}),
        ("maximal", {"min_count": 2}),
        ("nonderivable", {"min_count": 2, "max_rule_depth": 1}),
        ("rules", {"min_count": 2, "min_confidence": 0.6, "min_lift": 1.1, "max_consequent_size": 2}),
        ("rules", {"min_count": 1, "antecedent_in": ["a", "d"], "consequent_in": ["b"], "prune_redundant": True}),
    ],
)
def test_options_reach_the_function(db, kind, options):
    definition = naive.association_rules if kind == "rules" else getattr(naive, f"{kind}_itemsets")
    expected = counts(definition(BASKETS, **options))
    assert expected
    assert counts(run_json("mine", kind, "t", "--db", db, *flags(options))) == expected


def test_best_rows_come_first(db):
    lifts = [row["lift"] for row in run_json("mine", "rules", "t", "--db", db, "--min-count", 2)]
    assert lifts == sorted(lifts, reverse=True)
    result = run("mine", "frequent", "t", "--db", db, "--min-count", 2, "--limit", 2)
    assert [line.split() for line in result.stdout.splitlines()[2:]] == [
        ["[e]", "1", "8", "0.8"],
        ["[b]", "1", "7", "0.7"],
    ]
    assert "17 more" in result.stderr


def test_awkward_names_expressions_and_groups(db):
    plain_sql(db, 'CREATE SCHEMA s; CREATE VIEW s."my; t" AS SELECT basket "order id", item "it""em", item sku FROM t')
    arguments = ["s.My; t", "--db", db, "--basket", "order id", "--min-support", 1]
    rows = run_json("mine", "frequent", *arguments, "--item", "upper(sku)", "--per", '"order id" <= 3')
    assert [list(row.values())[:2] for row in rows] == [
        [False, ["E"]],
        [True, ["A"]],
        [True, ["B"]],
        [True, ["A", "B"]],
    ]
    assert run_json("mine", "frequent", *arguments, "--item", 'it"em') == []


def test_a_list_column_needs_no_basket(db):
    plain_sql(db, "CREATE TABLE lists AS SELECT list(item) AS items FROM t GROUP BY basket")
    assert counts(run_json("mine", "frequent", "lists", "--db", db, "--item", "items", "--min-count", 8)) == {("e",): 8}


@pytest.mark.parametrize(
    ("item", "typed"),
    [("ascii(item)", "97"), ("DATE '2025-01-01' + ascii(item)", "2025-04-08"), ("ascii(item) * 0.1", "9.7")],
)
def test_typed_items_take_the_columns_type(db, item, typed):
    arguments = ["mine", "frequent", "t", "--db", db, "--item", item, "--min-count", 6, "--containing"]
    assert [row["count"] for row in run_json(*arguments, typed)] == [6]
    assert "--containing is '97.44'" in refused(*arguments, "97.44")


def test_a_float_item_is_found_as_typed(db):
    options = ["--item", "(ascii(item) / 10)::FLOAT", "--min-count", 6, "--containing", "9.7"]
    assert [row["count"] for row in run_json("mine", "frequent", "t", "--db", db, *options)] == [6]


def test_an_item_that_no_basket_holds_gets_a_note(db):
    assert "no basket holds 'a,b'" in run("mine", "closed", "t", "--db", db, "--top", 1, "--excluding", "a,b").stderr


def test_straight_from_files(db, tmp_path):
    expected = run_json("mine", "closed", "t", "--db", db, "--min-count", 2)
    (tmp_path / "ragged.csv").write_text("".join(",".join(basket) + "\n" for basket in BASKETS))
    for name in ("long.csv", "it's.long.parquet"):
        run("sql", "SELECT basket AS receipt, item AS sku FROM t", "--db", db, "--output", tmp_path / name)
        columns = ["--basket", "receipt", "--item", "sku", "--excluding", "z"]
        assert run_json("mine", "closed", tmp_path / name, *columns, "--min-count", 2) == expected
    assert run_json("mine", "closed", tmp_path / "rag*.csv", "--layout", "baskets", "--min-count", 2) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rules t", "add --min-support 0.01"),
        ("rules t --min-support 5", "--min-support is '5'"),
        ("rules t --min-count 0.5", "--min-count"),
        ("maximal t --top 3", "has no --top"),
        ("rulez t --top 3", "rules"),
        ("rules tt --top 3", "Candidates: t."),
        ("rules t --top 3 --item prodcut", "The columns are: basket, item."),
        ("rules t --top 3 --basket 'basket'", "basket"),
        ("rules t --top 3 --layout long", "is for files"),
        ("rules t --top 3 --into a --output a.csv", "not both"),
        ("rules t --top 3 --into a --limit 1", "--limit"),
        ("frequent t --min-count 1 --max-results 3", "max_results"),
    ],
)
def test_mistakes(db, arguments, message):
    assert message in refused("mine", *arguments.split(), "--db", db)


def test_mistakes_about_the_source(db, tmp_path):
    plain_sql(db, "CREATE TABLE other AS SELECT 1 AS receipt, 'a' AS sku")
    assert "--item" in refused("mine", "rules", "other", "--db", db, "--top", 1)
    assert "--basket" in refused("mine", "rules", "other", "--db", db, "--top", 1, "--item", "sku")
    assert "--db" in refused("mine", "rules", "t", "--top", 1)
    assert "--into needs --db" in refused("mine", "rules", "t", "--top", 1, "--into", "r")
    assert "no database" in refused("mine", "rules", "t", "--top", 1, "--db", tmp_path / "typo.duckdb")
    assert "overwrite" in refused("mine", "rules", tmp_path / "a.csv", "--top", 1, "--output", tmp_path / "a.csv")
    assert list(tmp_path.iterdir()) == [db]


def test_into_overwrites_only_when_told_and_only_on_success(db):
    command = ["mine", "frequent", "t", "--db", db, "--into", 'My "sets"']
    stored = 'SELECT count(*) FROM "My ""sets"""'
    run(*command, "--top", 3)
    assert "--replace" in refused(*command, "--top", 5)
    refused(*command, "--min-count", 1, "--max-results", 2, "--replace")
    assert plain_sql(db, stored) == [(3,)]
    assert "5 rows" in run(*command, "--top", 5, "--replace").stderr
    assert plain_sql(db, stored) == [(5,)]


def test_plain_duckdb_queries_what_we_wrote(db):
    run("mine", "rules", "t", "--db", db, "--min-count", 5, "--into", "rules")
    code = f"""import duckdb, sys
con = duckdb.connect({str(db)!r})
print(con.sql("SELECT antecedent, consequent, count FROM rules ORDER BY ALL").fetchall())
print(con.sql("FROM duckdb_functions() WHERE NOT internal").fetchall(), "sqlmine" in sys.modules)"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "[(['b'], ['e'], 5), (['e'], ['b'], 5)]\n[] False\n"


def test_a_kill_while_writing_leaves_the_old_table(tmp_path):
    db = save_baskets(tmp_path / "d.duckdb", [[f"item {number}" for number in range(22)]])
    plain_sql(db, "CREATE TABLE sets AS SELECT 'old' AS itemset")
    size = db.stat().st_size
    command = [*SQLMINE, "mine", "frequent", "t", "--db", db, "--min-count=1", "--into=sets", "--replace"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and db.stat().st_size == size:  # DuckDB writes full row groups before it commits
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert plain_sql(db, "FROM sets LIMIT 2") == [("old",)]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_saved_itemsets_count_the_same(tmp_path, suffix):
    items = [
        "a,b",
        'say "hi"',
        "it's",
        "[x]",
        "{y}",
        "back\\slash",
        " padded ",
        "NULL",
        "",
        "=1+1",
        "two\nlines",
        "007",
    ]
    db = save_baskets(tmp_path / "d.duckdb", [items[:8], items[4:], items[::2]])
    path = tmp_path / f"sets.{suffix}"
    command = ["mine", "frequent", "t", "--db", db, "--min-count", 1, "--max-size", 2]
    run(*command, "--output", path)
    recounted = run_json("sql", f"FROM count_itemsets('{path}', t, basket, item)", "--db", db)
    assert counts(recounted) == counts(run_json(*command))


def test_on_a_cluster(db):
    command = ["mine", "maximal", "t", "--db", db, "--min-count", 2]
    with LocalCluster(
        n_workers=1, host="127.0.0.1", protocol="tcp", processes=False, dashboard_address=None
    ) as cluster:
        assert run_json(*command, "--partitions", 2, "--scheduler", cluster.scheduler_address) == run_json(*command)
        assert cluster.scheduler.n_tasks > 0


def test_scheduler_without_its_extra(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '".[cluster]"' in refused("mine", "rules", "t", "--db", db, "--top", 1, "--scheduler", "unused")
