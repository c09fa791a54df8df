import re

from frontend_support import ROOT, run


def test_the_tutorial_shows_the_rows_that_its_queries_give(tmp_path):
    db = tmp_path / "shop.duckdb"
    run("demo", "--db", db)
    steps = re.findall(r"```sql\n([^`]*)```(?:\n\n```text\n([^`]*)```)?", (ROOT / "docs" / "tutorial.md").read_text())
    assert sum(bool(shown) for _, shown in steps) == 7
    for query, shown in steps:
        assert run("sql", query, "--db", db).stdout == shown
