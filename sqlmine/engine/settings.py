"""The DuckDB settings that a call obeys."""

from collections.abc import Mapping

from sqlmine.mining.runtime.spool import TempSettings

USED_SETTINGS = (
    "threads",
    "memory_limit",
    "temp_directory",
    "max_temp_directory_size",
    "temp_file_encryption",
    "Calendar",
)
# Those that can change what an expression means. A cluster's workers are given the caller's.
SHARED_SETTINGS = (
    "default_collation",
    "TimeZone",
    "Calendar",
    "integer_division",
    "ieee_floating_point_ops",
    "binary_as_string",
    "old_implicit_casting",
)
_UNITS = {"byte": 1, "bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50}
_UNLIMITED = 2**60


def size_in_bytes(text: str) -> int:
    """Read a size as DuckDB writes it. Anything else, such as a share of the disk, sets no limit of ours."""
    number, _, unit = text.partition(" ")
    return min(int(float(number) * _UNITS[unit]), _UNLIMITED) if unit in _UNITS else _UNLIMITED


def temp_settings(settings: Mapping[str, str]) -> TempSettings:
    most = size_in_bytes(settings["max_temp_directory_size"])
    return TempSettings(settings["temp_directory"], most, settings["temp_file_encryption"] == "true")
