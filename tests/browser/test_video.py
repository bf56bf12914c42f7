import re

import pandas as pd
from playwright.sync_api import expect

from benchmarks.kuairand import exposure_table
from core.video.simulate import Rules, simulate_site
from tests.browser.driving import (
    FIT_TIMEOUT_MS,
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
from tests.browser.uploading import choose, upload_and_confirm


def test_from_a_player_log_to_advice_flow_and_a_list_of_visitors(page, tmp_path):
    site = simulate_site(1500, 200, Rules(-1.5, {"WatchTheVideoInFull": -2.0}, 0.5, {}))
    events = site.events.assign(visitor_id=f"={TRAP}" + site.events["visitor_id"].astype("str"))
    go_to(page, "video-data")
    for label, table in (("Player log", events), ("Videos", site.videos)):
        table.to_csv(path := tmp_path / f"{label} {TRAP}.csv", index=False)
        upload_and_confirm(page, label, path)
    expect(headline(page)).to_contain_text(
        f"1,500 ads drew {site.exposures['clicked'].sum()} clicks"
    )
    click(page, "Run the study")
    wait_for_result(page)
    expect(headline(page)).to_contain_text("less often after a video watched in full")

    open_tab(page, "Show fewer ads")
    drag_slider(page, "Share of ads to drop", 1)
    expect(page.get_by_text("Dropping the weakest 95% of ads")).to_be_visible()
    assert "Dropping the weakest 95% of ads" in report_text(page)
    open_tab(page, "What if")
    in_full = page.get_by_test_id("stRadio").filter(has_text="Watched the video in full")
    in_full.get_by_text("Yes").click()
    against = page.get_by_test_id("stMetric").filter(has_text="Against all ads")
    expect(against).to_contain_text("lower")
    open_tab(page, "Leaving")
    expect(page.get_by_text("left during a session's first ad")).to_be_visible()

    go_to(page, "video-models")
    expect(page.get_by_text("Confusion matrices")).to_be_visible()
    open_tab(page, "Coefficients")
    expect(page.get_by_text("Coefficients side by side")).to_be_visible()
    open_tab(page, "Flow")
    expect(page.get_by_text("Visitors in flow click less.")).to_be_visible()
    expect(page.get_by_text("Flow through one session")).to_be_visible()
    choose(page, page, "Another sign that surely means more flow", "Replayed the video")
    click(page, "Fit flow again")
    sign = page.get_by_text(re.compile('"Replayed the video"(, which says| raises it)'))
    expect(sign).to_be_visible(timeout=FIT_TIMEOUT_MS)

    go_to(page, "video-visitors")
    choose(page, page, "Rank by", "Sensitivity to: Earlier ads in the session")
    visitors = pd.read_csv(downloaded(page, "List (CSV)"))
    assert len(visitors) == 200
    assert visitors["visitor_id"].str.startswith(f"'={TRAP}").all()
    assert visitors["sensitivity_NumberOfExposures"].is_monotonic_decreasing


def test_a_ready_tables_headers_and_values_stay_text(page, tmp_path):
    ads = pd.DataFrame({"visitor_id": list("abcd") * 50, "clicked": [1, 0, 0, 0, 0] * 40})
    ads.assign(**{TRAP: range(200)}).to_csv(tmp_path / "ads.csv", index=False)
    go_to(page, "video-data")
    page.get_by_text("A table of ads shown").click()
    settle(page)
    upload_and_confirm(page, "Exposure table", tmp_path / "ads.csv")

    choose(page, page, "Also use these columns", TRAP)

    expect(headline(page)).to_contain_text("1 covariate")
    row = page.locator("tr").filter(has_text="Control")
    assert TRAP in row.inner_text().replace("\u2060", "")


def test_real_views_run_from_upload_to_advice(page, reference_data, tmp_path):
    table = exposure_table(reference_data / "kuairand" / "views.csv.gz", visitors=250)
    table.to_csv(tmp_path / "views.csv", index=False)
    go_to(page, "video-data")
    page.get_by_text("A table of ads shown").click()
    settle(page)
    upload_and_confirm(page, "Exposure table", tmp_path / "views.csv")
    click(page, "Run the study")
    wait_for_result(page)
    totals = f"{table['clicked'].sum()} clicks on {len(table):,} ads"
    expect(page.get_by_text(totals)).to_be_visible()
    expect(page.get_by_text('by "Length of the requested video"')).to_be_visible()
    expect(page.get_by_text('"Came from a search engine" is missing')).to_be_visible()
