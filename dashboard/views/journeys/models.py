"""How much to track: what the models found at one sample size."""

import streamlit as st

from core.journeys.job import JOB
from core.journeys.settings import MODEL_NAMES
from dashboard.charts.journeys_models import (
    effects_chart,
    effects_sheet,
    explaining_fit,
    group_charts,
    models_answer,
    roc_chart,
    scores_chart,
)
from dashboard.charts.posterior import coefficient_sheet
from dashboard.components.journeys_results import show_points_so_far
from dashboard.components.page import show, show_notes
from dashboard.components.posterior import health_badge
from dashboard.components.runs import require_run
from dashboard.components.sample_size import show_in_pairs

st.title("Journey models", anchor=False)
study = require_run(JOB, show_points_so_far)
result = study.result

answer = st.container()
size = st.selectbox(
    "Journeys trained on",
    result.sizes,
    result.sizes.index(result.largest_sound_size),
    "{:,}".format,
    key=f"size of {study.key}",
    width=200,
)
with answer:
    show(models_answer(result, size))
fits = {fit.point.model: fit for fit in result.fits_at(size) if fit.point.scored}
if not fits:
    st.stop()
with st.container(horizontal=True, gap="xsmall"):
    for model, fit in fits.items():
        if fit.point.health:
            health_badge(fit.point.health, MODEL_NAMES[model])

explaining = explaining_fit(result, size)
names = ["Effects", "Groups", "Accuracy", "Coefficients"]
effects, groups, accuracy, table = st.tabs(
    names, default=None if explaining else "Accuracy", key="journeys models tab", on_change="rerun"
)
no_logit = "This takes a logit model that has converged, and there is none at this size."
if effects.open:
    with effects:
        if explaining and result.terms.columns:
            show(effects_chart(result, size), effects_sheet(result, explaining))
        else:
            st.info("No term varies in this log." if explaining else no_logit)
if groups.open:
    with groups:
        show(*(charts := group_charts(result, size)))
        if not charts:
            st.info("Groups are compared by the random-intercept and random-slope models.")
if accuracy.open:
    with accuracy:
        best = result.curve.best_model
        first = list(fits).index(best) if best in fits else 0
        model = st.selectbox("Scores of", list(fits), first, MODEL_NAMES.__getitem__, width=200)
        show_in_pairs([roc_chart(result, size), scores_chart(fits[model])])
if table.open:
    with table:
        if len(coefficients := result.coefficients(size)):
            show(coefficient_sheet(coefficients, MODEL_NAMES))
        else:
            st.info(no_logit)
show_notes(result.notes)
