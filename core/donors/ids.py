"""Catching files whose donor ids don't meet, which would quietly suppress or credit nobody."""

import pandas as pd

from core.errors import InputError
from core.files.text import among


def check_ids_meet(
    label: str, only_here: pd.Series, only_there: pd.Series, any_shared: bool
) -> None:
    """Takes the distinct ids of the file called `label` that the main data lacks, and the reverse.

    `007` and `7` are different donors, unless that difference explains most of the strangers.
    """
    twins = only_here[among(only_here.str.lstrip("0"), only_there.str.lstrip("0"))]
    if len(twins) and 2 * len(twins) >= len(only_here):
        raise InputError(
            f"{len(twins):,} of the ids in the {label} match your donors "
            "only if leading zeros are ignored. Export both files with the ids as text."
        )
    if len(only_here) and not any_shared:
        raise InputError(f"No id in the {label} is among your donors. Check its donor id column.")


def check_listed_ids(label: str, listed: pd.Series, donors: pd.Series) -> None:
    listed = listed.drop_duplicates()
    known = among(listed, donors)
    if not known.all():
        check_ids_meet(label, listed[~known], donors[~among(donors, listed)], bool(known.any()))
