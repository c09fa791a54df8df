"""Data to try sqlmine on: a synthetic store, and the example databases of the Dfis and dfNDI papers."""

from importlib.resources import as_file, files

from duckdb import DuckDBPyConnection

from sqlmine.errors import InputError

_LABEL = "sqlmine sample data"
_STORE = {
    "sales": "order_id INTEGER, product VARCHAR, store_id INTEGER, customer_id INTEGER, sold_on DATE, quantity INTEGER",
    "products": "sku VARCHAR, name VARCHAR, category VARCHAR, price DECIMAL(6, 2), margin DECIMAL(6, 2)",
    "stores": "store_id INTEGER, name VARCHAR, region VARCHAR",
    "customers": "customer_id INTEGER, segment VARCHAR",
}
_PAPERS = dict.fromkeys(["dfis_example", "dfndi_example"], "basket INTEGER, item VARCHAR")


def load_store(con: DuckDBPyConnection) -> None:
    """Create the synthetic store's tables: sales, products, stores and customers."""
    _load(con, "store", _STORE, f"{_LABEL}: synthetic")


def load_papers(con: DuckDBPyConnection) -> None:
    """Create the tables dfis_example and dfndi_example."""
    _load(con, "papers", _PAPERS, f"{_LABEL}: a paper's example")


def _load(con: DuckDBPyConnection, folder: str, tables: dict[str, str], comment: str) -> None:
    """Create all the tables or none. The comment tells an earlier load's table, which is kept, from a user's."""
    existing = dict(
        con.execute(
            "SELECT lower(table_name), table_comment FROM information_schema.tables "
            "WHERE table_catalog = current_database() AND table_schema = current_schema()"
        ).fetchall()
    )
    if taken := [name for name in tables if existing.get(name, comment) != comment]:
        raise InputError(
            f"This database has its own {', '.join(taken)}, and the sample data needs that name. Use a new database."
        )
    con.begin()
    try:
        for name in (name for name in tables if name not in existing):
            con.execute(f"CREATE TABLE {name} ({tables[name]})")
            con.execute(f"COMMENT ON TABLE {name} IS $${comment}$$")
            with as_file(files(__name__) / folder / f"{name}.csv") as path:
                con.execute(f"INSERT INTO {name} FROM read_csv(?, header = true, all_varchar = true)", [str(path)])
    except BaseException:
        con.rollback()
        raise
    con.commit()
