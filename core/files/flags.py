"""Yes or no, however a column says it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.files.parsed import Parsed, spellings
from core.files.text import as_mask, matches

YES, NO = "yes", "no"
MEANINGS = (YES, NO, "unknown")

_YES = r"(?i)^(y|yes|t|true|1([.,]0+)?|x|✓|✔|checked|ja|wahr|oui|vrai|s[ií]|verdadero)\.?$"
_NO = r"(?i)^(n|no|f|false|0([.,]0+)?|unchecked|nein|falsch|non|faux|falso)\.?$"


def parse_flags(cells: pa.Array, meanings: Mapping[str, str], *, counts: bool = False) -> Parsed:
    """`meanings` are the user's, for other words. With `counts`, any number above zero is a yes."""
    values, places = spellings(cells)
    yes, no = matches(values, _YES), matches(values, _NO)
    if counts:
        yes |= matches(values, r"^[1-9]\d*([.,]0+)?$")
    unreadable = as_mask(values.is_valid()) & ~yes & ~no
    for word, meaning in meanings.items():
        said = as_mask(pc.equal(pc.utf8_lower(values), word.lower()))
        yes[said], no[said], unreadable[said] = meaning == YES, meaning == NO, False
    flags = pd.arrays.BooleanArray(yes[places], np.logical_not(yes | no)[places])
    return Parsed(pd.Series(flags), unreadable[places])
