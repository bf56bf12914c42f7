"""A whole default video study, from a simulated player log's CSV files to the advice."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.flow import site_frames
from benchmarks.measuring import Bench, Timing, timed
from core.files.table import Source
from core.video.job import JOB
from core.video.settings import VideoSettings


def whole_study(sources: dict[str, Source]) -> Timing:
    result, seconds = timed(lambda: JOB.study(JOB.load_tables(sources), VideoSettings()))
    healths = [model.health for model in result.models.values()] + [result.advice.health]
    aucs = ", ".join(f"{row.model} {row.auc:.3f}" for row in result.comparison.itertuples())
    return Timing(
        seconds,
        f"hold-out AUC: {aucs}; chose {result.choice.model} by {result.choice.method}; least ESS "
        f"{min(h.ess for h in healths):.0f}, highest R-hat {max(h.rhat for h in healths):.3f}, "
        f"{sum(h.divergences for h in healths)} divergences, "
        f"{sum(h.attempts - 1 for h in healths)} fits repeated",
    )


def measure_frames(bench: Bench, frames: dict[str, pd.DataFrame]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.csv") for name in frames}
        for name, frame in frames.items():
            frame.to_csv(paths[name], index=False)
        sources = {name: Source(paths=(path,)) for name, path in paths.items()}
        bench.ours("From the files to the advice", whole_study, sources)


def measure(bench: Bench) -> None:
    measure_frames(bench, site_frames(bench.size(20_000)))
