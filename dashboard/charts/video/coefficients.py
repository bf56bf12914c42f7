"""The three models' coefficients, side by side."""

import pandas as pd

from core.video.design import INTERCEPT
from core.video.result import VideoResult
from core.video.settings import MODEL_LABELS
from dashboard.charts.blocks import Block, Chart, Sheet
from dashboard.charts.posterior import forest_plot


def coefficient_blocks(result: VideoResult) -> list[Block]:
    blocks: list[Block] = [_forest_chart(result)] if result.design.terms else []
    blocks.append(_intervals_sheet(result))
    return blocks if set(result.models) == {"null"} else [*blocks, _spreads_sheet(result)]


def _forest_chart(result: VideoResult) -> Chart:
    design, coefficients = result.design, result.by_model("coefficients")
    scale = coefficients["term"].map(dict(zip(design.names, design.scales, strict=True)))
    ends = ["mean", "low", "high"]
    coefficients[ends] = coefficients[ends].mul(scale, axis=0)
    labels = {term.name: term.label for term in design.terms}
    return Chart(
        "What each covariate does to the odds of a click",
        "For a yes against a no, or for one standard deviation more. The lines are 95% intervals.",
        forest_plot(coefficients[coefficients["term"] != INTERCEPT], MODEL_LABELS, labels),
    )


def _intervals_sheet(result: VideoResult) -> Sheet:
    """The thesis's table 4-3."""
    table = pd.DataFrame({"Term": result.design.names})
    for name, model in result.models.items():
        rows = model.coefficients.itertuples()
        table[MODEL_LABELS[name]] = [f"{r.mean:.3g} [{r.low:.3g}, {r.high:.3g}]" for r in rows]
    return Sheet(
        "Coefficients side by side",
        table,
        reading="The average visitor's change in the log-odds of a click for one unit of each "
        "term, with its 95% interval. For a sign of flow, the flow model gives the product of its "
        "effect on flow and flow's effect on clicks.",
    )


def _spreads_sheet(result: VideoResult) -> Sheet:
    spreads = result.by_model("spreads")[["model", "term", "mean", "low", "high", "ess", "rhat"]]
    spreads["model"] = spreads["model"].map(MODEL_LABELS)
    return Sheet(
        "How much visitors differ",
        spreads.set_axis(["Model", "Term", "Spread", "Low", "High", "ESS", "R-hat"], axis=1),
        {"ESS": "{:,.0f}", "R-hat": "{:.3f}"},
        "The standard deviation of visitors' own coefficients. A low end near zero means that "
        "they may not differ at all.",
    )
