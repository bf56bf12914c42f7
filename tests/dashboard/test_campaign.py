"""The campaign's plan, and the record of what was sent."""

import datetime as dt

import pytest

from core.donors.campaign.readout import Readout, Scenario, SentCampaign
from tests.dashboard.pages import exclude, labelled, open_page, press, redrawn, saved_run, words


@pytest.fixture
def run():
    return saved_run("donors")


def test_opening_a_scenario_keeps_the_exclusions_and_no_name_is_overwritten(run):
    (saved,) = run.shelf("plans").values(Scenario)
    ids = run.result().ranking.donors.nlargest(300, "score")["donor_id"]
    exclude(run, ids)
    app = open_page("donors/campaign")
    excluding = words(app.subheader[0])
    assert not excluding.startswith(f"Mail {saved.outlook.pieces:,} ")
    redrawn(labelled(app.slider, "Cost per piece").set_value(2.0))
    labelled(app.text_input, "Name this scenario").set_value(saved.name)
    press(app, "Save scenario")
    assert run.shelf("plans").values(Scenario) == [saved]

    press(app, "Open scenario")

    plan = run.settings().campaign
    assert labelled(app.slider, "Cost per piece").value == plan.cost_per_piece == 0.5
    assert plan.targeting.never_mail == tuple(ids)
    assert words(app.subheader[0]) == excluding


def test_a_second_tab_neither_undoes_a_plan_nor_sends_one_that_it_has_not_shown(run):
    first, second = open_page("donors/campaign"), open_page("donors/campaign")
    redrawn(labelled(first.checkbox, "Skip monthly givers").check())
    redrawn(labelled(first.slider, "Cost per piece").set_value(1.0))
    planned = run.settings().campaign

    press(second, "Save as sent")

    assert (planned.cost_per_piece, planned.targeting.skip_monthly_givers) == (1.0, True)
    assert run.settings().campaign == planned
    assert second.subheader[0].value == first.subheader[0].value
    assert len(run.shelf("campaigns").values(SentCampaign)) == 1


def test_a_campaign_is_saved_once_under_the_day_it_was_sent_and_deleted_alone(run):
    (earlier,) = run.shelf("campaigns").values(SentCampaign)
    app = open_page("donors/campaign")
    sent_on = labelled(app.date_input, "Sent on")
    assert run.result().ranking.mail_date < sent_on.value == dt.date.today()
    redrawn(sent_on.set_value(dt.date(2025, 6, 2)))
    press(app, "Save as sent")
    press(app, "Save as sent")
    assert "saved already" in app.warning[0].value
    days = [sent.mail_date for sent in run.shelf("campaigns").values(SentCampaign)]
    assert days == [earlier.mail_date, dt.date(2025, 6, 2)]

    redrawn(app.switch_page("views/donors/results.py"))
    campaigns = labelled(app.selectbox, "Campaign")
    redrawn(campaigns.select_index(1))
    assert "The mailing netted" in app.subheader[0].value
    press(app, "Delete for good")

    assert [sent.mail_date for sent in run.shelf("campaigns").values(SentCampaign)] == days[1:]
    assert run.shelf("readouts").values(Readout) == []
