import streamlit as st

from core.files.export import to_csv
from core.files.table import Source, Table
from core.video.exposures import Exposures
from core.video.job import JOB
from core.video.preparation import build_exposures, plan_study
from core.video.schemas import EVENTS, TABLE, VIDEOS, VISITORS
from core.video.settings import VideoSettings
from dashboard.charts.video.data import data_answer, removed_sheets, summary_sheet
from dashboard.components.page import download, problems_shown, show, show_notes
from dashboard.components.reading import show_reading, table_of
from dashboard.components.runs import example_buttons, require_run, start
from dashboard.components.upload import awaits_confirmation, upload_table
from dashboard.components.video.settings import choose_features, choose_log_rules, choose_models

LOG, READY = "A player log", "A table of ads shown"


@st.cache_resource(max_entries=2, show_spinner="Finding the sessions, ads and clicks")
def exposures_of(sources: str, settings: str, _tables: dict[str, Table]) -> Exposures:
    return build_exposures(_tables, VideoSettings.model_validate_json(settings))


def preview(sources: dict[str, Source], waiting: bool) -> None:
    tables = {s.name: table_of(sources[s.name], s) for s in JOB.schemas if s.name in sources}
    chosen = choose_features(tables["table"]) if "table" in tables else {}
    with st.expander("Advanced settings"):
        chosen |= choose_log_rules() if "events" in tables else {}
        fitting = choose_models()
    exposures = exposures_of(repr(sources), VideoSettings.checked(chosen).model_dump_json(), tables)
    show(data_answer(exposures))
    with problems_shown():
        settings = VideoSettings.checked(chosen | fitting)
        show_notes(plan_study(exposures, settings).notes)
        if waiting:
            st.warning("Confirm or remove the other files first.")
        if st.button(
            "Run the study", type="primary", icon=":material/play_arrow:", disabled=waiting
        ):
            start(JOB, sources, settings)
    show(summary_sheet(exposures), *removed_sheets(exposures))


def upload() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.radio(
            "What do you have?", (LOG, READY), horizontal=True, key="video kind", width="stretch"
        )
        example_buttons(JOB)
    main, extras = (EVENTS, (VIDEOS, VISITORS)) if kind == LOG else (TABLE, ())
    if source := upload_table(main, f"video-{main.name}"):
        given = {s.name: upload_table(s, f"video-{s.name}", required=False) for s in extras}
        with problems_shown():
            preview(
                {main.name: source} | {name: each for name, each in given.items() if each},
                waiting=any(awaits_confirmation(f"video-{name}") for name in given),
            )


st.title("Video data", anchor=False)
new, current = st.tabs(["Upload", "This run's data"], key="video data tab", on_change="rerun")
with new:
    if new.open:
        upload()
with current:
    if current.open:
        result = require_run(JOB).result
        show(data_answer(result.exposures))
        show_notes(result.notes)
        show(summary_sheet(result.exposures), *removed_sheets(result.exposures))
        download("Exposures", "exposures.csv", lambda: to_csv(result.exposures.table()))
        with st.expander("How the files were read"):
            for account in result.accounts:
                show_reading(account)
