"""The models that make the list, and the same procedure tried on the test part."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from core.donors.fitting import Fit, Fitter
from core.donors.scorer import Doubt, GiftSize, Member, Scorer
from core.donors.settings import Contender
from core.donors.split import FOLDS, TEST_FOLD, Split, mailing_months
from core.models.linear import fit_log_amount
from core.progress import Progress
from core.values import Flags

# Assumed, since a handful of mailings can't show how far the next will differ.
_LEAST_DRIFT = 0.1
_FEWEST_GIFTS = 10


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

    tested = _scorer(fitter, [fit.member], split.before_test, split.validation)
    report = partial(progress, f"Refitting {contender.label} on recent data")
    member = fitter.refit(contender, fit, split.before_test, report)(split.test)
    final = _scorer(fitter, [member], np.ones_like(split.test), split.test)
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
        folds = [k for k in range(FOLDS) if k not in without]
        members = [self._train(frozenset({k, *without}))(self.split.fold == k) for k in folds]
        rows = np.isin(self.split.fold, folds)
        return _scorer(self.fitter, members, rows, rows)

    def _train(self, held_out: frozenset[int]) -> Callable[[Flags], Member]:
        # Holding out two folds serves both: each calibrates the model that scores the other.
        if held_out not in self.trained:
            done = len(self.trained)
            step = self.progress.part(done / self.expected_fits, (done + 1) / self.expected_fits)
            report = partial(step, f"Calibrating {self.contender.label}")
            rows = ~np.isin(self.split.fold, list(held_out))
            self.trained[held_out] = self.fitter.refit(self.contender, self.fit, rows, report)
        return self.trained[held_out]


def _scorer(fitter: Fitter, members: list[Member], known: Flags, calibration: Flags) -> Scorer:
    gift_size, variance = _fit_gift_size(fitter, known)
    doubt = Doubt(responses=fitter.cases.response[calibration].sum(), gift_variance=variance)
    return Scorer(fitter.encoder, tuple(members), gift_size, doubt)


def _fit_gift_size(fitter: Fitter, known: Flags) -> tuple[GiftSize | None, float]:
    """The model, and the variance of a gift over its forecast."""
    amount = fitter.cases.rows["amount"].to_numpy()
    gifts = known & (amount > 0)
    if gifts.sum() < _FEWEST_GIFTS:
        return None, 0.0
    amount = amount[gifts]
    model, left_out = fit_log_amount(fitter.matrix[gifts], amount)
    # A model of logs forecasts the typical gift, and the mean is larger.
    typical = np.clip(np.exp(left_out), amount.min(), amount.max())
    uplift = amount.sum() / typical.sum()
    variance = np.sum((amount - uplift * typical) ** 2) / np.sum((uplift * typical) ** 2)
    model = replace(model, intercept=model.intercept + float(np.log(uplift)))
    return GiftSize(model, float(amount.min()), float(amount.max())), float(variance)


def _drift(fitter: Fitter, member: Member, rows: Flags) -> float:
    """How far whole mailings missed their forecast, beyond what chance explains."""
    _, mailing = np.unique(mailing_months(fitter.cases.rows[rows]), return_inverse=True)
    forecast = np.bincount(mailing, fitter.probability(member, rows))
    actual = np.bincount(mailing, fitter.cases.response[rows])
    excess = np.sum((actual - forecast) ** 2 - forecast) / np.sum(forecast**2)
    return float(np.sqrt(max(excess, _LEAST_DRIFT**2)))


def _drifting(scorer: Scorer, drift: float) -> Scorer:
    return replace(scorer, doubt=scorer.doubt.model_copy(update={"drift": drift}))
