import pytest

import sqlmine


@pytest.fixture(scope="module")
def shared_connection():
    with sqlmine.connect() as connection:
        yield connection


@pytest.fixture
def con(shared_connection):
    """Connecting takes longer than most of these tests."""
    yield shared_connection
    shared_connection.execute("DROP TABLE IF EXISTS visits; RESET threads; RESET memory_limit")
