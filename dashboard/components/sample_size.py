"""The whole view of sample size and costs, drawn from a stored curve. Nothing here refits."""

from collections.abc import Callable, Mapping

import streamlit as st

from core.learning.costs import Costs
from core.learning.curve import Curve
from core.learning.optimum import Optimum, find_optimum
from core.values import Frozen
from core.wording import count
from dashboard.charts.blocks import Chart
from dashboard.charts.learning import Words, curve_charts, curve_sheet
from dashboard.charts.sample_size import (
    confusion_sheet,
    optimum_answer,
    optimum_map_chart,
    scenario_sheet,
    utility_chart,
)
from dashboard.components.costs import KeptCosts, cost_sliders
from dashboard.components.page import plain, show

_NOW = "The sliders now"


class Scenario(Frozen):
    name: str
    costs: Costs


def sample_size_view(
    kept: KeptCosts,
    curve: Curve,
    words: Words,
    more_tabs: Mapping[str, Callable[[Optimum], None]] = {},
    under_curves: Callable[[Optimum], None] | None = None,
) -> None:
    """The answer, the sliders, and tabs of detail. Only the open tab is drawn."""
    costs, key = kept.read(), f"model of {kept.run.id}"
    model = st.session_state.get(key)
    optimum = find_optimum(curve, costs, model if model in curve.sound_models else None)
    show(optimum_answer(optimum, words))
    if unsound := sum(not point.sound for point in curve.points):
        st.warning(
            f"Left out of this answer: {count(unsound, 'fit')} that couldn't be made or didn't "
            "converge. The learning curve's table says why."
        )

    sliders, detail = st.columns([3, 7], gap="medium")
    with sliders.container(border=True, gap="xsmall"):
        st.markdown("**Your assumptions**")
        cost_sliders(kept, curve.traffic, words)
        _choose_model(curve, words, key)
    with detail:
        show(utility_chart(optimum, curve, words), confusion_sheet(optimum, words))

    def curves(optimum: Optimum) -> None:
        show_in_pairs(curve_charts(curve.points, costs, words))
        if under_curves:
            under_curves(optimum)
        show(curve_sheet(curve.points, costs, words))

    panels: dict[str, Callable[[Optimum], None]] = {
        "Other costs": lambda optimum: _show_map(curve, optimum, words),
        "Learning curve": curves,
        "Scenarios": lambda optimum: _show_scenarios(kept, curve, optimum, words),
        **more_tabs,
    }
    tabs = st.tabs(list(panels), key="sample size tab", on_change="rerun")
    for tab, draw in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab:
                draw(optimum)


def show_in_pairs(charts: list[Chart]) -> None:
    for start in range(0, len(charts), 2):
        for column, chart in zip(st.columns(2), charts[start : start + 2], strict=False):
            with column:
                show(chart)


def _choose_model(curve: Curve, words: Words, key: str) -> None:
    best = curve.best_model
    if others := [model for model in curve.sound_models if model != best]:
        st.selectbox(
            "Model (the recommended one first)",
            [best, *others],
            format_func=words.model_names.__getitem__,
            help=f"The recommended model is the simplest of those that best predict training "
            f"{words.unit}s that they haven't seen. The test data plays no part in that choice. "
            "The report always uses it.",
            key=key,
            persist_state="session",
        )


def _show_map(curve: Curve, optimum: Optimum, words: Words) -> None:
    if optimum.measured.costs.matrix == "free":
        st.info("The map varies the margin, which a cost matrix of your own doesn't use.")
    else:
        show(optimum_map_chart(curve, optimum, words))


def _show_scenarios(kept: KeptCosts, curve: Curve, optimum: Optimum, words: Words) -> None:
    shelf, costs = kept.run.shelf("scenarios"), optimum.measured.costs
    with (
        st.form("scenario", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input(
            "Name these assumptions", max_chars=60, placeholder="Christmas"
        ).strip()
        if st.form_submit_button("Save scenario", icon=":material/bookmark_add:"):
            if name in ("", _NOW) or shelf.get(name, Scenario) is not None:
                st.toast("Give the scenario a name that no other has.", icon=":material/error:")
            else:
                shelf.put(name, Scenario(name=name, costs=costs))
    saved = {scenario.name: scenario.costs for scenario in shelf.values(Scenario)}
    show(scenario_sheet(curve, optimum.model, {_NOW: costs, **saved}, words))
    for name, scenario in saved.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(name), width="content")
            st.button("Load", f"load {name}", on_click=kept.write, args=(scenario,))
            st.button("Delete", f"delete {name}", on_click=shelf.remove, args=(name,))
