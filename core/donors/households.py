"""Which donors share a letterbox."""

import numpy as np
import pandas as pd

from core.donors.people import postcode_key
from core.values import Ints

_PLACEHOLDER = r"(unknown|none|null|n ?a|no address|address unknown|bad address|tbd|x*|0*)"
_SHORT_FORMS = {
    "street": "st",
    "avenue|av": "ave",
    "road": "rd",
    "drive": "dr",
    "lane": "ln",
    "boulevard": "blvd",
    "court": "ct",
    "place": "pl",
    "circle": "cir",
    "terrace": "ter",
    "highway": "hwy",
    "parkway": "pkwy",
    "north": "n",
    "south": "s",
    "east": "e",
    "west": "w",
    "p o box|post office box": "po box",
    "apartment|apt|unit|suite|ste|flat": "",
}


def street_key(donors: pd.DataFrame) -> pd.Series:
    """The address in one spelling, and missing where there is none to speak of."""
    lines = [_words(donors[name]).fillna("") for name in ("address", "address_2") if name in donors]
    street = lines[0] + " " + lines[-1] if len(lines) > 1 else lines[0]
    for long, short in _SHORT_FORMS.items():
        street = street.str.replace(rf"\b({long})\b", short, regex=True)
    return _words(street)


def household_numbers(donors: pd.DataFrame) -> Ints:
    """By household id or, for those with none, by address. With neither, a donor stands alone."""
    blank = pd.Series(np.nan, donors.index, dtype="str")
    ids = donors.get("household_id", blank)
    ids = "id " + ids.where(_words(ids).notna())
    if "address" in donors:
        street = street_key(donors)
        town = _words(donors.get("city", blank))
        postcode = postcode_key(donors.get("postcode", blank))
        # One of a couple often lacks the town, postcode or household id that the other has.
        town = town.fillna(_shared(town, street)).fillna("")
        postcode = postcode.fillna(_shared(postcode, street + "|" + town))
        place = "at " + street + "|" + postcode.fillna(town)
        ids = ids.fillna(_shared(ids, place)).fillna(place)
    numbers, households = pd.factorize(ids)
    return np.where(numbers < 0, len(households) + np.arange(len(donors)), numbers)


def _shared(values: pd.Series, key: pd.Series) -> pd.Series:
    return values.groupby(key, sort=False).transform("first")


def _words(text: pd.Series) -> pd.Series:
    """Lower-case words with no accents or punctuation; missing for a placeholder."""
    bare = (
        text.str.normalize("NFKD").str.lower().str.replace("[\u0300-\u036f'\u2019]", "", regex=True)
    )
    words = bare.str.replace(r"[\s!-/:-@\[-`{-~]+", " ", regex=True).str.strip()
    return words.mask(words.str.fullmatch(_PLACEHOLDER))
