from functools import partial

import streamlit as st

from core.journeys.job import JOB
from core.journeys.settings import JourneySettings
from dashboard.components import data_page
from dashboard.components.journeys.log import log_of, show_log
from dashboard.components.journeys.results import JourneyRun
from dashboard.components.journeys.setup import choose_settings
from dashboard.components.text import show_notes


def new_run() -> None:
    files = data_page.choose_files(JOB, {"A log of your site's visits": JOB.schemas})
    settings = JourneySettings.checked(choose_settings(JourneySettings(), data_page.NEW))
    log = log_of(files.sources, settings) if files.has_main else None
    data_page.run_button(JOB, files, settings)
    if log:
        show_log(log.overview, log.one_user_in, lambda: log)


def this_run(finished: JourneyRun) -> None:
    result, settings = finished.result, finished.settings
    show_log(result.overview, result.one_user_in, partial(log_of, finished.run.sources, settings))
    show_notes(result.notes)
    data_page.change_run(finished, lambda: choose_settings(settings, finished.key))
    data_page.show_accounts(result.accounts)


st.title("Journey data", anchor=False)
data_page.data_tabs(JOB, new_run, this_run)
