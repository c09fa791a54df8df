import re
import subprocess
import sys

import pytest
import typer.main
from frontend_support import ROOT

from sqlmine.cli import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    assert f"`sqlmine {name}`" in (ROOT / "docs" / "command-line.md").read_text()
    page = (ROOT / "docs" / "loading.md").read_text() + (ROOT / "docs" / "command-line.md").read_text()
    options = {option for parameter in COMMANDS[name].params for option in parameter.opts if option.startswith("--")}
    assert options or not COMMANDS[name].params
    assert options <= set(re.findall(r"--[a-z-]+", page))


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from sqlmine.cli import app; app(['mine', '--help'], standalone_mode=False); print(*sys.modules)"
    )
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "--min-support" in words
    assert not {"duckdb", "numba", "numpy", "pyarrow", "jinja2", "prompt_toolkit"} & set(words)
