import sys
from pathlib import Path

import pytest

import sqlmine

# The tests read the public data sets through the benchmarks package, which is not installed.
sys.path.append(str(Path(__file__).parent.parent))
pytest.register_assert_rewrite("support")


@pytest.fixture
def con():
    with sqlmine.connect() as connection:
        yield connection
