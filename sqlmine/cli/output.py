"""Results on standard output and in files."""

import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyRelation

from sqlmine.cli.export import export
from sqlmine.cli.formats import Format
from sqlmine.cli.table import print_table, say_rows_left
from sqlmine.cli.terminal import printable_lines, say_written
from sqlmine.errors import OptionError


def check_output(path: Path, suffixes: tuple[str, ...], source: str | None = None) -> None:
    """Refuse, before any work is done, a file that could not or should not be written."""
    if path.suffix.lower() not in suffixes:
        raise OptionError(f"--output must end in {' or '.join(suffixes)}; got {path}.")
    if not path.parent.is_dir():
        raise OptionError(f"--output is in {path.parent}, which is not a folder. Create it first.")
    if source is not None and path.resolve() == Path(source).resolve():
        raise OptionError(f"--output would overwrite the source, {source}. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once it is whole."""
    # Not in a temporary folder: on Windows, a file keeps that folder's owner-only permissions when it is moved out.
    scratch = path.with_name(f".sqlmine-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        try:
            scratch.replace(path)
        except PermissionError as error:
            raise OptionError(f"{path} cannot be replaced. Close it if it is open, or choose another name.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_result(result: DuckDBPyRelation, path: Path) -> None:
    with replacing(path) as scratch:
        export(result, scratch)
    say_written(len(result), path)


def print_result(result: DuckDBPyRelation, output_format: Format, limit: int | None) -> None:
    """Print a materialised result."""
    if output_format is Format.table:
        print_table(result, limit)
        return
    with TemporaryDirectory() as folder:
        scratch = Path(folder, f"result.{output_format}")
        export(result if limit is None else result.limit(limit), scratch)
        if sys.stdout.isatty():
            print(printable_lines(scratch.read_text("utf-8").replace("\n\t", "\n")), end="")
        else:
            with scratch.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    sys.stdout.flush()
    if limit is not None:
        say_rows_left(result, limit)
