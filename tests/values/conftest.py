import pytest

import sqlmine

pytest.register_assert_rewrite("value_support")


@pytest.fixture(scope="module")
def shared_connection():
    with sqlmine.connect() as connection:
        yield connection


@pytest.fixture
def con(shared_connection):
    """These tests are many and quick, so opening a connection for each would take most of their time."""
    yield shared_connection
    shared_connection.execute("RESET threads; RESET memory_limit")
