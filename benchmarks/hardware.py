"""What the figures were measured on."""

import os
import platform
import re
from importlib.metadata import distributions
from pathlib import Path

import psutil

from benchmarks.measure import THREADS

PACKAGES = {"sqlmine", "duckdb", "numba", "pyfim", "rusket"}


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.machine()


def describe_machine() -> str:
    versions = sorted({f"{found.name} {found.version}" for found in distributions() if found.name in PACKAGES})
    return (
        f"{processor()}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()}; "
        f"{THREADS} threads. Python {platform.python_version()}, {', '.join(versions)}."
    )
