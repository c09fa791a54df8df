import pytest

import sqlmine

pytest.register_assert_rewrite("support")


@pytest.fixture
def con():
    with sqlmine.connect() as connection:
        yield connection


@pytest.fixture(params=["by basket", "by item"])
def cramped(request, monkeypatch):
    """Leave room for only a few distinct baskets, and choose the way out of core."""
    from sqlmine.mining.itemsets import dfisp, miner
    from sqlmine.mining.runtime.control import Control

    monkeypatch.setattr(Control, "input_bytes", 1200)
    monkeypatch.setattr(miner, "SMALL_BYTES", 0)
    monkeypatch.setattr(dfisp, "LEAST_LOCAL_COUNT", 0 if request.param == "by basket" else 10**6)
    return request.param
