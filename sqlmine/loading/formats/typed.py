"""Parquet and JSON, whose columns come with names."""

import glob
import re
from pathlib import Path

import duckdb

from sqlmine.errors import InputError
from sqlmine.loading.formats.grid import SAMPLE_ROWS, Grid, Row
from sqlmine.loading.formats.text import Text
from sqlmine.loading.sql import describe, file_literal, identifier, joined, literal


class Typed(Grid):
    unit = "row"
    types: list[str]

    def _open(self, query: str) -> None:
        described = describe(self.con, query)
        self.query, self.names, self.types = query, list(described), list(described.values())
        cells = joined(f"coalesce({identifier(name)}::VARCHAR, '')" for name in self.names)
        start = self.con.execute(f"SELECT {cells} FROM ({query}) LIMIT {SAMPLE_ROWS}").fetchall()
        self.sample = [Row(0, self.names), *self._rows(enumerate((text for (text,) in start), 1))]

    def columns(self, first_line: int, width: int) -> str:
        return f"FROM ({self.query}) AS file({', '.join(f'c{position}' for position in range(width))})"

    def joined(self, first_line: int) -> str:
        cells = (
            f"array_to_string({name}, chr(31))" if kind.endswith("]") else f"{name}::VARCHAR"
            for name, kind in zip(map(identifier, self.names), self.types, strict=True)
        )
        return f"SELECT {joined(f'coalesce({cell}, {literal(str())})' for cell in cells)} AS c0 FROM ({self.query})"


class Parquet(Typed):
    """One or more files, read as one table."""

    is_text = False

    def __init__(self, con: duckdb.DuckDBPyConnection, paths: list[Path]) -> None:
        super().__init__(con, paths[0])
        self.paths = paths
        try:
            self.schemas = [describe(con, _read_parquet([path], has_partitions=False)) for path in paths]
            # Folders like store=7 add a column, but only if the user named them, and never in place of a file's own.
            keys, own = _partition_keys(paths[0]), {name.lower() for schema in self.schemas for name in schema}
            are_named = all(_partition_keys(path.absolute()) == keys for path in paths)
            self.has_partitions = bool(keys) and are_named and not keys & own
            self._open(_read_parquet(paths, self.has_partitions))
        except duckdb.Error as error:
            raise InputError(f"A Parquet file cannot be read. Export it again. {str(error).splitlines()[0]}") from None
        for path, schema in zip(paths, self.schemas, strict=True):
            if lacking := own - set(map(str.lower, schema)):
                raise InputError(f"{path} lacks the column {min(lacking)!r}, which others have. Load it separately.")

    def plain_path(self, typed: str) -> str | None:
        """The user's path or glob in a form that gives these very rows as `FROM 'path'`, if there is one."""
        path = Path(typed).expanduser()
        pattern = glob.escape(str(path.absolute())) if path.exists() else str(Path(glob.escape(str(Path.cwd())), path))
        if not pattern.lower().endswith(".parquet") or any(schema != self.schemas[0] for schema in self.schemas):
            return None
        if not self.has_partitions and any(_partition_keys(path.absolute()) for path in self.paths):
            return None
        found = [Path(file) for (file,) in self.con.execute("FROM glob(?)", [pattern]).fetchall()]
        return pattern if sorted(found) == sorted(path.absolute() for path in self.paths) else None


def _partition_keys(path: Path) -> set[str]:
    return {folder.partition("=")[0].lower() for folder in path.parent.parts if "=" in folder}


def _read_parquet(paths: list[Path], has_partitions: bool) -> str:
    files = ", ".join(map(file_literal, paths))
    return f"FROM read_parquet([{files}], union_by_name = true, hive_partitioning = {has_partitions})"


class Json(Typed):
    """JSON Lines, or one array of rows. Values are read as text, to be typed as those of a CSV file are."""

    def __init__(self, con: duckdb.DuckDBPyConnection, text: Text, copy: Path) -> None:
        super().__init__(con, text.path, text.notes)
        with copy.open("wb") as file:
            file.writelines(text.blocks())
        shape = "array" if re.match(r"\s*\[\s*[\[{]", text.start) else "unstructured"
        source = f"{file_literal(copy)}, format = '{shape}', hive_partitioning = false"
        detection = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
        has_arrays = re.match(r"\s*\[\s*[^\s{]", text.start)
        try:
            found = describe(con, f"FROM read_json({source}, records = {not has_arrays}, {detection})")
            declared = ", ".join(f"{literal(name)}: {literal(_as_text(kind))}" for name, kind in found.items())
            columns = "items: 'VARCHAR[]'" if has_arrays else declared
            self._open(f"FROM read_json({source}, records = {not has_arrays}, columns = {{{columns}}})")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].replace(str(copy), str(text.path)).partition("Error: ")[2]
            raise InputError(f"{text.path} is not JSON with an object or an array for each row. {cause}") from None


def _as_text(kind: str) -> str:
    return kind if kind.startswith(("STRUCT", "MAP")) else re.sub(r"^[^\[]+", "VARCHAR", kind)
