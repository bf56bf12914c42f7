import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.donors.fitting import Fitter
from core.donors.insights import high_against_low, score_over_time
from core.donors.rescoring import brought_up_to_date, rescore
from core.donors.settings import DonorSettings
from tests.donors.making import flat_table, study, tables


def test_high_against_low_agrees_with_scipy(charity_result):
    ranking = charity_result.ranking
    table = high_against_low(ranking, charity_result.model, 0.1).set_index("value")
    income, score = ranking.values["Median income"].astype(float), ranking.donors["score"]
    high, low = income[score > 900].dropna(), income[score < 100].dropna()
    found, p_value = table.loc["Median income"], stats.ttest_ind(high, low, equal_var=False).pvalue
    assert (found["high"], found["low"]) == pytest.approx((high.mean(), low.mean()))
    assert p_value < found["p_value"] <= p_value * len(table)


def test_importance_and_reasons_point_at_the_true_driver():
    ranking = study({"table": flat_table(6000)}).ranking
    importance = ranking.importance.set_index("value")["share"]
    assert (importance.idxmax(), importance.idxmin()) == ("Recency", "Monetary")
    assert importance.sum() == pytest.approx(1)
    oldest = np.array([ranking.values["Recency"].argmax()])
    assert ranking.reasons_in_words(oldest)["reason_1"].item() == "Recency: 59 (lowers the score)"


def test_a_donors_score_over_time_ends_at_todays_and_a_gift_lifts_it(charity_result):
    result = charity_result
    donor = result.history.gifts["donor"].iloc[100]
    scores = score_over_time(result.history, result.model, result.ranking, donor)
    assert scores["score"].iloc[-1] == pytest.approx(result.ranking.donors["score"][donor])
    assert result.changes.set_index("event")["low"]["gift"] > 0


def test_rescoring_trains_nothing_and_follows_new_gifts(charity, charity_result, monkeypatch):
    monkeypatch.delattr(Fitter, "_train")
    before = charity_result.ranking.donors.set_index("donor_id")
    same = rescore(charity_result, tables(**charity), DonorSettings())
    pd.testing.assert_frame_equal(same.ranking.donors, charity_result.ranking.donors)

    lapsed = before.index[before["segment"] == "Lapsed"][0]
    new = pd.DataFrame(
        {"donor_id": [lapsed, "new"], "date": pd.Timestamp("2025-03-20"), "amount": 30}
    )
    later = tables(**charity | {"gifts": pd.concat([charity["gifts"], new])})
    ranking = rescore(charity_result, later, DonorSettings()).ranking
    after = ranking.donors.set_index("donor_id")
    assert str(ranking.mail_date) == "2025-03-21"
    assert after["score"][lapsed] > before["score"][lapsed] + 100
    assert after["segment"]["new"] == "Lead"


@pytest.mark.parametrize("since", ["2020-01-01", "2024-06-01"])
def test_a_newer_log_may_be_whole_or_overlap_with_other_codes(charity, since):
    gifts = charity["gifts"]
    parts = (
        gifts[gifts["date"] < "2024-09-01"],
        gifts[gifts["date"] >= since].assign(campaign="New"),
    )
    merged = brought_up_to_date("gifts", *(tables(gifts=part)["gifts"] for part in parts))
    assert (len(merged), merged["amount"].sum()) == (len(gifts), gifts["amount"].sum())


def test_a_mistyped_year_in_a_later_part_does_not_wipe_the_history(charity):
    gifts = charity["gifts"].copy()
    later = gifts["date"] >= "2024-09-01"
    gifts.loc[later.idxmax(), "date"] = pd.Timestamp("2004-09-01")
    parts = (tables(gifts=part)["gifts"] for part in (gifts[~later], gifts[later]))
    assert len(brought_up_to_date("gifts", *parts)) == len(gifts)


@pytest.mark.parametrize(
    ("flags", "stopped"), [({}, "abc"), ({"deceased": ["No", "", "Yes"]}, "bcd")]
)
def test_a_newer_people_file_lifts_a_stop_only_by_saying_so(flags, stopped):
    old = pd.DataFrame({"donor_id": list("abc"), "address": "Old St", "deceased": "Yes"})
    new = pd.DataFrame({"donor_id": list("abd"), "address": "New St", **flags})
    merged = brought_up_to_date("people", *(tables(people=frame)["people"] for frame in (old, new)))
    merged = tables(people=merged)["people"].rows.set_index("donor_id").sort_index()
    assert "".join(merged.index[merged["deceased"].fillna(False)]) == stopped
    assert merged["address"].str[:3].tolist() == ["New", "New", "Old", "New"]
