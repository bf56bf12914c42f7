"""Which contact each gift answers."""

import numpy as np
import pandas as pd

from core.values import Ints

NO_CONTACT = -1
NO_CAMPAIGN = -1


def credited_contacts(gifts: pd.DataFrame, contacts: pd.DataFrame, window: int) -> Ints:
    """For each gift, the position of the contact that it answers, or NO_CONTACT.

    Both frames have whole numbers for `donor`, `day` and `campaign`. A gift answers the donor's
    latest contact at most `window` days before it. If it names a campaign, that is the latest
    contact of that campaign or, failing one, the latest that names none.
    """
    credited = np.full(len(gifts), NO_CONTACT)
    named = (gifts["campaign"] != NO_CAMPAIGN).to_numpy()
    contacts = contacts.assign(position=np.arange(len(contacts))).sort_values("day", kind="stable")

    def credit(which: Ints, among: pd.DataFrame, by: list[str]) -> None:
        asking = gifts.iloc[which][["day", *by]].assign(gift=which).sort_values("day")
        found = pd.merge_asof(
            asking, among[["day", "position", *by]], on="day", by=by, tolerance=window
        )
        credited[found["gift"]] = found["position"].fillna(NO_CONTACT)

    credit(np.flatnonzero(~named), contacts, ["donor"])
    credit(np.flatnonzero(named), contacts, ["donor", "campaign"])
    unmatched = np.flatnonzero(named & (credited == NO_CONTACT))
    credit(unmatched, contacts[contacts["campaign"] == NO_CAMPAIGN], ["donor"])
    return credited
