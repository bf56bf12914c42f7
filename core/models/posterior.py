"""What posterior draws say: intervals, densities, the table of coefficients and a fit's health.

Draws come first in every array, as (draws, ...) or (chains, draws, ...). Nothing here loads a
sampler, so pages can use it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.values import Floats, Frozen
from core.wording import count

LEVEL = 0.95
# The limits of Vehtari et al. (2021).
MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.001


class Health(Frozen):
    """The worst R-hat and effective sample size (ESS) of a fit, and its divergent draws."""

    rhat: float
    ess: float
    tail_ess: float
    divergences: int
    draws: int
    attempts: int = 1

    @property
    def converged(self) -> bool:
        return not self.faults()

    @property
    def diverged(self) -> bool:
        return self.divergences > MAX_DIVERGENT_SHARE * self.draws

    def faults(self) -> list[str]:
        """Each limit that the fit misses, in words. A diagnostic that is NaN misses its limit."""
        least_ess = np.minimum(self.ess, self.tail_ess)
        limits = {
            f"R-hat is {self.rhat:.3f}, above {MAX_RHAT}": self.rhat <= MAX_RHAT,
            f"ESS is {least_ess:,.0f}, below {MIN_ESS}": least_ess >= MIN_ESS,
            f"{count(self.divergences, 'draw')} of {self.draws:,} diverged": not self.diverged,
        }
        return [fault for fault, met in limits.items() if not met]


def pooled(chains: Floats) -> Floats:
    """(chains, draws, ...) as (all draws, ...)."""
    return chains.reshape(chains.shape[0] * chains.shape[1], *chains.shape[2:])


def thinned(draws: Floats, most: int) -> Floats:
    """At most `most` evenly spaced draws."""
    return draws[np.linspace(0, len(draws) - 1, min(most, len(draws))).astype(int)]


def equal_tailed(draws: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return low, high


def highest_density(draws: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    """The shortest interval that holds `level` of the draws."""
    ordered = np.sort(draws, axis=0)
    span = int(level * len(ordered))
    start = np.argmin(ordered[span:] - ordered[: len(ordered) - span], axis=0)[None]
    return np.take_along_axis(ordered, start, 0)[0], np.take_along_axis(ordered, start + span, 0)[0]


def density(draws: Floats, points: int = 120) -> tuple[Floats, Floats]:
    """A grid over one quantity's draws, and their Gaussian kernel density (Scott's rule) on it."""
    width = draws.std(ddof=1) * len(draws) ** -0.2
    grid = np.linspace(draws.min() - 2 * width, draws.max() + 2 * width, points)
    kernels = np.exp(-0.5 * ((grid[:, None] - draws) / width) ** 2)
    return grid, kernels.mean(axis=1) / (width * np.sqrt(2 * np.pi))


def coefficient_table(
    terms: Sequence[str], draws: Floats, ess: Floats, rhat: Floats
) -> pd.DataFrame:
    """A row for each column of `draws`, which is shaped (draws, terms).

    `low` and `high` bound the equal-tailed 95% interval, which stays right when turned into odds.
    """
    low, high = equal_tailed(draws)
    hdi_low, hdi_high = highest_density(draws)
    return pd.DataFrame(
        {
            "term": list(terms),
            "mean": draws.mean(axis=0),
            "sd": draws.std(axis=0, ddof=1),
            "low": low,
            "high": high,
            "hdi_low": hdi_low,
            "hdi_high": hdi_high,
            "odds_ratio": np.exp(np.median(draws, axis=0)),
            "ess": ess,
            "rhat": rhat,
        }
    )
