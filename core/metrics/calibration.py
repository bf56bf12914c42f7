"""Whether forecast probabilities match what happened."""

import numpy as np
import pandas as pd

from core.metrics.differences import wilson
from core.values import Flags, Floats


def reliability(outcome: Flags, probability: Floats, bands: int = 10) -> pd.DataFrame:
    """The `forecast` and `actual` rate in equal bands, with the actual's `low` and `high`."""
    edges = np.quantile(probability, np.arange(1, bands) / bands)
    rows = pd.DataFrame({"forecast": probability, "actual": outcome})
    by_band = rows.groupby(np.searchsorted(edges, probability))
    low, high = wilson(by_band["actual"].sum(), by_band.size())
    return by_band.mean().assign(low=low, high=high).reset_index(drop=True)
