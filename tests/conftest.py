import pytest

import sqlmine

pytest.register_assert_rewrite("support")


@pytest.fixture
def con():
    with sqlmine.connect() as connection:
        yield connection
