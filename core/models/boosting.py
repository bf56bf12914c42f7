"""CatBoost's set-up, the choice of device, and the classifier that every job uses as a baseline."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import catboost
import catboost.utils
import numpy as np
import pandas as pd

from core.errors import Cancelled
from core.models.trees import Trees
from core.values import DeviceChoice, Flags, Floats, Matrix

type Device = Literal["CPU", "GPU"]

# Left alone, CatBoost takes 95% of the card.
_GPU_MEMORY_SHARE = 0.5
_GPU_FROM_ROWS = 200_000
_PATIENCE = 60


def choose_device(rows: int, wanted: DeviceChoice = "auto") -> Device:
    """The GPU if there is one and, unless it is asked for, the rows repay its start-up."""
    worthwhile = wanted == "gpu" or (wanted == "auto" and rows >= _GPU_FROM_ROWS)
    return "GPU" if worthwhile and _has_gpu() else "CPU"


def _has_gpu() -> bool:
    # With no driver, CatBoost prints a CUDA error that means only "no".
    with catboost.core.log_fixup(io.StringIO(), io.StringIO()):
        return catboost.utils.get_gpu_device_count() > 0


def fit_on[T](device: Device, fit: Callable[[Device], T]) -> tuple[T, str]:
    """The fit, done again on the CPU if the GPU fails, and the device in words for the user."""
    try:
        return fit(device), device
    except catboost.CatBoostError:
        if device == "CPU":
            raise
        return fit("CPU"), "CPU (the GPU failed)"


def catboost_options(device: Device, seed: int) -> dict[str, Any]:
    """What every CatBoost fit shares: silent, seeded, and writing no files."""
    options = {"task_type": device, "random_seed": seed, "allow_writing_files": False}
    on_gpu = {"gpu_ram_part": _GPU_MEMORY_SHARE} if device == "GPU" else {}
    return options | on_gpu | {"logging_level": "Silent"}


@dataclass(frozen=True)
class ClassifierFit:
    """The trees kept, and the log loss after each tree tried."""

    trees: Trees
    tree_count: int
    training_loss: Floats
    validation_loss: Floats


def fit_classifier(
    features: pd.DataFrame | Matrix,
    outcome: Flags,
    validation: tuple[pd.DataFrame | Matrix, Flags] | None = None,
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
        Trees.of(model),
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
