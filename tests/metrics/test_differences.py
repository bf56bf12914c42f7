import numpy as np
import pytest
from scipy import stats

from core.metrics.differences import (
    detectable_difference,
    holm,
    paired,
    rate_difference,
    welch,
    wilson,
)


def ones(count, among):
    return (np.arange(among) < count).astype(float)


@pytest.mark.parametrize("seed", range(5))
def test_t_tests_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    first, second, third = rng.normal(0, 1, 30), rng.normal(0.5, 3, 12), rng.normal(0.3, 1, 30)
    for ours, theirs in (
        (welch(first, second), stats.ttest_ind(first, second, equal_var=False)),
        (paired(first, third), stats.ttest_rel(first, third)),
    ):
        expected = (*theirs.confidence_interval(), theirs.pvalue)
        assert (ours.low, ours.high, ours.p_value) == pytest.approx(expected)


@pytest.mark.parametrize("successes", [0, 3, 50])
def test_wilson_agrees_with_scipy(successes):
    expected = stats.binomtest(successes, 50).proportion_ci(method="wilson")
    assert wilson(successes, 50) == pytest.approx(tuple(expected))


def test_a_difference_of_rates_agrees_with_newcombe_and_scipy():
    found = rate_difference(ones(56, 70), ones(48, 80))
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=5e-5)
    expected = stats.chi2_contingency([[56, 14], [48, 32]], correction=False).pvalue
    assert found.p_value == pytest.approx(expected)


def test_holm_by_hand():
    corrected = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6]))
    np.testing.assert_allclose(corrected, [0.09, 0.04, np.nan, 0.09, 0.6])


def test_the_detectable_difference_is_found_four_times_in_five():
    rng, gap = np.random.default_rng(0), detectable_difference(0.3, 4000, 1000)
    counts = zip(rng.binomial(4000, 0.3, 1000), rng.binomial(1000, 0.3 - gap, 1000), strict=True)
    found = [rate_difference(ones(a, 4000), ones(b, 1000)).is_clear for a, b in counts]
    assert np.mean(found) == pytest.approx(0.8, abs=0.05)


def test_groups_too_small_or_too_alike_to_test():
    assert np.isnan(welch(np.ones(1), np.ones(5)).p_value)
    assert welch(np.ones(3), np.ones(5)).p_value == 1
