"""The commands and the shell on a pseudo-terminal."""

import pexpect
import pytest
from frontend_support import on_terminal, plain_sql
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from sqlmine.cli.completion import SqlCompleter
from sqlmine.cli.shell import help_text, is_complete
from sqlmine.functions import FUNCTIONS

ENDLESS = "SELECT sum(hash(range)) FROM range(10_000_000_000_000);"


def test_a_table_fits_the_screen_and_says_what_is_left_out():
    query = "SELECT repeat('x', 99) AS wide, range AS n, repeat('y', 99) AS last FROM range(1000)"
    output = on_terminal("sql", query, columns=40).read()
    rows = [line for line in output.splitlines() if line.startswith("xxx")]
    assert rows == [f"{'x' * 17}…  {n:2}" for n in range(30)]
    assert "No room for: last." in output
    assert "970 more" in output


def test_csv_on_a_terminal_holds_no_escape():
    assert "\\x1b]0;title" in on_terminal("sql", "SELECT chr(27) || ']0;title' AS a", "--format", "csv").read()


def test_progress_shows_and_ctrl_c_ends_the_command():
    command = on_terminal("sql", ENDLESS)
    command.expect(r"Running.*\d%")
    command.sendintr()
    assert "Traceback" not in command.read()
    assert command.wait() == 130


def test_ctrl_c_during_a_search_keeps_the_old_table(tmp_path):
    db = tmp_path / "d.duckdb"
    plain_sql(db, "CREATE TABLE t AS SELECT range // 150 AS basket, hash(range) % 90 AS item FROM range(900_000)")
    plain_sql(db, "CREATE TABLE sets AS SELECT 'old'")
    command = on_terminal("mine", "maximal", "t", "--db", db, "--min-count", 900, "--into", "sets", "--replace")
    command.expect("Mining: searching", timeout=300)
    command.sendintr()
    assert "Traceback" not in command.read()
    assert command.wait() == 130
    assert plain_sql(db, "FROM sets") == [("old",)]


def test_shell(tmp_path):
    def enter(keys, expected):
        shell.expect_exact("\x1b[?2004h")  # a new prompt switches bracketed paste on
        shell.send(keys)
        shell.expect(expected)

    shell = on_terminal("sql", HOME=tmp_path, XDG_STATE_HOME=tmp_path)
    enter("CREATE TABLE receipts AS\rSELECT 6 * 7 AS answer; FROM nowhere;\r", "Error: .*nowhere")
    enter("FROM rece\t", "ipts")
    shell.send(";\r")
    shell.expect(r"answer\s+-+\s+42")
    enter(ENDLESS + "\r", r"Running.*\d%")
    shell.sendintr()
    shell.expect("Interrupted")
    enter(".help closed_itemset\r", "Candidates: closed_itemsets")
    enter(".tables\r", r"-+\s+receipts")
    enter("SELECT 1000 + 234;\r", "1234")
    enter(".quit\r", pexpect.EOF)
    assert shell.wait() == 0

    shell = on_terminal("sql", HOME=tmp_path, XDG_STATE_HOME=tmp_path)
    enter("", "sqlmine>")
    shell.send("\x1b[A\x1b[A")
    shell.expect("1000")
    shell.send("\r")
    shell.expect("1234")
    enter("\x04", pexpect.EOF)
    assert shell.wait() == 0


def test_the_shell_goes_on_after_a_failed_transaction_and_a_locked_configuration(tmp_path):
    shell = on_terminal("sql", HOME=tmp_path, XDG_STATE_HOME=tmp_path)
    mine = "WITH t AS (SELECT 7 * 111 AS item) FROM frequent_itemsets(t, item := item, top := 1);"
    for statements, expected in [
        ("BEGIN; SELECT error('x' || 'y');", "Error: xy"),
        ("SELECT 1;", "ROLLBACK"),
        ("ROLLBACK; SELECT 1000 + 234;", "1234"),
        ("SET lock_configuration = true; SELECT 2000 + 345;", "2345"),
        (f"BEGIN; {mine} COMMIT;", r"\[777\]"),
        (".quit", pexpect.EOF),
    ]:
        shell.expect_exact("\x1b[?2004h")
        shell.send(statements + "\r")
        shell.expect(expected, timeout=200)
    assert shell.wait() == 0


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("SELECT 1", False),
        ("SELECT 'é😀'; ", True),
        ("SELECT 1; -- done", True),
        ("SELECT 1 -- not yet;", False),
        ("SELECT 'a;", False),
        ("SELECT 1; SELECT", False),
        (".help", True),
        (".import a.csv a", True),
        (".import a.csv a\nFROM a", False),
        (".import a.csv a\nFROM a;", True),
    ],
)
def test_a_statement_ends_at_its_semicolon(text, complete):
    assert is_complete(text) == complete


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("FROM ASSOC", ["association_rules"]),
        ("FROM association_rules(t, a, b, min_co", ["min_count := ", "min_confidence := "]),
        ("FROM closed_itemsets(t, a, b, min_co", ["min_count := "]),
        ("SELECT ord", ["orders", '"order"', '"order id"']),
    ],
)
def test_completion(con, typed, offered):
    con.execute('CREATE TABLE orders ("order id" INT, "order" INT)')
    completer = SqlCompleter()
    completer.read_catalog(con)
    assert [choice.text for choice in completer.get_completions(Document(typed), CompleteEvent())] == offered


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_help(name):
    assert name in help_text(None)
    assert all(word in help_text(name) for word in (*FUNCTIONS[name].arguments, *FUNCTIONS[name].options))
