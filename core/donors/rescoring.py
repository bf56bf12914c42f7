"""Scoring newer data with a saved model, with no training."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from core.donors.from_logs import prospects_of_logs
from core.donors.from_table import prepare_table
from core.donors.insights import score_changes
from core.donors.people import one_per_donor
from core.donors.prepare import are_logs
from core.donors.ranking import rank
from core.donors.result import DonorResult
from core.donors.settings import DonorSettings
from core.donors.summary import account_tables
from core.donors.tables import STOP_FLAGS
from core.errors import InputError
from core.files.table import Table
from core.files.text import among
from core.wording import listing

_LOG_COLUMNS = ("donor_id", "date", "amount", "campaign")
_NOTE = "Scored by a saved model. The comparison of models is that of the run that fitted it."


def brought_up_to_date(name: str, old: Table, new: Table) -> pd.DataFrame:
    """The rows of the table called `name`, with a newer file taken in."""
    if name in ("gifts", "contacts"):
        # Types and statuses have been applied, and mustn't be asked about again.
        rows = _newer_log(old.rows, new.rows)
        return rows[[column for column in rows if column in _LOG_COLUMNS]]
    if "donor_id" not in old.rows or "donor_id" not in new.rows:
        return new.rows
    before = one_per_donor(old.rows)
    rows = new.rows.set_index("donor_id")
    # Only an outright "no" lifts a stop; a file that says nothing of it doesn't.
    for column in before:
        if column in STOP_FLAGS and column in rows:
            rows[column] = rows[column].fillna(before[column])
        elif column in STOP_FLAGS or (name == "people" and column not in rows):
            rows[column] = before[column]
    if name == "people":
        rows = pd.concat([rows, before[~among(before.index.to_series(), rows.index)]])
    return rows.reset_index()


def _newer_log(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A full export replaces the old log. A later part is added, and wins a donor's shared days."""
    # One mistyped year doesn't make a later part into a full export.
    early_old, early_new = ((rows["date"] <= old["date"].median()).sum() for rows in (old, new))
    if new["date"].min() <= old["date"].min() and 2 * early_new >= early_old:
        return new
    day = ["donor_id", "date"]
    again = old[day].merge(new[day].drop_duplicates(), "left", indicator=True)["_merge"] == "both"
    return pd.concat([old[~again.to_numpy()], new], ignore_index=True)


def rescore(
    result: DonorResult, tables: Mapping[str, Table], settings: DonorSettings
) -> DonorResult:
    """`tables` hold the whole history to date or, for a flat table, a new table to score."""
    if are_logs(tables):
        prospects, logs = prospects_of_logs(tables, settings)
        history, used, notes = logs.history, logs.tables, logs.notes
    else:
        table = prepare_table(tables, settings)
        prospects, history, used, notes = table.prospects, None, table.tables, table.notes
    if prospects.is_back_test:
        raise InputError("Add a table to score: the saved model has seen this table's responses.")
    needed = result.model.scorer.encoder.levels
    if missing := [name for name in needed if name not in prospects.values]:
        raise InputError(f"The new files lack what the saved model uses: {listing(missing)}.")
    ranking = rank(prospects, result.model)
    return replace(
        result,
        data=replace(result.data, accounts=account_tables(used)),
        ranking=ranking,
        history=history,
        changes=score_changes(history, result.model, ranking, settings.seed)
        if history
        else result.changes,
        notes=(*notes, _NOTE),
    )
