"""From files to grids of cells. Nothing here decides what is a basket, unless the format itself says."""

import re
from pathlib import Path

import duckdb

from sqlmine.loading.formats.arff import Arff
from sqlmine.loading.formats.delimited import Delimited
from sqlmine.loading.formats.files import format_suffix, open_bytes
from sqlmine.loading.formats.grid import Grid
from sqlmine.loading.formats.spmf import Spmf, spmf_layout
from sqlmine.loading.formats.text import Text
from sqlmine.loading.formats.typed import Json, Parquet
from sqlmine.loading.formats.workbook import Worksheet
from sqlmine.loading.hints import Hints

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def open_grids(con: duckdb.DuckDBPyConnection, paths: list[Path], hints: Hints, scratch: Path) -> list[Grid]:
    if all(map(_is_parquet, paths)):
        return [Parquet(con, paths)]
    return [_open_grid(con, path, hints, scratch / str(number)) for number, path in enumerate(paths)]


def _open_grid(con: duckdb.DuckDBPyConnection, path: Path, hints: Hints, copy: Path) -> Grid:
    suffix = format_suffix(path)
    if _is_parquet(path):
        return Parquet(con, [path])
    if suffix in WORKBOOK_SUFFIXES:
        return Worksheet(con, path, hints, copy)
    text = Text(path, hints)
    if suffix in JSON_SUFFIXES or re.match(r'[\s\[]*\{\s*"[^"]*"\s*:', text.start):
        return Json(con, text, copy)
    if suffix == ".arff" or re.search(r"(?im)^\s*@relation\b", text.start):
        return Arff(con, text, hints, copy)
    if hints.delimiter is None and spmf_layout(text.start):
        return Spmf(con, text, copy)
    return Delimited(con, text, hints, copy)


def _is_parquet(path: Path) -> bool:
    with open_bytes(path) as stream:
        return path.suffix.lower() == ".parquet" or stream.read(5) == b"PAR1\x15"
