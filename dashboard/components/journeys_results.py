"""The parts of the journeys' result pages: the curve so far, densities, bids and drift."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from core.files.clickstream import EVENTS
from core.files.table import Source
from core.journeys.bids import known_channel, user_bids
from core.journeys.drift import Drift, check_drift
from core.journeys.effects import term_label
from core.journeys.job import JOB
from core.journeys.result import JourneyResult
from core.journeys.saved_model import SavedModel
from core.journeys.settings import JourneySettings
from core.journeys.touches import TV_SPOTS
from core.learning.curve import Point
from core.learning.optimum import Optimum
from core.runs.run import Run
from dashboard.charts.journeys_models import (
    density_chart,
    density_model,
    density_term,
    journey_words,
)
from dashboard.charts.journeys_use import bids_sheet, drift_answer
from dashboard.charts.learning import curve_charts
from dashboard.components.page import plain, problems_shown, show
from dashboard.components.reading import table_of
from dashboard.components.runs import Finished
from dashboard.components.sample_size import show_in_pairs
from dashboard.components.upload import awaits_confirmation, upload_table

type Study = Finished[JourneySettings, JourneyResult]


def show_points_so_far(run: Run) -> None:
    """While a first result is awaited. A run that is being extended goes on showing its last."""
    points = run.checkpoints.finished(Point) if run.revision is None else []
    if points:
        settings = run.settings()
        show_in_pairs(curve_charts(points, settings.costs, journey_words(settings))[:2])


def show_density(study: Study, optimum: Optimum) -> None:
    result = study.result
    if model := density_model(result, optimum.model):
        names = result.terms.names
        first = names.index(density_term(result))
        term = st.selectbox("Effect to follow", names, first, term_label, width=400)
        show(density_chart(result, model, term))


def offer_next_size(study: Study) -> None:
    result = study.result
    larger = min(2 * result.sizes[-1], result.training_journeys)
    if larger == result.sizes[-1]:
        st.caption("The largest sample is the whole training half. More takes a longer log.")
    elif st.button(
        f"Also measure {larger:,} journeys",
        icon=":material/add:",
        disabled=study.run.status.active,
        help="Only the new size is fitted.",
    ):
        more = {"sizes": (*result.sizes, larger), "stop_early": False}
        study.revise(study.settings.model_copy(update=more))


def show_bids(study: Study, optimum: Optimum) -> None:
    terms = study.result.terms
    usual = terms.channels.index(known_channel(terms, study.settings.bid_channel))
    left, right = st.columns(2)
    channel = left.selectbox("The next visit comes through", terms.channels, usual)
    group = right.selectbox(
        "And falls in the group", terms.groups, None, placeholder="Of the user's latest visit"
    )
    settings = study.settings.model_copy(update={"bid_channel": channel})
    identity = repr((study.key, optimum.model, optimum.measured.costs, channel, group))
    bids = _bids(identity, study.result, settings, optimum, group)
    show(bids_sheet(bids, optimum, journey_words(settings)))


@st.cache_resource(max_entries=2, ttl=3600, show_spinner="Scoring the users")
def _bids(
    identity: str,
    _result: JourneyResult,
    _settings: JourneySettings,
    _optimum: Optimum,
    group: str | None,
) -> pd.DataFrame:
    return user_bids(_result, _settings, _optimum, group)


def show_drift(study: Study, optimum: Optimum) -> None:
    model = SavedModel.of(study.result, study.settings, optimum)
    st.markdown(
        plain(
            f"Add a log that runs past {model.trained_until:%d %B %Y}, to see whether the model "
            "still works. Earlier rows in it serve as the visitors' history."
        )
    )
    uploads = {EVENTS.name: upload_table(EVENTS, "journeys newer events")}
    if "TV" in model.terms.columns:
        uploads[TV_SPOTS.name] = upload_table(TV_SPOTS, "journeys newer tv", required=False)
    if uploads[EVENTS.name] and not awaits_confirmation("journeys newer tv"):
        sources = {name: source for name, source in uploads.items() if source}
        for source in sources.values():
            study.run.note_upload(source)
        identity = repr((study.key, optimum.model, model.settings.costs, sources))
        with problems_shown():
            show(drift_answer(_drift(identity, model, sources), journey_words(study.settings)))


@st.cache_resource(max_entries=4, ttl=3600, show_spinner="Scoring the newer visits")
def _drift(identity: str, _model: SavedModel, _sources: Mapping[str, Source]) -> Drift:
    tables = {s.name: table_of(_sources[s.name], s) for s in JOB.schemas if s.name in _sources}
    return check_drift(_model, tables)
