"""The command line. DuckDB, Arrow and Numba are imported inside the commands, so that --help is instant."""

from sqlmine.cli.app import app, main

__all__ = ["app", "main"]
