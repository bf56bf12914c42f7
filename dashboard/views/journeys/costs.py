"""How much to track: the sample size that pays best, and using the model."""

from functools import partial

import streamlit as st

from core.journeys.job import JOB
from core.learning.costs import Costs
from core.learning.optimum import Optimum
from dashboard.charts.journeys_models import journey_words
from dashboard.charts.journeys_use import untracked_sheet
from dashboard.components.costs import KeptCosts
from dashboard.components.journeys_results import (
    offer_next_size,
    show_bids,
    show_density,
    show_drift,
    show_points_so_far,
)
from dashboard.components.page import show, show_notes
from dashboard.components.runs import require_run
from dashboard.components.sample_size import sample_size_view

st.title("Sample size and costs", anchor=False)
study = require_run(JOB, show_points_so_far)
words = journey_words(study.settings)


def under_curves(optimum: Optimum) -> None:
    offer_next_size(study)
    show_density(study, optimum)


def without_tracking(optimum: Optimum) -> None:
    show(untracked_sheet(study.result, optimum, words))


sample_size_view(
    KeptCosts(study.run, "costs", Costs()),
    study.result.curve,
    words,
    more_tabs={
        "Without tracking": without_tracking,
        "Bids": partial(show_bids, study),
        "Check a newer file": partial(show_drift, study),
    },
    under_curves=under_curves,
)
show_notes(study.result.notes)
