import pytest

# These leave only tables, views and settings behind.
SHARING = ("test_bad_options", "test_equality", "test_groups", "test_input")


@pytest.fixture
def con(request):
    return request.getfixturevalue("con" if request.module.__name__ in SHARING else "own_database")
