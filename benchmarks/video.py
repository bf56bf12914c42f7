"""The flow model beside plainly written PyMC, and a whole study's time and memory.

python -m benchmarks.video sampler [--exposures N]
python -m benchmarks.video study [--exposures N] [--models A,B]
python -m benchmarks.video kuairand FOLDER [--visitors N]
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from benchmarks.kuairand import exposure_table
from benchmarks.measuring import isolated, timed
from core.files.load import parse_table
from core.files.table import Source
from core.models.sampler import Effort, sample
from core.progress import SILENT
from core.video.assessment import Training
from core.video.job import JOB
from core.video.panel import NOISE_PRIOR, Panel
from core.video.preparation import build_exposures
from core.video.settings import MODELS, VideoSettings
from core.video.simulate import simulate_site

app = typer.Typer(add_completion=False)


def _site(exposures: int) -> dict[str, pd.DataFrame]:
    site = simulate_site(exposures, exposures // 10)
    return {"events": site.events, "videos": site.videos, "visitors": site.visitors}


def _all_rows(exposures: int) -> Training:
    frames = _site(exposures)
    tables = {s.name: parse_table(frames[s.name], s) for s in JOB.schemas if s.name in frames}
    return Training.on(build_exposures(tables, VideoSettings()), np.ones(exposures, dtype=bool))


def _ours(training: Training, seed: int) -> dict[str, float]:
    fit, seconds = timed(lambda: training.fit("flow", VideoSettings(seed=seed), SILENT, ""))
    return fit.health.model_dump() | {"sampling": fit.seconds, "seconds": seconds}


def _plain(panel: Panel, seed: int) -> dict[str, float]:
    """The same priors, non-centred, with a noise term for each exposure.

    To spare it time and memory, only the population's draws are stored.
    """
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        means = pm.Normal("means", 0, panel.mean_priors)
        spreads = pm.HalfNormal("spreads", panel.spread_priors)
        own = spreads * pm.Normal("offsets", shape=(panel.visitors, panel.varying))
        odds = panel.design @ means
        odds += (own[panel.visitor] * panel.design[:, : panel.varying]).sum(axis=1)
        odds += pm.HalfNormal("noise", NOISE_PRIOR) * pm.Normal("each", shape=len(panel.design))
        pm.Bernoulli("clicked", logit_p=odds, observed=panel.clicked)
    compiled, compiling = timed(lambda: nutpie.compile_pymc_model(model, var_names=["means"]))
    sampled = sample(compiled, Effort(attempts=1), seed=seed, monitored=lambda d: d["means"])
    times = {"sampling": sampled.seconds, "seconds": sampled.seconds + compiling}
    return sampled.health.model_dump() | times


@app.command()
def sampler(exposures: int = 20_000, seeds: int = 3) -> None:
    """The least ESS among the population effects, per second of sampling."""
    training, rows = _all_rows(exposures), []
    for seed in range(seeds):
        for name, (figures, memory) in {
            "Campaign Lens": isolated(_ours, training, seed),
            "plain PyMC": isolated(_plain, training.panel("flow", random_slopes=True), seed),
        }.items():
            rate = figures["ess"] / figures["sampling"]
            rows.append({"model": name, "seed": seed, **figures, "ess/s": rate, "GB": memory})
    print(pd.DataFrame(rows).round(3).to_string(index=False))


def _study(sources: dict[str, Source], settings: VideoSettings) -> str:
    result, seconds = timed(lambda: JOB.study(JOB.load_tables(sources), settings))
    healths = [model.health for model in result.models.values()] + [result.advice.health]
    lines = [result.comparison.round(3).to_string(index=False), *map(str, healths)]
    return "\n".join([*lines, f"{result.choice.model} by {result.choice.method}; {seconds:.0f} s"])


def _from_files(frames: dict[str, pd.DataFrame], settings: VideoSettings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.csv") for name in frames}
        for name, frame in frames.items():
            frame.to_csv(paths[name], index=False)
        sources = {name: Source(paths=(path,)) for name, path in paths.items()}
        report, memory = isolated(_study, sources, settings)
    print(f"{report}; {memory:.2f} GB")


@app.command()
def study(exposures: int = 20_000, models: str = ",".join(MODELS)) -> None:
    """From a simulated player log's CSV files to the result."""
    _from_files(_site(exposures), VideoSettings.checked({"models": models.split(",")}))


@app.command()
def kuairand(folder: Path, visitors: int | None = None) -> None:
    """The same for real views, from the `views.csv.gz` in a folder."""
    _from_files({"table": exposure_table(folder / "views.csv.gz", visitors)}, VideoSettings())


if __name__ == "__main__":
    app()
