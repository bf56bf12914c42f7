"""Matching each refund to the gift that it gives back."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from operator import attrgetter

import pandas as pd

from core.files.table import Table
from core.files.text import among

_HALF_CENT = 0.005
_GIFTS_SEARCHED = 1000  # "Anonymous" can be the donor of a million


@dataclass
class _Entry:
    """A gift or a refund. `amount` is positive, and falls as a gift is refunded."""

    row: int
    date: pd.Timestamp
    amount: float
    gift_id: str
    campaign: str
    refund: bool
    returned: bool


def net_of_refunds(table: Table) -> Table:
    """Take the rows marked `refund` off their gifts. Gifts marked `returned` go whole."""
    rows = table.rows
    involved = rows[among(rows["donor_id"], rows.loc[rows["refund"], "donor_id"])]
    # A full order of the rows, so that the file's own order decides nothing.
    involved = involved.sort_values(["date", *involved.columns.drop("date")])
    labels = involved.reindex(columns=["gift_id", "campaign"]).astype("str").fillna("")
    fields = involved[["date", "amount"]].join(labels).join(involved[["refund", "returned"]])
    by_donor = defaultdict(list)
    for donor, entry in zip(involved["donor_id"], fields.itertuples(name=None), strict=True):
        by_donor[donor].append(_Entry(*entry))

    matched, remaining = [], {}
    for entries in by_donor.values():
        gifts = [entry for entry in entries if not entry.refund]
        by_id = {gift.gift_id: [gift] for gift in gifts if gift.gift_id}
        for refund in (entry for entry in entries if entry.refund):
            end = bisect_right(gifts, refund.date, key=attrgetter("date"))
            recent = gifts[max(end - _GIFTS_SEARCHED, 0) : end]
            if gift := _gift_behind(refund, recent + by_id.get(refund.gift_id, [])):
                gift.amount = remaining[gift.row] = round(gift.amount - refund.amount, 6)
                matched.append(refund.row)

    amounts = pd.Series(remaining, dtype="float64").reindex(rows.index).fillna(rows["amount"])
    undone = rows["returned"] | (rows.index.isin(remaining) & (amounts < _HALF_CENT))
    table = table.without(undone, "Gift was refunded", "amount")
    table = table.without(table.rows.index.isin(matched), "Refund, taken off its gift", "amount")
    table = table.without(table.rows["refund"], "Refund with no matching gift", "amount")
    return replace(table, rows=table.rows.assign(amount=amounts[table.rows.index]))


def _gift_behind(refund: _Entry, gifts: list[_Entry]) -> _Entry | None:
    """The gift with the refund's id; else the latest of the same amount; else of a larger one."""

    def likeness(gift: _Entry) -> tuple[object, ...]:
        same_amount = abs(gift.amount - refund.amount) < _HALF_CENT
        return (
            bool(refund.gift_id) and gift.gift_id == refund.gift_id,
            same_amount,
            gift.returned,
            bool(refund.campaign) and gift.campaign == refund.campaign,
            gift.date,
        )

    earlier = (g for g in gifts if g.date <= refund.date and g.amount > refund.amount - _HALF_CENT)
    return max(earlier, key=likeness, default=None)
