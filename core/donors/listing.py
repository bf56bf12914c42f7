"""The models that make the list, and the same procedure tried on the test part."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from core.donors.fitting import Fit, Fitter
from core.donors.gift_size import calibrate_revenue, fit_gift_size
from core.donors.scorer import Doubt, Member, Scorer
from core.donors.settings import Contender
from core.donors.split import FOLDS, TEST_FOLD, Split, mailing_months
from core.progress import Progress
from core.values import Flags

# Assumed, since a handful of mailings can't show how far the next will differ.
_LEAST_DRIFT = 0.1


@dataclass(frozen=True)
class ListModels:
    """`tested` never saw the test part. `final` scores donors for a later mailing.

    For a back-test, `by_fold` holds for each fold a scorer that never saw it.
    """

    tested: Scorer
    final: Scorer
    by_fold: tuple[Scorer, ...]


def fit_list_models(
    fitter: Fitter,
    contender: Contender,
    fit: Fit,
    split: Split,
    back_test: bool,
    progress: Progress,
) -> ListModels:
    """A calibrator is only ever used with the very model that it was fitted to."""
    cross = _CrossFitter(fitter, contender, fit, split, progress, 2 * FOLDS)
    by_fold = tuple(cross.scorer(without={k}) for k in range(FOLDS)) if back_test else ()
    if not split.by_time:
        tested = cross.scorer(without={TEST_FOLD})
        final = tested if back_test else cross.scorer(without=set())
        return ListModels(tested, _drifting(final, _LEAST_DRIFT), by_fold)

    tested = scorer_of(fitter, [(fit.member, split.validation)], split.before_test)
    report = partial(progress, f"Refitting {contender.label} on recent data")
    member = fitter.refit(contender, fit, split.before_test, report)(split.test)
    final = scorer_of(fitter, [(member, split.test)], np.ones_like(split.test))
    return ListModels(
        _drifting(tested, _drift(fitter, fit.member, split.validation)),
        _drifting(final, _drift(fitter, fit.member, split.test)),
        by_fold,
    )


@dataclass
class _CrossFitter:
    """Averages one member per fold, trained on the other folds and calibrated on that one."""

    fitter: Fitter
    contender: Contender
    fit: Fit
    split: Split
    progress: Progress
    expected_fits: int
    trained: dict[frozenset[int], Callable[[Flags], Member]] = field(default_factory=dict)

    def scorer(self, without: set[int]) -> Scorer:
        folds = {k: self.split.fold == k for k in range(FOLDS) if k not in without}
        members = [(self._train(frozenset({k, *without}))(rows), rows) for k, rows in folds.items()]
        return scorer_of(self.fitter, members, np.isin(self.split.fold, list(folds)))

    def _train(self, held_out: frozenset[int]) -> Callable[[Flags], Member]:
        # Holding out two folds serves both: each calibrates the model that scores the other.
        if held_out not in self.trained:
            done = len(self.trained)
            step = self.progress.part(done / self.expected_fits, (done + 1) / self.expected_fits)
            report = partial(step, f"Calibrating {self.contender.label}")
            rows = ~np.isin(self.split.fold, list(held_out))
            self.trained[held_out] = self.fitter.refit(self.contender, self.fit, rows, report)
        return self.trained[held_out]


def scorer_of(fitter: Fitter, members: list[tuple[Member, Flags]], known: Flags) -> Scorer:
    """Each member comes with the rows that calibrated it. Gifts are learnt from `known` rows."""
    amount = fitter.cases.rows["amount"].to_numpy()
    gifts = known & (amount > 0)
    gift_size, variance = fit_gift_size(fitter.matrix[gifts], amount[gifts])
    held_out = np.concatenate([np.flatnonzero(rows) for _, rows in members])
    if gift_size:
        chance = np.concatenate([fitter.probability(member, rows) for member, rows in members])
        gift_size = calibrate_revenue(gift_size, fitter.matrix[held_out], chance, amount[held_out])
    doubt = Doubt(responses=fitter.cases.response[held_out].sum(), gift_variance=variance)
    return Scorer(fitter.encoder, tuple(member for member, _ in members), gift_size, doubt)


def _drift(fitter: Fitter, member: Member, rows: Flags) -> float:
    """How far whole mailings missed their forecast, beyond what chance explains."""
    _, mailing = np.unique(mailing_months(fitter.cases.rows[rows]), return_inverse=True)
    forecast = np.bincount(mailing, fitter.probability(member, rows))
    actual = np.bincount(mailing, fitter.cases.response[rows])
    excess = np.sum((actual - forecast) ** 2 - forecast) / np.sum(forecast**2)
    return float(np.sqrt(max(excess, _LEAST_DRIFT**2)))


def _drifting(scorer: Scorer, drift: float) -> Scorer:
    return replace(scorer, doubt=scorer.doubt.model_copy(update={"drift": drift}))
