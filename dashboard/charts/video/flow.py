"""What raises flow, what flow does to clicks, and flow through one session."""

import numpy as np
import pandas as pd

from core.video.result import Flow, VideoResult
from dashboard.charts.blocks import Answer, Chart, Stat
from dashboard.charts.style import GUIDE, MODEL_COLOURS, ORANGE, new_figure
from dashboard.charts.video.intervals import (
    add_band,
    change_in_words,
    name_rows,
    range_in_words,
    whiskers,
)

_COLOUR = MODEL_COLOURS["flow"]
_ABOUT = "Flow is absorption in the videos, scored from its signs in standard deviations."


def flow_answer(result: VideoResult, sign: str) -> Answer:
    if result.flow is None:
        signs = [term.name for term in result.design.terms if term.block == "flow"]
        if "flow" not in result.models:
            reason = "This run didn't fit the flow model."
        elif not signs:
            reason = "It has no signs of flow, so the flow model is the random-effects model."
        elif sign not in signs:
            reason = f"It has no {sign}, the sign that says which way is more flow."
        else:
            reason = f"{sign}, which says which way is more flow, has no clear link to clicks."
        return Answer("The data can't tell what flow does to clicks.", caveat=f"{reason} {_ABOUT}")
    effect = result.flow.parts.iloc[0]
    change, low, high = np.expm1([effect["mean"], effect["low"], effect["high"]])
    return Answer(
        f"Visitors in flow click {'less' if change < 0 else 'more'}.",
        (
            Stat(
                "Click odds, a step deeper in flow",
                change_in_words(change),
                f"likely {range_in_words(low, high)}",
                "A step is one standard deviation of flow.",
            ),
            Stat(
                "FlowStatus (lambda)",
                f"{effect['mean']:.2f}",
                f"{effect.low:.2f} to {effect.high:.2f}",
            ),
        ),
        f"{_ABOUT} Its direction is an assumption: that {result.flow.sign} raises it.",
    )


def signs_chart(result: VideoResult, flow: Flow) -> Chart:
    terms = [term for term in result.design.terms if term.block == "flow"]
    steps = flow.parts[["mean", "low", "high"]].iloc[1:].mul([term.scale for term in terms], axis=0)
    figure = new_figure("Change in flow, in standard deviations", "", height=130 + 40 * len(terms))
    figure.add_scatter(
        x=steps["mean"],
        y=list(range(len(terms))),
        error_x=whiskers(steps["mean"], steps["low"], steps["high"]),
        mode="markers",
        marker={"color": _COLOUR, "size": 9},
        hovertemplate="%{x:.2f}<extra></extra>",
    )
    figure.add_vline(x=0, line={"color": GUIDE, "width": 1})
    name_rows(figure, [term.label + ("" if term.binary else " (one std. dev.)") for term in terms])
    reading = "A sign whose 95% interval lies wholly to the right of zero raises flow."
    return Chart("What raises flow", reading, figure)


def session_sizes(result: VideoResult) -> pd.Series:
    """Ads by visitor and session, longest first. Empty where the ads' order is unknown."""
    rows = result.exposures.rows
    if "time" not in rows and "NumberOfExposures" not in result.exposures.covariates:
        return pd.Series()
    sizes = rows.groupby(["visitor_id", "session"]).size() if "session" in rows else pd.Series()
    return sizes.sort_values(ascending=False, kind="stable")


def session_chart(result: VideoResult, flow: Flow, visitor: str, session: int) -> Chart:
    rows = result.exposures.rows
    order = rows["time"] if "time" in rows else result.exposures.covariates["NumberOfExposures"]
    theirs = order[(rows["visitor_id"] == visitor) & (rows["session"] == session)]
    places = theirs.sort_values(kind="stable").index
    scores = flow.scores.loc[places].assign(ad=range(1, len(places) + 1))
    clicks = scores[rows["clicked"][places]]
    figure = new_figure("Ad in the session", "Flow, in standard deviations", y_format=".1f")
    if len(scores) > 1:
        add_band(figure, scores["ad"], scores["low"], scores["high"], _COLOUR)
    alone = whiskers(scores["mean"], scores["low"], scores["high"]) if len(scores) == 1 else None
    marks = {"mode": "lines+markers", "line": {"color": _COLOUR}, "error_y": alone}
    figure.add_scatter(x=scores["ad"], y=scores["mean"], name="Flow", **marks)
    star = {"color": ORANGE, "size": 14, "symbol": "star"}
    figure.add_scatter(
        x=clicks["ad"], y=clicks["mean"], name="Clicked", mode="markers", marker=star
    )
    figure.update_xaxes(dtick=max(len(scores) // 15, 1), range=[0.5, len(scores) + 0.5])
    return Chart(
        "Flow through one session", "Zero is the average over all visitors' training ads.", figure
    )
