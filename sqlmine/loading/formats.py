"""Choosing the reader for each file."""

from itertools import islice
from pathlib import Path

import duckdb

from sqlmine.loading.arff import Arff, looks_like_arff
from sqlmine.loading.delimited import SNIFFED_LINES, Delimited
from sqlmine.loading.files import TextFile, format_suffix, open_bytes
from sqlmine.loading.fimi import Fimi, looks_like_fimi
from sqlmine.loading.grid import Grid
from sqlmine.loading.hints import Hints
from sqlmine.loading.typed import Json, Parquet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def open_grids(con: duckdb.DuckDBPyConnection, paths: list[Path], hints: Hints, scratch: Path) -> list[Grid]:
    if all(map(_is_parquet, paths)):
        return [Parquet(con, paths)]
    return [_open_grid(con, path, hints, scratch) for path in paths]


def _open_grid(con: duckdb.DuckDBPyConnection, path: Path, hints: Hints, scratch: Path) -> Grid:
    suffix = format_suffix(path)
    if _is_parquet(path):
        return Parquet(con, [path])
    if suffix in WORKBOOK_SUFFIXES:
        from sqlmine.loading.excel import Worksheet

        return Worksheet(path, hints)
    file = TextFile(path, hints.encoding)
    start = list(islice(file.lines(), hints.skip or 0, (hints.skip or 0) + SNIFFED_LINES))
    if suffix in JSON_SUFFIXES or (suffix != ".csv" and "".join(start[:1]).startswith('{"')):
        return Json(con, file, scratch)
    if suffix == ".arff" or looks_like_arff(start):
        return Arff(file, hints)
    may_be_fimi = hints.delimiter is None and hints.layout in (None, "baskets") and not hints.header
    if may_be_fimi and looks_like_fimi(start, suffix):
        return Fimi(file, hints)
    return Delimited(file, hints)


def _is_parquet(path: Path) -> bool:
    with open_bytes(path) as stream:
        return path.suffix.lower() == ".parquet" or stream.read(5) == b"PAR1\x15"
