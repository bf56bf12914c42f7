"""Dealing a long log's users into parts, so that one part's whole journeys can be read alone."""

import math

import numpy as np
from numpy.typing import NDArray

from core.database import connected, in_batches
from core.files import limits
from core.files.cells import Cells
from core.files.text import as_text

_NO_PART = 255
# The id alone decides, so neither the order of the rows nor the kind of file does. A spreadsheet
# may have put ".0" after it.
_PART = """
SELECT if(id IS NULL, $none, hash(if(suffix(id, '.0'), id[:-3], id)) % $parts)::UTINYINT AS n
FROM ids
"""


def usual_parts(rows: int) -> int:
    return 1 if rows <= limits.WHOLE_LOG_ROWS else math.ceil(rows / limits.SAMPLED_ROWS)


def parts_of(cells: Cells, header: str, parts: int) -> NDArray[np.uint8]:
    """Each row's part, counted from 0. A row with no id is in none."""
    dealt, done = np.empty(len(cells.rows), np.uint8), 0
    with connected() as database:
        for piece in cells.pieces(header):
            database.register("ids", in_batches(id=as_text(piece)))
            found = database.execute(_PART, {"parts": parts, "none": _NO_PART}).fetchnumpy()
            dealt[done : done + len(piece)] = found["n"]
            done += len(piece)
    return dealt
