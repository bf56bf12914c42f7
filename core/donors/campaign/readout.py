"""A campaign as it was sent, and what came of it."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from core.donors.campaign.audience import Fate
from core.donors.campaign.exports import source_codes
from core.donors.campaign.forecast import Outlook, forecaster_for
from core.donors.campaign.plan import Plan
from core.donors.campaign.selection import Selection, expected_revenue
from core.donors.responses import campaign_of
from core.errors import InputError
from core.files.text import among
from core.metrics.differences import Difference, rate_difference, welch, wilson
from core.values import Frozen

_BANDS = 5


class Scenario(Frozen):
    """A plan, and what it was forecast to bring when it was saved."""

    name: str
    plan: Plan
    outlook: Outlook


@dataclass(frozen=True)
class SentCampaign:
    """Fixed for good, so that no later change of model moves what the results are held against.

    `people` has `donor_id`, `fate`, `randomised` (could have been in the control), `source_code`,
    `score`, `probability` and `revenue`. Gifts count for `window` days after the mail date, and
    up to `major_gift`, as in the forecast.
    """

    scenario: Scenario
    mail_date: dt.date
    window: int
    major_gift: float
    people: pd.DataFrame

    @classmethod
    def of(cls, selection: Selection, mail_date: dt.date, window: int, major_gift: float) -> Self:
        plan, mailed = selection.plan, selection.mailed
        positions = np.concatenate([mailed, selection.control])
        donors, place = selection.ranking.donors.iloc[positions], np.arange(len(positions))
        people = donors[["donor_id", "score", "probability"]].assign(
            revenue=expected_revenue(donors, plan),
            fate=selection.fates()[positions],
            randomised=(place >= len(mailed))
            | ((place >= selection.audience.always) & (place < selection.main)),
            source_code=[*source_codes(selection), *[""] * len(selection.control)],
        )
        outlook = forecaster_for(selection).outlook(mailed)
        scenario = Scenario(name=plan.code, plan=plan, outlook=outlook)
        return cls(scenario, mail_date, window, major_gift, people.reset_index(drop=True))


@dataclass(frozen=True)
class Lift:
    """The mailed against the control: the extra response rate, and extra money per donor."""

    mailed: int
    control: int
    control_rate: float
    rate: Difference
    revenue: Difference


@dataclass(frozen=True)
class Readout:
    """`by_band` and `by_code` have `pieces`, `forecast_rate`, `rate` (with `low` and `high`),
    `forecast_revenue` and `revenue`. `above_cap` is money beyond the major gift, in no other
    figure.
    """

    responses: int
    net: float
    above_cap: float
    days_seen: int
    by_band: pd.DataFrame
    by_code: pd.DataFrame
    lift: Lift | None


def other_appeals(campaign: SentCampaign, gifts: pd.DataFrame) -> list[str]:
    """The codes on gifts that name something else, if any gift names this campaign."""
    codes = sorted(gifts["campaign"].dropna().unique()) if "campaign" in gifts else []
    others = [c for c in codes if not campaign_of(c, {campaign.scenario.plan.code.casefold()})]
    return others if len(others) < len(codes) else []


def read_out(campaign: SentCampaign, gifts: pd.DataFrame, others: Sequence[str] = ()) -> Readout:
    """`gifts` has `donor_id`, `date` and `amount`, and may hold other donors and days too.

    Like the forecast, the figures leave out gifts coded to `others`. The lift counts them all,
    since a letter may only move a gift from one appeal to another.
    """
    day = (gifts["date"] - pd.Timestamp(campaign.mail_date)).dt.days
    if not day.between(0, campaign.window).any():
        raise InputError(
            f"No gift in this file falls within {campaign.window} days of the mail date, "
            f"{campaign.mail_date:%d %B %Y}. Export the gifts since then."
        )
    if not among(gifts["donor_id"], campaign.people["donor_id"]).any():
        raise InputError("No donor id in this file is in the campaign. Check the donor id column.")
    gifts = gifts[day.between(0, campaign.window)]
    people = _with_giving(campaign, gifts[~gifts["campaign"].isin(others)] if others else gifts)
    mailed = people[people["fate"] != Fate.CONTROL]
    return Readout(
        int(mailed["responded"].sum()),
        mailed["given"].sum() - campaign.scenario.plan.cost(len(mailed)),
        mailed["above_cap"].sum(),
        min(int(day.max()), campaign.window),
        _against_forecast(mailed, _bands(mailed)),
        _against_forecast(mailed, mailed["source_code"]),
        _lift(_with_giving(campaign, gifts)[people["randomised"]]),
    )


def _with_giving(campaign: SentCampaign, gifts: pd.DataFrame) -> pd.DataFrame:
    totals = gifts.groupby("donor_id")["amount"].sum()
    total = totals.reindex(campaign.people["donor_id"], fill_value=0.0).to_numpy()
    given = total.clip(max=campaign.major_gift)
    return campaign.people.assign(responded=total > 0, given=given, above_cap=total - given)


def _bands(mailed: pd.DataFrame) -> pd.Series:
    """Fifths of the main list by score, best first, then the sample."""
    score = mailed["score"][mailed["fate"] == Fate.MAILED]
    fifth = (score.rank(ascending=False, method="min") - 1) * _BANDS // max(len(score), 1)
    ends = score.groupby(fifth).agg(["min", "max"])
    names = {n: f"{low:.0f} to {high:.0f}" for n, low, high in ends.itertuples()}
    labels = fifth.map(names).astype(object).reindex(mailed.index, fill_value="Below the cut-off")
    return labels.astype(
        pd.CategoricalDtype(list(dict.fromkeys([*names.values(), "Below the cut-off"])))
    )


def _against_forecast(mailed: pd.DataFrame, by: pd.Series) -> pd.DataFrame:
    table = mailed.groupby(by.rename("group")).agg(
        pieces=("responded", "size"),
        forecast_rate=("probability", "mean"),
        rate=("responded", "mean"),
        forecast_revenue=("revenue", "sum"),
        revenue=("given", "sum"),
    )
    low, high = wilson(table["rate"] * table["pieces"], table["pieces"])
    return table.assign(low=low, high=high).reset_index()


def _lift(randomised: pd.DataFrame) -> Lift | None:
    in_control = randomised["fate"] == Fate.CONTROL
    mailed, control = randomised[~in_control], randomised[in_control]
    if min(len(mailed), len(control)) < 2:
        return None
    return Lift(
        len(mailed),
        len(control),
        control["responded"].mean(),
        rate_difference(mailed["responded"].to_numpy(), control["responded"].to_numpy()),
        welch(mailed["given"].to_numpy(), control["given"].to_numpy()),
    )
