import pytest

import sqlmine


@pytest.fixture
def con():
    """These tests are about a connection's state, so each gets a database of its own."""
    with sqlmine.connect() as connection:
        yield connection
