"""The parts of the campaign page that hold sorted lists, write files or save something."""

import datetime as dt
from dataclasses import dataclass

import streamlit as st

from core.donors.campaign import exports
from core.donors.campaign.audience import Audience, build_audience
from core.donors.campaign.forecast import Outlook
from core.donors.campaign.plan import Plan, Targeting
from core.donors.campaign.readout import Scenario, SentCampaign
from core.donors.campaign.replay import Replayer, rule_queue
from core.donors.campaign.selection import Selection
from core.donors.result import DonorResult
from core.donors.settings import DonorSettings
from core.files.export import to_csv
from core.values import Ints
from dashboard.charts.donors.campaign import scenario_sheet
from dashboard.components.donors.plan import lists_await_confirmation
from dashboard.components.page import download, list_downloads
from dashboard.components.runs import Finished
from dashboard.components.scenarios import show_scenarios
from dashboard.components.text import plain

type DonorRun = Finished[DonorSettings, DonorResult]

_LIST_WAITS = 'A list under "Who is mailed" is not in force yet. Confirm it or remove it.'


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
    """Part of every control's key. It changes, and so resets them, if the stored plan isn't theirs.

    Opening a scenario does that, and so does a change in another tab, which they would undo.
    """
    name, plan = f"plan of {finished.run.id}", finished.settings.campaign
    resets, own = st.session_state.setdefault(name, (0, (plan,)))
    if plan not in own:
        resets += 1
        st.session_state[name] = resets, (plan,)
        st.toast("The controls now show the plan as it was last saved.", icon=":material/sync:")
    return f"{finished.run.id} {resets}"


def keep_plan(finished: DonorRun, plan: Plan) -> None:
    name, before = f"plan of {finished.run.id}", finished.settings.campaign
    # Both are noted first, since a newer redraw can read the plan while it is being written.
    st.session_state[name] = st.session_state[name][0], (before, plan)
    if plan != before:
        finished.keep("campaign", plan)


def mail_file(selection: Selection, key: str) -> None:
    if lists_await_confirmation(key):
        st.warning(_LIST_WAITS)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        list_downloads("Mail file", "mail", lambda: exports.mail_file(selection))
        st.caption("For the mail house: addresses, asks and source codes, with no scores.")


def files(finished: DonorRun, selection: Selection, key: str) -> None:
    if lists_await_confirmation(key):
        st.warning(_LIST_WAITS)
        return
    scored_for, today = finished.result.ranking.mail_date, dt.date.today()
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
        nobody = not len(selection.mailed)
        if st.button("Save as sent", f"send {key}", icon=":material/send:", disabled=nobody):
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
    def restore(scenario: Scenario) -> None:
        # Whoever has asked since not to be mailed mustn't come back with an old plan.
        excluded = {"never_mail": selection.plan.targeting.never_mail}
        targeting = scenario.plan.targeting.model_copy(update=excluded)
        finished.keep("campaign", scenario.plan.model_copy(update={"targeting": targeting}))

    show_scenarios(
        finished.run.shelf("plans"),
        lambda name: Scenario(name=name, plan=selection.plan, outlook=outlook),
        lambda saved: scenario_sheet(saved, finished.settings.currency),
        restore,
    )
    st.caption("Whichever scenario you open, your current exclusion list stays in force.")
