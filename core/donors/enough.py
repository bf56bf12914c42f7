"""How many donors' histories are enough: the learning curve of the donor study."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from core.donors.fitting import Fitter
from core.donors.history import to_days
from core.donors.settings import Contender
from core.donors.split import VALIDATION_FOLD, Split, has_both
from core.errors import InputError
from core.learning.curve import Curve, Point, Traffic
from core.learning.experiment import (
    OUTSIDE,
    Experiment,
    Fitted,
    doubling_sizes,
    split_units,
    trace_curve,
)
from core.progress import Progress
from core.storage import Checkpoints
from core.values import Flags, Ints

_FEWEST_OF_EACH = 2


def learning_curve(
    fitter: Fitter,
    contenders: Sequence[Contender],
    split: Split,
    key: object,
    progress: Progress,
    checkpoints: Checkpoints,
) -> Curve:
    """Nested samples of donors from before the test part, each measured on the test part."""
    rows = fitter.cases.rows
    known = split.before_test | split.test
    rank, fold = np.full((2, len(rows)), OUTSIDE)
    rank[known], fold[known] = split_units(rows["donor"][known], fitter.seed, split.test[known])
    experiment = Experiment(fitter.cases.response, rank, fold, "response")
    by_name = {contender.name: contender for contender in contenders}

    def cell(model: str, size: int, step: Progress) -> Point:
        contender = by_name[model]
        learner = partial(_learn, fitter, contender, split)
        return checkpoints.recall(
            [key, contender, size], Point, lambda: experiment.measure(model, size, learner, step)[0]
        )

    days = np.ptp(np.unique(to_days(rows["date"]))) if split.by_time else 0
    mailings = rows["date"].nunique()
    # n mailings span n - 1 of the gaps between them.
    covered = days * mailings / (mailings - 1) if days else None
    traffic = Traffic(units=rows["donor"].nunique(), decisions=len(rows), days=covered)
    available = int(rank.max()) + 1
    sizes = doubling_sizes(available, first=500, last=available)
    return trace_curve(list(by_name), sizes, cell, traffic, progress)


def _learn(
    fitter: Fitter, contender: Contender, split: Split, sample: Ints, progress: Progress
) -> Fitted:
    """A fifth of the sample's donors stop and calibrate what the others teach."""

    def marked(positions: Ints) -> Flags:
        return np.bincount(positions, minlength=len(split.fold)) > 0

    rows, held_out = marked(sample), split.fold == VALIDATION_FOLD
    parts = rows & ~held_out, rows & held_out
    if not all(has_both(fitter.cases.response[part], _FEWEST_OF_EACH) for part in parts):
        raise InputError("The sample has too few responses.")
    member = fitter.fit(contender, *parts, progress, by_segment=False).member
    return Fitted(lambda positions: fitter.probability(member, marked(positions)))
