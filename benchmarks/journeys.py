"""The journey logit beside plainly written PyMC, and the whole learning curve beside one such fit.

    python -m benchmarks.journeys [JOURNEYS]

Each part runs in a fresh process, on the simulated retailer. The curve compiles from scratch.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import isolated, timed
from core.files.clickstream import EVENTS
from core.files.load import parse_table
from core.files.table import Table
from core.journeys.settings import JourneySettings
from core.journeys.simulate import simulate
from core.journeys.touches import TV_SPOTS
from core.learning.curve import point_table
from core.learning.experiment import doubling_sizes
from core.learning.optimum import find_optimum
from core.models.logit_data import SPREAD_PRIORS, LogitData


def retailer(journeys: int) -> dict[str, Table]:
    """Enough for `journeys` in the training half."""
    shop = simulate(2 * journeys)
    return {"events": parse_table(shop.visits, EVENTS), "tv": parse_table(shop.spots, TV_SPOTS)}


def training_rows(journeys: int) -> LogitData:
    from core.journeys.study import sample_rows, split_journeys
    from core.journeys.terms import learn_terms
    from core.journeys.touches import find_touches, read_log

    settings, (events, spots) = JourneySettings(), read_log(retailer(journeys))
    touches = split_journeys(find_touches(events, settings), settings)
    terms, _ = learn_terms(touches[touches["rank"] >= 0], spots)
    sampled = sample_rows(touches, spots, terms, journeys, settings)
    return sampled.learners.logit_data(sampled.experiment.rows_of(0, journeys))


def plain_fit(data: LogitData) -> tuple[pd.DataFrame, float, float]:
    """The coefficients, and the seconds to compile and to sample. Two chains of 1,000 draws."""
    import nutpie
    import pymc as pm

    from core.models.sampler import summarise

    with pm.Model() as model:
        beta = pm.Normal("beta", 0, data.prior_sd)
        pm.Bernoulli("converts", logit_p=pm.math.dot(data.design, beta), observed=data.successes)
    compiled, compiling = timed(lambda: nutpie.compile_pymc_model(model))
    trace, sampling = timed(lambda: nutpie.sample(compiled, chains=2, seed=0, progress_bar=False))
    return summarise(_names(data), trace.posterior["beta"].to_numpy()), compiling, sampling


def our_fit(data: LogitData) -> tuple[pd.DataFrame, float, float]:
    """The same. The second time includes merging, whitening and the diagnostics."""
    from core.models.logit import compile_density, fit_logit

    _, compiling = timed(compile_density)
    fit, sampling = timed(lambda: fit_logit(data, "simple", _names(data), []))
    return fit.coefficients, compiling, sampling


def whole_curve(journeys: int) -> tuple[pd.DataFrame, float, float]:
    """The points, and the seconds from tables to result and to find an optimum."""
    from core.journeys.study import run_study

    sizes = doubling_sizes(journeys, last=journeys)
    tables, settings = (
        retailer(journeys),
        JourneySettings(models=(*SPREAD_PRIORS,), sizes=(*sizes,)),
    )
    result, seconds = timed(lambda: run_study(tables, settings))
    _, optimising = timed(lambda: find_optimum(result.curve, settings.costs))
    return point_table(result.curve.points, settings.costs), seconds, optimising


def _names(data: LogitData) -> list[str]:
    return [str(term) for term in range(len(data.prior_sd))]


def main(journeys: int) -> None:
    data, _ = isolated(training_rows, journeys)
    print(f"{journeys:,} journeys, {len(data.design):,} rows, {len(data.prior_sd)} terms")
    rates, fits = [], []
    with tempfile.TemporaryDirectory() as caches:
        for name, work in (("Plain PyMC", plain_fit), ("Campaign Lens", our_fit)):
            os.environ["NUMBA_CACHE_DIR"] = str(Path(caches, name))
            os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={Path(caches, 'pytensor')}"
            (table, compiling, sampling), memory = isolated(work, data)
            rates.append(table["ess"].min() / sampling)
            fits.append((table, sampling))
            print(
                f"{name}: least ESS {table['ess'].min():,.0f}, R-hat {table['rhat'].max():.3f}, "
                f"{sampling:.1f} s after {compiling:.1f} s compiling, {rates[-1]:,.2f} ESS/s, "
                f"{memory:.2f} GB"
            )
        os.environ["NUMBA_CACHE_DIR"] = str(Path(caches, "curve"))
        (points, seconds, optimising), memory = isolated(whole_curve, journeys)

    (plain, plain_seconds), (ours, _) = fits
    gap = np.abs((ours["mean"] - plain["mean"]) / ours["sd"]).max()
    widths = ours["sd"] / plain["sd"]
    print(
        f"{rates[1] / rates[0]:,.0f} times the ESS/s. The means are within {gap:.2f} sd, and the "
        f"sds are {widths.min():.2f} to {widths.max():.2f} of the plain fit's"
    )
    print(
        f"Curve of {len(points)} fits: {seconds:.1f} s ({seconds / plain_seconds:.2f} of the plain "
        f"fit's sampling), least ESS {points['ess'].min():,.0f}, R-hat {points['rhat'].max():.4f}, "
        f"{points['divergences'].sum():.0f} divergences, {memory:.2f} GB"
    )
    print(points.pivot_table("fit_seconds", "model", "size").round(1).to_string())
    print(f"A new optimum, with its range: {1000 * optimising:.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 32_000)
