"""Scoring newer data with a saved model, with no training."""

from collections.abc import Mapping
from dataclasses import replace

from core.donors.insights import score_changes
from core.donors.prepare import prepare
from core.donors.ranking import rank
from core.donors.result import DonorResult
from core.donors.settings import DonorSettings
from core.donors.summary import account_tables
from core.errors import InputError
from core.files.account import Account
from core.files.table import Source, Table
from core.wording import listing

_NOTE = "Scored by a saved model. The comparison of models is that of the run that fitted it."


def brought_up_to_date(
    old: Source, old_account: Account, new: Source, new_account: Account
) -> Source:
    """A log that starts later than the old one is added to it. Any other file replaces the old."""
    if old_account.first and new_account.first and new_account.first > old_account.first:
        return old.model_copy(update={"paths": (*old.paths, *new.paths)})
    return new


def rescore(
    result: DonorResult, tables: Mapping[str, Table], settings: DonorSettings
) -> DonorResult:
    """`tables` hold the whole history to date or, for a flat table, a new table to score."""
    prepared = prepare(tables, settings)
    if prepared.prospects.is_back_test:
        raise InputError("Add a table to score: the saved model has seen this table's responses.")
    needed = result.model.scorer.encoder.levels
    if missing := [name for name in needed if name not in prepared.prospects.values]:
        raise InputError(f"The new files lack what the saved model uses: {listing(missing)}.")
    ranking, history = rank(prepared.prospects, result.model), prepared.history
    return replace(
        result,
        data=replace(result.data, accounts=account_tables(prepared)),
        ranking=ranking,
        history=history,
        changes=score_changes(history, result.model, ranking, settings.seed)
        if history
        else result.changes,
        notes=(*prepared.notes, _NOTE),
    )
