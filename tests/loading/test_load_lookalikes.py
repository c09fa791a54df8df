import duckdb
import pytest

from sqlmine.loading import load, open_source


@pytest.mark.parametrize(("first", "second"), [("TEA", "tea"), ("cafe\u0301", "caf\u00e9"), ("tea", "jam")])
def test_items_that_look_alike_are_kept_apart_and_named(tmp_path, first, second):
    path = tmp_path / "sales.csv"
    path.write_text(f"order_id,product\n1,{first}\n1,milk\n2,{second}\n2,milk\n", encoding="utf-8")
    with duckdb.connect() as con:
        loaded = load(con, [path], "sales")
        assert loaded.items == 3
        for source in (loaded, open_source(con, [path])):
            assert any(f"{first!r} and {second!r}" in note for note in source.notes) == (second != "jam")
