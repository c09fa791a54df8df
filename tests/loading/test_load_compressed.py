"""Compression that DuckDB cannot read by itself."""

import bz2
import lzma
import zipfile

import duckdb
import pytest

from sqlmine.loading import load

TEXT = b"order_id,product\n1,tea\n1,jam\n2,tea\n"


def write_zip(path, text):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("sales.csv", text)


WRITERS = {
    "bz2": lambda path, text: path.write_bytes(bz2.compress(text)),
    "xz": lambda path, text: path.write_bytes(lzma.compress(text)),
    "zip": write_zip,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_compressed_file_loads_as_the_plain_one(tmp_path, suffix):
    path = tmp_path / f"sales.csv.{suffix}"
    WRITERS[suffix](path, TEXT)
    with duckdb.connect() as con:
        load(con, [path], "sales")
        assert con.execute("FROM sales").fetchall() == [(1, "tea"), (1, "jam"), (2, "tea")]
