import pytest

from core.donors.simulate import simulate_charity
from tests.donors.making import study


@pytest.fixture(scope="session")
def charity():
    return simulate_charity(people=2000, seed=1)


@pytest.fixture(scope="session")
def charity_result(charity):
    return study(charity)
