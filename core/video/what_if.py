"""The click rate in one situation, from a saved posterior."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.models.posterior import equal_tailed
from core.values import Floats
from core.video.result import Advice


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float
    high: float


def what_if(
    advice: Advice, situation: Mapping[str, float], baseline: Mapping[str, float]
) -> tuple[Estimate, Estimate]:
    """The click rate over all visitors in `situation`, and its relative change from `baseline`.

    Both give values by term; a term that isn't named is at its average.
    """
    rate, usual = (
        advice.population.click_rate(advice.design.situation(values))
        for values in (situation, baseline)
    )
    return _estimate(rate), _estimate(rate / usual - 1)


def _estimate(draws: Floats) -> Estimate:
    low, high = equal_tailed(draws)
    return Estimate(float(np.median(draws)), float(low), float(high))
