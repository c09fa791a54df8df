"""What Windows does differently, simulated."""

import shlex
import sys

import mslex
import pytest

from sqlmine.cli.terminal import suggested_command

AWKWARD = ["my shop.duckdb", r"C:\Sales & returns\\", "FROM t WHERE \"order id\" > 1 OR x = 'a|b'", "100%PATH%", ""]


@pytest.mark.parametrize(("platform", "split"), [("win32", mslex.split), ("linux", shlex.split)])
def test_a_suggested_command_pastes_into_the_shell(monkeypatch, platform, split):
    monkeypatch.setattr(sys, "platform", platform)
    assert split(suggested_command("sql", *AWKWARD)) == ["sqlmine", "sql", *AWKWARD]
