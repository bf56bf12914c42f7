import streamlit as st

from core.donors.insights import high_against_low
from core.donors.job import JOB
from dashboard.charts.donors import insights as charts
from dashboard.components.donors.insights import look_up, rescoring
from dashboard.components.page import show
from dashboard.components.runs import require_run

st.title("Donor insights", anchor=False)
finished = require_run(JOB)
result = finished.result

show(charts.insights_answer(result.ranking))
drivers, contrast, one_donor, newer = st.tabs(
    ["What counts", "High and low scorers", "One donor", "Rescore"],
    key="insights tab",
    on_change="rerun",
)
if drivers.open:
    with drivers:
        show(charts.importance_chart(result.ranking))
        if len(result.changes):
            show(charts.changes_sheet(result.changes))
if contrast.open:
    with contrast:
        share = st.slider(
            "Compare the top and the bottom",
            5,
            50,
            10,
            5,
            "%d%%",
            help="At 10%, scores above 900 against scores below 100.",
        )
        show(charts.contrast_sheet(high_against_low(result.ranking, result.model, share / 100)))
if one_donor.open:
    with one_donor:
        look_up(finished)
if newer.open:
    with newer:
        rescoring(finished)
