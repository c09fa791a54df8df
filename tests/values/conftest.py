import pytest

pytest.register_assert_rewrite("value_support")
