"""When to show video ads, as the worker, the command line and the dashboard know it."""

from pathlib import Path

import pandas as pd

from core.assets import asset
from core.files.export import to_csv
from core.files.table import Source
from core.job import Example, Job
from core.video.result import VideoResult
from core.video.schemas import SCHEMAS
from core.video.settings import MODEL_LABELS, VideoSettings
from core.wording import percent

_EXAMPLE_FILES = {"events": "events.csv.gz", "videos": "videos.csv", "visitors": "visitors.csv"}


def summarise(result: VideoResult, _: VideoSettings) -> dict[str, str]:
    clicked = result.exposures.clicked
    figures = {
        "Ads shown": f"{len(clicked):,}",
        "Click rate": percent(clicked.mean(), 2),
        "Model": MODEL_LABELS[result.choice.model],
    }
    if result.tested:
        chosen = result.comparison.set_index("model").loc[result.choice.model]
        figures |= {"Hold-out AUC": f"{chosen['auc']:.3f}", "Hit rate": percent(chosen["hit_rate"])}
    return figures


def write_outputs(result: VideoResult, _: VideoSettings, folder: Path) -> None:
    exposures, flow = result.exposures, result.flow
    coefficients = result.by_model("coefficients")
    if flow:
        coefficients = pd.concat([coefficients, flow.parts.head(1).assign(model="flow")])
    tables = {
        "models": result.comparison.assign(
            chosen=result.comparison["model"] == result.choice.model
        ),
        "coefficients": coefficients,
        "spreads": result.by_model("spreads").drop(columns="odds_ratio"),
        "flow": (flow.parts if flow else coefficients.iloc[:0, 1:]).drop(columns="odds_ratio"),
        "advice": result.advice.findings,
        "clicks_kept": result.clicks_kept,
        "leaving": exposures.leaving(),
        "visitors": result.advice.visitors,
        "exposures": exposures.table(),
    }
    for name, table in tables.items():
        (folder / f"{name}.csv").write_bytes(to_csv(table))


JOB = Job(
    name="video",
    title="When to show video ads",
    schemas=SCHEMAS,
    settings_type=VideoSettings,
    result_type=VideoResult,
    study_module="core.video.study",
    examples=(
        Example(
            name="video-site",
            title="Simulated video site",
            description="A simulated month of a video site, with as many ads as in Chang (2013) "
            "and about the same click rate.",
            simulated=True,
            sources={
                table: Source(paths=(asset("data", "video-site", name),))
                for table, name in _EXAMPLE_FILES.items()
            },
            settings=VideoSettings(),
        ),
    ),
    summarise=summarise,
    write_outputs=write_outputs,
)
