"""Searching GBRank's settings on the validation part, against the clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic

import numpy as np

from core.donors.comparison import validation_auc
from core.donors.fitting import Fitter
from core.donors.settings import Contender, GBRankSettings
from core.donors.split import Split
from core.progress import Progress


@dataclass(frozen=True)
class Search:
    """`best` is None if not even one trial finished in time."""

    best: GBRankSettings | None
    trials: int


class _TimeUpError(Exception):
    pass


def search(fitter: Fitter, split: Split, seconds: float, progress: Progress) -> Search:
    started = monotonic()
    aucs: dict[GBRankSettings, float] = {}

    def watch_clock(_stage: str, _done: float) -> None:
        spent = (monotonic() - started) / seconds
        if spent >= 1:
            raise _TimeUpError
        progress(f"Tuning GBRank: trial {len(aucs) + 1}", spent)

    for settings in _proposals(np.random.default_rng(fitter.seed)):
        contender = Contender(name="trial", label="a trial", gbrank=settings)
        try:
            fit = fitter.fit(
                contender, split.training, split.validation, Progress(watch_clock), by_segment=False
            )
        except _TimeUpError:
            break
        aucs[settings] = validation_auc(fitter, fit, split)
    return Search(max(aucs, key=aucs.__getitem__, default=None), len(aucs))


def _proposals(rng: np.random.Generator) -> Iterator[GBRankSettings]:
    """Random search (Bergstra and Bengio 2012). The margin only rescales scores, so it stays."""
    while True:
        shape = GBRankSettings(
            rule=rng.choice(["original", "position", "bucket"], p=[0.5, 0.2, 0.3]).item(),
            update=rng.choice(["additive", "averaged"], p=[0.85, 0.15]).item(),
            depth=int(rng.integers(2, 9)),
            rounds=80,
            bucket_share=rng.choice([0.1, 0.2, 0.3]).item(),
        )
        rate = float(f"{shape.rate * 2 ** rng.uniform(-1.3, 1):.2g}")
        yield shape.model_copy(update={"learning_rate": rate})
