from dataclasses import replace

import streamlit as st

from core.donors.campaign.readout import Readout, SentCampaign, other_appeals, read_out
from core.donors.job import JOB
from core.files.gifts import GIFTS
from core.wording import count, day
from dashboard.charts.donors import results as charts
from dashboard.components.page import show
from dashboard.components.reading import table_of
from dashboard.components.runs import require_run
from dashboard.components.text import problems_shown
from dashboard.components.upload import upload_table

LATER_GIFTS = replace(
    GIFTS,
    label="Gifts since the mailing",
    help="Every gift since the mail date, from all donors, whichever appeal it is coded to.",
)

st.title("Results after mailing", anchor=False)
finished = require_run(JOB)
run, currency = finished.run, finished.settings.currency

campaigns = {
    f"{sent.scenario.name}, sent {day(sent.mail_date)} to "
    f"{count(sent.scenario.outlook.pieces, 'donor')}": sent
    for sent in reversed(run.shelf("campaigns").values(SentCampaign))
}
if not campaigns:
    st.info(
        'No campaign is saved in this run. When you send one, press "Save as sent" on the '
        'Campaign page, under "Other files".'
    )
    st.page_link("views/donors/campaign.py", label="Plan the mailing", icon=":material/mail:")
    st.stop()

campaign = campaigns[st.selectbox("Campaign", list(campaigns))]
key = [campaign.scenario.name, campaign.mail_date]
answer = st.container()
if source := upload_table(LATER_GIFTS, f"later gifts {run.id} {key}"):
    run.note_upload(source)
    gifts, others = table_of(source, GIFTS).rows, []
    if "campaign" in gifts and finished.result.data.basis != "snapshots":
        others = st.multiselect(
            "Codes of other appeals",
            sorted(gifts["campaign"].dropna().unique()),
            other_appeals(campaign, gifts),
            help="Gifts with these codes aren't held against this mailing's forecast.",
        )
    with problems_shown():
        run.shelf("readouts").put(key, read_out(campaign, gifts, others))

with st.popover("Delete this campaign", icon=":material/delete:"):
    st.markdown("This deletes the record of who was mailed and who was in the control.")
    if st.button("Delete for good", type="primary"):
        for shelf in ("campaigns", "readouts"):
            run.shelf(shelf).remove(key)
        st.rerun()

if readout := run.shelf("readouts").get(key, Readout):
    with answer:
        show(charts.results_answer(campaign, readout, currency), charts.band_chart(readout))
        show(*charts.group_sheets(readout, currency))
