"""What Windows does differently, simulated."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import mslex
import pytest
from frontend_support import SQLMINE, refused, run

from sqlmine.cli.terminal import suggested_command

AWKWARD = ["my shop.duckdb", r"C:\Sales & returns\\", "FROM t WHERE \"order id\" > 1 OR x = 'a|b'", "100%PATH%", ""]


@pytest.mark.parametrize(("platform", "split"), [("win32", mslex.split), ("linux", shlex.split)])
def test_a_suggested_command_pastes_into_the_shell(monkeypatch, platform, split):
    monkeypatch.setattr(sys, "platform", platform)
    assert split(suggested_command("sql", *AWKWARD)) == ["sqlmine", "sql", *AWKWARD]


def test_arguments_are_not_expanded(tmp_path):
    # Only typer is told that this is Windows: pathlib would then refuse to work.
    code = """
import ntpath, os, sys, types
from sqlmine.cli import main
windows = types.SimpleNamespace(**{**vars(os), "name": "nt", "path": ntpath})
for name, module in list(sys.modules.items()):
    if name.startswith(("typer", "click")) and getattr(module, "os", None) is os:
        module.os = windows
main()"""
    query = "SELECT $$a$$ AS quoted, '%PATH%' AS path"
    output = subprocess.check_output([sys.executable, "-c", code, "sql", query, "--format", "json"])
    assert json.loads(output) == [{"quoted": "a", "path": "%PATH%"}]

    for name in ("jan.csv", "feb.csv"):
        (tmp_path / name).write_text("tea,jam\ntea\n")
    mine = ["mine", "frequent", "*.csv", "--layout", "baskets", "--top", "1", "--format", "json"]
    assert json.loads(subprocess.check_output([sys.executable, "-c", code, *mine], cwd=tmp_path))[0]["count"] == 4


def test_pipes_carry_utf8_whatever_the_code_page():
    script = "SELECT length('café') AS letters, '茶' AS tea; SELECT error('чай')"
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*SQLMINE, "sql"], input=script.encode("utf-8-sig"), capture_output=True, env=environment)
    assert done.stdout.decode().split()[-2:] == ["4", "茶"]
    assert "чай" in done.stderr.decode()


def test_sql_in_a_code_page_is_refused(tmp_path):
    script = tmp_path / "q.sql"
    script.write_text("SELECT 'café'", "cp1252")
    assert "Save the SQL as UTF-8" in refused("sql", "--file", script)


def test_output_is_created_in_its_own_folder_and_so_inherits_its_permissions(tmp_path, monkeypatch):
    moved, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda scratch, path: moved.append(scratch) or replace(scratch, path))
    run("sql", "SELECT 1", "--output", tmp_path / "out.csv")
    assert [scratch.parent for scratch in moved] == [tmp_path]


def test_output_that_is_open_in_another_program(tmp_path, monkeypatch):
    def locked(scratch, path):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", locked)
    assert "Close it" in refused("sql", "SELECT 1", "--output", tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == []
