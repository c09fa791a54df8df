"""The manual's examples run, and it covers every function and option."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sqlmine.sample_data import load_papers, load_store

import sqlmine
from sqlmine import limits
from sqlmine.functions import FUNCTIONS, TABLE_FUNCTIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = "".join(
    page.read_text() for page in PAGES if page.stem in ("sql", "findings", "offers", "values", "sequences")
)


def examples(page):
    """Blocks in other languages, such as `console` for installing and benchmarks, are not run."""
    return re.findall(r"(?ms)^```(sh|sql|python)\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_in_order_in_an_empty_folder(page, con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    load_store(con)
    load_papers(con)
    namespace = {}
    for language, code in examples(page):
        if language == "sh":
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
        elif language == "sql":
            assert con.execute(code).fetchall() or code.lstrip().startswith(("CREATE", "SET")), code
        else:
            exec(code, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_has_every_function_option_and_column():
    columns = {column for function in TABLE_FUNCTIONS.values() for column in function.columns.sql}
    options = {option for function in FUNCTIONS.values() for option in function.options}
    spelled = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", REFERENCE))))
    assert {*FUNCTIONS, *options, *columns, *sqlmine.__all__} <= spelled


def test_the_list_of_functions_is_what_a_connection_gets(con):
    query = "SELECT function_name FROM duckdb_functions() WHERE database_name = 'temp' AND function_name[1] <> '_'"
    assert {name for (name,) in con.execute(query).fetchall()} == set(FUNCTIONS)


def test_the_stated_limits_are_the_real_ones():
    for name in (name for name in dir(limits) if name.startswith("MAX_")):
        assert f" {getattr(limits, name):,} " in REFERENCE, name
