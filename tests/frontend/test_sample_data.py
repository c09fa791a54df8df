import pytest
from frontend_support import ROOT, plain_sql, refused, run
from sqlmine.sample_data import load_papers
from sqlmine.sample_data.generate import write_store
from support import DFIS_EXAMPLE, DFNDI_EXAMPLE


def test_the_store_is_what_its_generator_writes(tmp_path):
    write_store(tmp_path)
    written, shipped = (
        {path.name: path.read_text() for path in folder.iterdir()} for folder in (tmp_path, ROOT / "sample_data/store")
    )
    assert written == shipped


def test_the_papers_examples(con):
    load_papers(con)
    for table, baskets in {"dfis_example": DFIS_EXAMPLE, "dfndi_example": DFNDI_EXAMPLE}.items():
        rows = con.sql(f"SELECT string_agg(item, '' ORDER BY item) FROM {table} GROUP BY basket ORDER BY basket")
        assert [basket for (basket,) in rows.fetchall()] == baskets


def test_demo_shows_rules_with_product_names_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("demo")
    assert any("[salsa]" in line and "Tortilla chips, 200 g" in line for line in result.stdout.splitlines())
    assert "synthetic" in result.stderr
    assert not list(tmp_path.iterdir())


def test_demo_keeps_the_store_and_can_be_run_again(tmp_path):
    db = tmp_path / "shop.duckdb"
    assert run("demo", "--db", db).stdout == run("demo", "--db", db).stdout
    joined = "sales JOIN products ON sku = product JOIN stores USING (store_id) JOIN customers USING (customer_id)"
    assert plain_sql(db, f"SELECT count(*) FROM {joined}") == plain_sql(db, "SELECT count(*) FROM sales")


@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_demo_leaves_a_users_table_alone(tmp_path, kind):
    db = tmp_path / "mine.duckdb"
    plain_sql(db, f"CREATE {kind} Stores AS SELECT 42")
    assert "stores" in refused("demo", "--db", db)
    assert plain_sql(db, "SHOW TABLES") == [("Stores",)]
    assert plain_sql(db, "FROM stores") == [(42,)]
