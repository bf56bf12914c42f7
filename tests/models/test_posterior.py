import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from core.models.posterior import Health, density, equal_tailed, highest_density

SKEWED = np.random.default_rng(0).gamma(2, size=(4000, 3))


def test_the_highest_density_interval_is_arviz_s_and_the_shorter_one():
    low, high = highest_density(SKEWED)
    tail_low, tail_high = equal_tailed(SKEWED)

    np.testing.assert_allclose(np.c_[low, high], array_stats.hdi(SKEWED, 0.95, axis=0))
    assert (high - low < tail_high - tail_low).all()


def test_the_density_is_scipy_s():
    grid, height = density(SKEWED[:, 0])

    np.testing.assert_allclose(height, stats.gaussian_kde(SKEWED[:, 0])(grid), atol=1e-12)


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"rhat": 1.02}, "R-hat"),
        ({"rhat": np.nan}, "R-hat"),
        ({"ess": 399}, "ESS"),
        ({"tail_ess": np.nan}, "ESS"),
        ({"divergences": 3}, "diverged"),
    ],
)
def test_each_limit_fails_a_fit_alone(change, word):
    healthy = {"rhat": 1.01, "ess": 400, "tail_ess": 400, "divergences": 2, "draws": 2000}
    (fault,) = Health(**healthy | change).faults()

    assert Health(**healthy).converged
    assert word in fault
