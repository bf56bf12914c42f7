"""The parts of the journeys' Data page: settings, the log's totals and one journey."""

import zoneinfo
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from core.files.table import Source
from core.journeys.design import design_matrix
from core.journeys.job import JOB
from core.journeys.overview import Overview
from core.journeys.settings import MODEL_NAMES, MODELS, JourneySettings
from core.journeys.touches import find_touches, read_log
from dashboard.charts.journeys_data import (
    journey_chart,
    journey_sheet,
    length_chart,
    overview_answer,
    overview_charts,
    overview_sheets,
)
from dashboard.components.page import plain, show
from dashboard.components.reading import table_of
from dashboard.components.sample_size import show_in_pairs

_SUGGESTED = 50
_TOUCHES_SHOWN = 200
_LARGEST = [1000 << doublings for doublings in range(2, 15)]


@dataclass(frozen=True)
class Log:
    touches: pd.DataFrame
    spots: pd.Series | None
    overview: Overview
    suggested: list[str]


def study_settings() -> JourneySettings:
    usual = JourneySettings()

    def kept(name: str) -> dict[str, Any]:
        return {"key": f"journeys {name}", "persist_state": "session"}

    with st.expander("Advanced settings"):
        left, right = st.columns(2, gap="large")
        largest = left.select_slider(
            "Largest sample, in journeys",
            _LARGEST,
            32_000,
            "{:,}".format,
            help="Sizes double from 1,000, as far as the data goes. You can add more later.",
            **kept("largest"),
        )
        chosen = {
            "sizes": None
            if largest == 32_000
            else [n for n in (1000, 2000, *_LARGEST) if n <= largest],
            "models": left.multiselect(
                "Models", MODELS, MODELS, MODEL_NAMES.__getitem__, **kept("models")
            ),
            "kept_share": left.select_slider(
                "Training rows with no conversion to keep",
                [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0],
                1.0,
                "{:.0%}".format,
                help="Below 100% this is stratified sampling: faster to fit, with the "
                "probabilities corrected afterwards. Every journey still has to be tracked.",
                **kept("share"),
            ),
            "stop_early": left.toggle(
                "Stop once doubling no longer pays",
                help="Judged at the usual costs. Leave it off to try other costs afterwards.",
                **kept("stop"),
            ),
            "currency": left.text_input("Currency", usual.currency, 5, **kept("currency")),
            "idle_minutes": right.number_input(
                "Idle minutes that end a session", 1, 10_000, 60, **kept("idle")
            ),
            "site_time_zone": right.selectbox(
                "The site's time zone, for day and night",
                sorted(zoneinfo.available_timezones()),
                None,
                placeholder="The same as the file's",
                **kept("zone"),
            ),
            "fewest_touches": right.number_input(
                "Fewest touches in a journey",
                1,
                100,
                help="The paper uses 3. A bidder can't know which journeys will grow that long, "
                "so anything above 1 gives figures that won't hold for all visitors.",
                **kept("fewest"),
            ),
            "most_touches": right.number_input(
                "Most touches to use from one journey",
                1,
                100_000,
                usual.most_touches,
                help="Later touches are left out, so that a robot can't bend the models.",
                **kept("most"),
            ),
            "seed": right.number_input("Random seed", 0, 2**31 - 1, **kept("seed")),
        }
    return JourneySettings.checked(chosen)


def log_of(sources: Mapping[str, Source], settings: JourneySettings) -> Log:
    shaping = settings.model_dump_json(include={"idle_minutes", "site_time_zone", "fewest_touches"})
    return _log(repr((dict(sources), shaping)), sources, settings)


@st.cache_resource(max_entries=2, ttl=3600, show_spinner="Finding the journeys")
def _log(identity: str, _sources: Mapping[str, Source], _settings: JourneySettings) -> Log:
    tables = {s.name: table_of(_sources[s.name], s) for s in JOB.schemas if s.name in _sources}
    events, spots = read_log(tables)
    touches = find_touches(events, _settings)
    users = touches.groupby("user_id").agg(length=("touch", "size"), won=("conversions", "any"))
    # Those that converted, and are long enough to be worth a look, come first.
    users = users.assign(dull=~users["won"], off=(users["length"] - 6).abs())
    suggested = users.sort_values(["dull", "off"], kind="stable").index[:_SUGGESTED]
    return Log(touches, spots, Overview.of(touches), list(suggested))


def show_log(log: Log) -> None:
    show(overview_answer(log.overview))
    names = ["Channels and hours", "One journey", "Totals"]
    charts, journey, totals = st.tabs(names, key="journeys log tab", on_change="rerun")
    if charts.open:
        with charts:
            show_in_pairs(overview_charts(log.overview))
    if journey.open:
        with journey:
            _show_journey(log)
    if totals.open:
        with totals:
            show(length_chart(log.overview), *overview_sheets(log.overview))


def _show_journey(log: Log) -> None:
    user = st.selectbox("User id: choose one, or type any", log.suggested, accept_new_options=True)
    touches = log.touches[log.touches["user_id"] == user].head(_TOUCHES_SHOWN)
    if touches.empty:
        st.info(plain(f"No user has the id {user}."))
        return
    design = design_matrix(touches, log.spots, list(dict.fromkeys(touches["channel"])))
    show(journey_chart(touches), journey_sheet(design))
    if len(touches) == _TOUCHES_SHOWN:
        st.caption(f"Only the first {_TOUCHES_SHOWN} touches are shown.")
