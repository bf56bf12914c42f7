"""Estimates with their intervals, in words and as marks on a chart."""

import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.style import label, translucent


def change_in_words(change: float) -> str:
    """`48% lower`, `33% higher`, `3.2 times as high`."""
    if change >= 1:
        return f"{change + 1:,.1f} times as high"
    decimals = 1 if abs(change) < 0.01 else 0
    return f"{abs(change):.{decimals}%} {'lower' if change < 0 else 'higher'}"


def range_in_words(low: float, high: float) -> str:
    """The end nearer to no change comes first, where both are on one side."""
    if high < 0:
        return f"{change_in_words(high).removesuffix(' lower')} to {change_in_words(low)}"
    if low > 0 and high < 1:
        return f"{change_in_words(low).removesuffix(' higher')} to {change_in_words(high)}"
    return f"{change_in_words(low)} to {change_in_words(high)}"


def whiskers(middle: pd.Series, low: pd.Series, high: pd.Series) -> dict[str, object]:
    return {"array": high - middle, "arrayminus": middle - low, "width": 0, "thickness": 2}


def add_band(figure: go.Figure, x: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> None:
    figure.add_scatter(
        x=[*x, *x[::-1]],
        y=[*high, *low[::-1]],
        fill="toself",
        fillcolor=translucent(colour),
        mode="none",
        name="95% interval",
        hoverinfo="skip",
    )


def name_rows(figure: go.Figure, names: list[str]) -> None:
    """Names for rows drawn at 0, 1, 2 and so on from the top. Equal names stay apart."""
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[label(name) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
    )
