import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    TRAP,
    click,
    downloaded,
    drag_slider,
    go_to,
    headline,
    open_tab,
    report_text,
    settle,
    wait_for_result,
)
from tests.browser.uploading import upload_and_confirm
from tests.journeys.logs import a_month_on, retailer

AWKWARD = f"=1+1 {TRAP}"


def run_only(page, *unwanted):
    page.get_by_text("Advanced settings").click()
    for model in unwanted:
        page.get_by_role("button", name=f"Remove {model}").click()
        settle(page)
    click(page, "Run the study")
    wait_for_result(page)


def journeys_to_keep(page):
    return int(re.search(r"Keep about ([\d,]+)", headline(page).inner_text())[1].replace(",", ""))


def test_from_upload_to_bids_and_a_drift_check(page, tmp_path):
    visits = retailer(10_000).visits.replace({"channel": {"Direct": AWKWARD}})
    visits.to_csv(tmp_path / "visits.csv", index=False)
    a_month_on(visits).to_csv(tmp_path / "newer.csv", index=False)

    go_to(page, "journeys-data")
    upload_and_confirm(page, "Journey events", tmp_path / "visits.csv")
    expect(headline(page)).to_contain_text("10,000 journeys over 30 days")
    open_tab(page, "One journey")
    expect(page.get_by_text("What a model knows at each touch")).to_be_visible()
    run_only(page, "Simple logit", "Random slope")

    before = journeys_to_keep(page)
    drag_slider(page, "Decisions per", 0.8)
    expect(headline(page)).not_to_contain_text(f"about {before:,} ")
    after = journeys_to_keep(page)
    assert after > before
    page.reload()
    expect(headline(page)).to_contain_text(f"about {after:,} ")
    assert f"Keep about {after:,} journeys" in report_text(page)

    open_tab(page, "Scenarios")
    page.get_by_role("textbox", name="Name this scenario").fill("Busy")
    click(page, "Save scenario")
    drag_slider(page, "Margin ÷ cost", 0)
    expect(headline(page)).to_contain_text("the best policy is never showing the ad")
    click(page, "Open scenario")
    expect(headline(page)).to_contain_text(f"about {after:,} ")

    open_tab(page, "Bids")
    bids = pd.read_csv(downloaded(page, "Download all 10,000 rows"))
    assert bids["highest_bid"].tolist() == pytest.approx(list(0.15 * bids["probability"]))
    open_tab(page, "Check a newer file")
    upload_and_confirm(page, "Journey events", tmp_path / "newer.csv")
    expect(page.get_by_text("Keep the model")).to_be_visible()
    open_tab(page, "Learning curve")
    click(page, "Also measure 5,000 journeys")
    wait_for_result(page)
    expect(page.get_by_text("The largest sample is the whole training half")).to_be_visible()

    go_to(page, "journeys-models")
    expect(headline(page)).to_contain_text(re.compile("times the odds of one from Paid search"))
    expect(page.get_by_text(re.compile("Random intercept · Converged")).first).to_be_visible()
    expect(page.get_by_text(f"Visit from {AWKWARD}", exact=True)).to_be_visible()
    for tab, title in [("Groups", "Each group against"), ("Accuracy", "ROC curves")]:
        open_tab(page, tab)
        expect(page.get_by_text(title)).to_be_visible()


def test_real_sessions_go_from_upload_to_an_optimal_size(page, reference_data):
    go_to(page, "journeys-data")
    upload_and_confirm(page, "Journey events", reference_data / "ga4" / "sessions.csv.gz")
    expect(headline(page)).to_contain_text("101,899 journeys")
    run_only(page, "Random intercept", "Random slope", "CatBoost")

    drag_slider(page, "Margin ÷ cost", 0.5)

    expect(headline(page)).to_contain_text("Keep about")
    assert 1000 <= journeys_to_keep(page) <= 32_000
