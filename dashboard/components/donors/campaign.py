"""The parts of the campaign page that hold sorted lists, write files or save something."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from core.donors.campaign import exports
from core.donors.campaign.audience import Audience, build_audience
from core.donors.campaign.forecast import Outlook
from core.donors.campaign.plan import Targeting
from core.donors.campaign.readout import Scenario, SentCampaign
from core.donors.campaign.replay import Replayer, rule_queue
from core.donors.campaign.selection import Selection
from core.donors.result import DonorResult
from core.donors.settings import DonorSettings
from core.files.export import to_csv, to_excel
from core.values import Ints
from dashboard.charts.donors.campaign import scenario_sheet
from dashboard.components.donors.plan import lists_await_confirmation
from dashboard.components.page import download, plain, show
from dashboard.components.runs import Finished

type DonorRun = Finished[DonorSettings, DonorResult]


@dataclass(frozen=True)
class Sorted:
    """All the sorting, done once, so that a slider needs only sums."""

    audience: Audience
    by_rule: Ints | None
    replayer: Replayer


def sorted_lists(finished: DonorRun, targeting: Targeting) -> Sorted:
    return _sorted(finished.key, targeting.model_dump_json(), finished.result)


@st.cache_resource(max_entries=4, show_spinner="Sorting the list")
def _sorted(key: str, targeting: str, _result: DonorResult) -> Sorted:
    audience = build_audience(_result.ranking, Targeting.model_validate_json(targeting))
    return Sorted(audience, rule_queue(audience), Replayer.of(_result.trial))


def plan_key(finished: DonorRun) -> str:
    """Part of every control's key. It changes when a scenario is opened, which resets them."""
    return f"{finished.run.id} {st.session_state.get('scenarios opened', 0)}"


def table_downloads(label: str, stem: str, make: Callable[[], pd.DataFrame]) -> None:
    download(f"{label} (CSV)", f"{stem}.csv", lambda: to_csv(make()), "primary")
    download(f"{label} (Excel)", f"{stem}.xlsx", lambda: to_excel(make()))


def files(finished: DonorRun, selection: Selection) -> None:
    if lists_await_confirmation(plan_key(finished)):
        st.warning('A list under "Who is mailed" is not in force yet. Confirm it or remove it.')
        return
    scored_for, today = finished.result.ranking.mail_date, dt.date.today()
    st.markdown("**For the mail house:** addresses, asks and source codes, with no scores.")
    with st.container(horizontal=True):
        table_downloads("Mail file", "mail", lambda: exports.mail_file(selection))
    st.markdown("**For your office:** chances, expected net and reasons; and who is left out.")
    with st.container(horizontal=True):
        download("Internal file", "internal.csv", lambda: to_csv(exports.internal_file(selection)))
        download("Exclusions", "excluded.csv", lambda: to_csv(exports.excluded_file(selection)))
        download(
            "Major donors", "major-donors.csv", lambda: to_csv(exports.major_donor_file(selection))
        )
        if len(selection.control):
            download(
                "Control group", "control.csv", lambda: to_csv(exports.control_file(selection))
            )
    st.markdown("**Once it is sent:** log it in your CRM, and save it here to measure it later.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        day = st.date_input(
            "Sent on", max(scored_for or today, today), format="YYYY-MM-DD", width=160
        )
        download(
            "Contact log", "contact-log.csv", lambda: to_csv(exports.contact_log(selection, day))
        )
        if st.button("Save as sent", icon=":material/send:", disabled=not len(selection.mailed)):
            _save_as_sent(finished, selection, day)


def _save_as_sent(finished: DonorRun, selection: Selection, day: dt.date) -> None:
    shelf, code = finished.run.shelf("campaigns"), selection.plan.code
    if shelf.get([code, day], SentCampaign):
        st.warning("A campaign with this code and date is saved already. Change either one.")
        return
    window, major_gift = finished.settings.window, finished.settings.major_gift
    shelf.put([code, day], SentCampaign.of(selection, day, window, major_gift))
    st.toast(plain(f"Saved {code}. Upload its gifts under Results after mailing."))


def scenarios(finished: DonorRun, selection: Selection, outlook: Outlook) -> None:
    shelf = finished.run.shelf("plans")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name this plan", max_chars=60, width=300).strip()
        if st.button("Save scenario", icon=":material/save:"):
            name = name or f"{outlook.pieces:,} pieces at {selection.plan.cost_per_piece:.2f}"
            shelf.put(name, Scenario(name=name, plan=selection.plan, outlook=outlook))
    saved = {scenario.name: scenario for scenario in shelf.values(Scenario)}
    if not saved:
        st.caption("Save a plan, change the sliders and save again, to see them side by side.")
        return
    show(scenario_sheet(list(saved.values()), finished.settings.currency))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = saved[st.selectbox("Saved scenario", list(saved), width=300)]
        if st.button("Open scenario", help="Your current exclusion list stays in force."):
            excluded = {"never_mail": selection.plan.targeting.never_mail}
            targeting = chosen.plan.targeting.model_copy(update=excluded)
            plan = chosen.plan.model_copy(update={"targeting": targeting})
            finished.run.keep_settings(finished.settings.model_copy(update={"campaign": plan}))
            st.session_state["scenarios opened"] = st.session_state.get("scenarios opened", 0) + 1
            st.rerun()
        if st.button("Delete scenario"):
            shelf.remove(chosen.name)
            st.rerun()
