"""A user's file, how to read it, and the table that results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from core.values import Frozen


class Reading(Frozen):
    """The user's decisions about a file. What is unset is worked out, or asked if ambiguous."""

    columns: dict[str, str] = {}  # role -> header  # noqa: RUF012 - pydantic copies defaults
    sheet: str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal[".", ","] | None = None
    time_zone: str = "UTC"


class Source(Frozen):
    """One table, in one file or in several with the same columns."""

    paths: tuple[Path, ...]
    reading: Reading = Reading()


@dataclass(frozen=True)
class Table:
    """A parsed table, and an account of every row that isn't in it.

    `rows` has a column for each role found, under the role's name, then any other columns that the
    schema keeps. Its index is the row's number in the file. `left_out` has `row` and `reason`.
    """

    rows: pd.DataFrame
    left_out: pd.DataFrame
    rows_read: int
    reading: Reading
    notes: tuple[str, ...] = ()
