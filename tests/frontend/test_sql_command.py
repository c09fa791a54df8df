import csv
import io
import json
import subprocess

import pytest
from frontend_support import SQLMINE, plain_sql, refused, run, run_json


def csv_rows(query):
    return list(csv.reader(io.StringIO(run("sql", query, "--format", "csv").stdout_bytes.decode(), newline="")))


def test_table_aligns_text_left_and_numbers_right():
    result = run("sql", "FROM (VALUES ('茶', 5), ('bread', 120), (NULL, NULL)) t(item, count)")
    assert result.stdout == "item   count\n-----  -----\n茶         5\nbread    120\nNULL    NULL\n"
    assert result.stderr == ""


def test_a_pipe_gets_every_row():
    assert run("sql", "FROM range(12000)").stdout.split()[2:] == list(map(str, range(12000)))


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_limit_says_how_many_more(output_format):
    result = run("sql", "FROM range(100, 200)", "--limit", 2, "--format", output_format)
    assert "101" in result.stdout
    assert "102" not in result.stdout
    assert "98 more" in result.stderr


def test_only_statements_with_rows_print():
    script = "SET threads = 1; CREATE TABLE t AS SELECT 1 AS a; INSERT INTO t VALUES (2); SELECT sum(a) AS Count FROM t"
    assert csv_rows(script) == [["Count"], ["3"]]


def test_file_and_standard_input(tmp_path):
    script = tmp_path / "q.sql"
    script.write_text("-- a comment; still\nSELECT 'é;' AS a;", "utf-8-sig")
    assert run_json("sql", "--file", script) == [{"a": "é;"}]
    assert run("sql", "--format", "csv", stdin="SELECT 7 AS a").stdout == "a\n7\n"
    assert "not both" in refused("sql", "SELECT 1", "--file", script)


def test_mining_functions_are_registered():
    query = "WITH t(items) AS (VALUES ([1, 2]), ([1])) FROM maximal_itemsets(t, item := items, min_count := 2)"
    assert run_json("sql", query) == [{"itemset": [1], "size": 1, "count": 2, "support": 1}]


def test_settings():
    query = "SELECT current_setting('threads') AS threads, current_setting('memory_limit') AS memory"
    assert run_json("sql", query, "--threads", 1, "--memory-limit", "1GiB") == [{"threads": 1, "memory": "1.0 GiB"}]
    assert "lots" in refused("sql", query, "--memory-limit", "1 lots")


def test_a_failing_statement_ends_the_script(tmp_path):
    db = tmp_path / "d.duckdb"
    assert "nowhere" in refused("sql", "CREATE TABLE a (x INT); FROM nowhere; CREATE TABLE b (x INT)", "--db", db)
    assert plain_sql(db, "SHOW TABLES") == [("a",)]
    assert "read-only" in refused("sql", "DROP TABLE a", "--db", db, "--read-only")


def test_explain_keeps_its_lines():
    output = run("sql", "EXPLAIN SELECT 1").stdout
    assert "Projection" in output
    assert "\\n" not in output


def test_terminal_escapes_are_spelled_out():
    text = "\x1b]0;title\x07\x9b2J\r\n\u202e"
    spelled = r"\x1b]0;title\x07\x9b2J\r\n\u202e"
    assert run("sql", f"SELECT '{text}' AS \"{text}\"").stdout.split()[::2] == [spelled, spelled]
    assert set(refused("sql", f"SELECT error('{text}')")).isdisjoint("\x1b\x07\x9b\r\u202e")


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_csv_holds_no_formula(text):
    rows = csv_rows(f"SELECT '{text}' AS \"{text}\", '{text}'::ENUM('{text}') AS choice, ['{text}'] AS list")
    assert rows[0][0] == rows[1][0] == rows[1][1] == "'" + text
    assert rows[1][2].startswith("[")


def test_csv_leaves_other_values_alone():
    assert csv_rows("SELECT -1.5 a, '-2' a, 'a=b' c, NULL d") == [["a", "a_1", "c", "d"], ["-1.5", "-2", "a=b", ""]]


def test_json_is_strict_about_infinity():
    text = run("sql", "SELECT unnest(['inf', '1.5', NULL]::DOUBLE[]) AS x", "--format", "json").stdout
    assert json.loads(text, parse_constant=pytest.fail) == [{"x": "Infinity"}, {"x": 1.5}, {"x": None}]
    assert run_json("sql", "SELECT 1 WHERE false") == []


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl", "parquet"])
def test_output_holds_the_last_result(tmp_path, suffix):
    path = tmp_path / f"it's.{suffix}"
    assert run("sql", "SELECT 0; SELECT 'a,\"b' AS x, 2 AS n", "--output", path).stdout == ""
    assert plain_sql(":memory:", "FROM query_table(?)", [f'"{path}"']) == [('a,"b', 2)]
    assert list(tmp_path.iterdir()) == [path]


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    assert "late" in refused("sql", "SELECT if(range < 9999, 1, error('late')) FROM range(10000)", "--output", path)
    assert "nothing to write" in refused("sql", "SET threads = 1", "--output", path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_bad_output_paths(tmp_path):
    assert ".parquet" in refused("sql", "SELECT 1", "--output", tmp_path / "out.xls")
    assert "not a folder" in refused("sql", "SELECT 1", "--output", tmp_path / "missing" / "out.csv")


def test_a_reader_that_stops_early_causes_no_message():
    with subprocess.Popen([*SQLMINE, "sql", "FROM range(99999)"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as p:
        assert p.stdout.readline() == b"range\n"
        p.stdout.close()
        assert p.stderr.read() == b""


@pytest.mark.parametrize("query", ["FROM sales", "SHOW TABLES", "SET threads = 1; CREATE TABLE r AS FROM sales"])
def test_a_mistyped_database_is_named_and_not_created(tmp_path, query):
    db = tmp_path / "shop.duckdb"
    run("sql", "CREATE TABLE sales AS SELECT 1", "--db", db)
    assert f"Did you mean {db}?" in refused("sql", query, "--db", tmp_path / "shpo.duckdb")
    assert list(tmp_path.iterdir()) == [db]


def test_a_database_in_memory_is_not_missing():
    assert run_json("sql", "SELECT 1 AS a", "--db", ":memory:") == [{"a": 1}]


def test_a_replaced_file_stays_private(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(mode=0o600)
    run("sql", "SELECT 1", "--output", path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_files_are_read_by_dot_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "the till.csv").write_text("tea;jam\ntea\n")
    (tmp_path / "prices.csv").write_text("item,price\ntea,3\njam,2\n")
    script = """.baskets 'the till.csv' till --layout baskets --delimiter ';'
        .import prices.csv prices
        SELECT sum(price)::INT AS revenue FROM till JOIN prices USING (item)"""
    assert run_json("sql", script) == [{"revenue": 8}]
    assert "Write .import FILE NAME" in refused("sql", ".import prices.csv")
    assert "Write .baskets FILE NAME" in refused("sql", ".baskets 'the till.csv till")
    assert "nowhere.csv" in refused("sql", ".baskets nowhere.csv till")
