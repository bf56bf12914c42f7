"""CatBoost's set-up, the choice of device, and the classifier that every job uses as a baseline."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import catboost
import catboost.utils
import numpy as np
import pandas as pd

from core.errors import Cancelled
from core.values import Flags, Floats

type Device = Literal["CPU", "GPU"]

# Left alone, CatBoost takes 95% of the card.
_GPU_MEMORY_SHARE = 0.5
_PATIENCE = 60


def choose_device() -> Device:
    return "GPU" if catboost.utils.get_gpu_device_count() else "CPU"


def catboost_options(device: Device, seed: int) -> dict[str, Any]:
    """What every CatBoost fit shares: silent, seeded, and writing no files."""
    options = {"task_type": device, "random_seed": seed, "allow_writing_files": False}
    on_gpu = {"gpu_ram_part": _GPU_MEMORY_SHARE} if device == "GPU" else {}
    return options | on_gpu | {"logging_level": "Silent"}


def to_cbm(model: catboost.CatBoost) -> bytes:
    """The model in CatBoost's own file format."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.cbm"
        model.save_model(str(path))
        return path.read_bytes()


@dataclass(frozen=True)
class Trees:
    """A fitted sum of trees, in a form that can be stored."""

    cbm: bytes

    def score(self, features: pd.DataFrame | Floats) -> Floats:
        """The raw sum: log-odds, for a classifier."""
        return self.model().predict(features, prediction_type="RawFormulaVal")

    def contributions(self, features: pd.DataFrame | Floats) -> Floats:
        """Each feature's SHAP value, shaped (rows, features)."""
        pool = catboost.Pool(features)
        return self.model().get_feature_importance(pool, type="ShapValues")[:, :-1]

    def model(self) -> catboost.CatBoost:
        return catboost.CatBoost().load_model(blob=self.cbm)


@dataclass(frozen=True)
class ClassifierFit:
    """The trees kept, and the log loss after each tree tried."""

    trees: Trees
    tree_count: int
    training_loss: Floats
    validation_loss: Floats


def fit_classifier(
    features: pd.DataFrame | Floats,
    outcome: Flags,
    validation: tuple[pd.DataFrame | Floats, Flags] | None = None,
    *,
    trees: int = 1000,
    learning_rate: float = 0.05,
    depth: int = 6,
    device: Device = "CPU",
    seed: int = 0,
    on_progress: Callable[[float], None] | None = None,
) -> ClassifierFit:
    """Fit on numeric features, with NaN for missing, stopping early if given `validation`."""
    model = catboost.CatBoostClassifier(
        iterations=trees, learning_rate=learning_rate, depth=depth, **catboost_options(device, seed)
    )
    # CatBoost takes no callbacks on a GPU.
    watcher = _Watcher(on_progress, trees) if on_progress and device == "CPU" else None
    model.fit(
        features,
        outcome.astype(np.int8),
        eval_set=(validation[0], validation[1].astype(np.int8)) if validation else None,
        early_stopping_rounds=_PATIENCE if validation else None,
        callbacks=[watcher] if watcher else None,
    )
    if watcher and watcher.cancelled:
        raise Cancelled
    losses = model.get_evals_result()
    return ClassifierFit(
        Trees(to_cbm(model)),
        model.tree_count_,
        np.array(losses["learn"]["Logloss"]),
        np.array(losses.get("validation", {}).get("Logloss", [])),
    )


@dataclass
class _Watcher:
    """Remembers a cancellation, since a fit that a callback stops looks complete."""

    on_progress: Callable[[float], None]
    trees: int
    cancelled: bool = False

    def after_iteration(self, info: Any) -> bool:  # noqa: ANN401 - CatBoost's untyped namespace
        try:
            self.on_progress(info.iteration / self.trees)
        except Cancelled:
            self.cancelled = True
        return not self.cancelled
