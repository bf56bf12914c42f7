import streamlit as st

from core.donors.job import JOB
from dashboard.charts.donors import data as charts
from dashboard.components.donors.setup import change_run, new_run
from dashboard.components.page import show, show_notes
from dashboard.components.reading import show_reading
from dashboard.components.runs import finished_run

st.title("Donor data", anchor=False)
upload, current = st.tabs(["Upload", "This run's data"], key="donor data tab", on_change="rerun")

with upload:
    if upload.open:
        new_run()

with current:
    if current.open and (finished := finished_run(JOB)):
        result, currency = finished.result, finished.settings.currency
        show(charts.data_answer(result.data, len(result.ranking.donors), currency))
        show_notes(result.notes)
        show(*charts.data_sheets(result.data, currency))
        show(charts.strongest_columns(result.data), *charts.unused_columns(result.data))
        change_run(finished)
        st.subheader("How the files were read", anchor=False)
        for account in result.data.accounts.values():
            show_reading(account)
    elif current.open:
        st.info("A summary of your data appears here once a study has run.")
