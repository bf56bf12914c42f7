"""How much to track: the log, what it holds, and the start of a study."""

import streamlit as st

from core.files.clickstream import EVENTS
from core.journeys.job import JOB
from core.journeys.touches import TV_SPOTS
from dashboard.components.journeys_data import log_of, show_log, study_settings
from dashboard.components.page import problems_shown, show_notes
from dashboard.components.reading import show_reading
from dashboard.components.runs import example_buttons, finished_run, start
from dashboard.components.upload import awaits_confirmation, upload_table


def new_run() -> None:
    st.markdown(
        "Add a log of your site's visits, to learn what goes with converting and how many "
        "journeys are worth keeping to train a model."
    )
    events = upload_table(EVENTS, "journeys events")
    spots = upload_table(TV_SPOTS, "journeys tv", required=False)
    sources = {name: s for name, s in ((EVENTS.name, events), (TV_SPOTS.name, spots)) if s}
    settings = study_settings()
    with st.container(horizontal=True):
        waiting = not events or awaits_confirmation("journeys tv")
        if st.button(
            "Run the study",
            type="primary",
            icon=":material/play_arrow:",
            disabled=waiting,
            help="Confirm each file first." if waiting else None,
        ):
            start(JOB, sources, settings)
        example_buttons(JOB)
    if events:
        show_log(log_of(sources, settings))


def this_run() -> None:
    study = finished_run(JOB)
    if study is None:
        st.info("A summary of your data appears here once a study has run.")
        return
    show_log(log_of(study.run.sources, study.settings))
    show_notes(study.result.notes)
    st.subheader("How the files were read", anchor=False)
    for account in study.result.accounts:
        show_reading(account)


st.title("Journey data", anchor=False)
tabs = st.tabs(["Upload", "This run's data"], key="journey data tab", on_change="rerun")
for tab, draw in zip(tabs, (new_run, this_run), strict=True):
    if tab.open:
        with tab, problems_shown():
            draw()
