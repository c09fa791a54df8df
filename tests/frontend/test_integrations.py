"""dbt and the notebook, set up as docs/integrations.md shows."""

import os
import re
import runpy
import subprocess
import sys

from frontend_support import ROOT, plain_sql, rules_of, store_baskets, subset_counts
from sqlmine.sample_data import load_store

import sqlmine


def documented(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / "integrations.md").read_text(), re.DOTALL)[1]


def expected_rules(keep=lambda sale: True):
    baskets = store_baskets(keep).values()
    return rules_of(subset_counts(baskets, 5), len(baskets) / 50, 0.5)


def test_dbt_runs_models_on_several_threads_empty_and_whole(tmp_path):
    database = tmp_path / "shop.duckdb"
    with sqlmine.connect(database) as con:
        load_store(con)
    (tmp_path / "profiles.yml").write_text(documented("yaml"))
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n")
    models = tmp_path / "models"
    models.mkdir()
    for store, kind in zip("1234", ["view", "table", "ephemeral", "view"], strict=True):
        config = f"{{{{ config(materialized='{kind}') }}}}"
        (models / f"baskets_{store}.sql").write_text(f"{config} SELECT * FROM sales WHERE store_id = {store}")
        (models / f"rules_{store}.sql").write_text(documented("jinja").replace("'baskets'", f"'baskets_{store}'"))

    code = """from dbt.cli.main import dbtRunner
for flags in (["--empty"], []):
    assert dbtRunner().invoke(["run", "--profiles-dir", ".", *flags]).success"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, cwd=tmp_path, env={**os.environ, "DO_NOT_TRACK": "1"}, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "4 threads" in done.stdout
    for store in "1234":
        rows = plain_sql(database, f"SELECT antecedent, consequent[1], count FROM rules_{store}")
        expected = expected_rules(lambda sale, store=store: sale["store_id"] == store)
        assert {(tuple(left), right): count for left, right, count in rows} == {
            rule: count for rule, (count, _) in expected.items()
        }


def test_the_notebook_runs():
    _, variables = runpy.run_path(str(ROOT / "docs" / "notebook.py"))["app"].run()
    confidences = [confidence for _, confidence in expected_rules().values()]
    assert sorted(variables["rules"]["confidence"]) == sorted(confidences)
