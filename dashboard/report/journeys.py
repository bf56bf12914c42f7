"""The report of a journey study."""

import pandas as pd

from core.journeys.result import JourneyResult
from core.journeys.settings import MODEL_NAMES, JourneySettings
from core.learning.optimum import find_optimum
from dashboard.charts.blocks import Block, Sheet
from dashboard.charts.journeys import models
from dashboard.charts.journeys.data import overview_answer, overview_charts, overview_sheets
from dashboard.charts.journeys.use import untracked_sheet
from dashboard.charts.learning import curve_charts, curve_sheet
from dashboard.charts.posterior import health_sentence
from dashboard.charts.sample_size import sample_size_blocks
from dashboard.report.page import Report

_LIMITS = (
    "Gains assume that the ad causes the conversion. Many visitors would have converted anyway, "
    "and only an experiment can say how many.",
    "A journey is one cookie or id. Those who change device or clear cookies count again.",
    "The models were tested on other users of the same period. Check a newer file for drift.",
    "The best size comes from a curve through a few noisy points. Rely on its range.",
    "Scoring needs running counts for every visitor. That cost doesn't depend on the sample, and "
    "isn't counted as saved.",
)


def build_report(result: JourneyResult, settings: JourneySettings) -> Report:
    curve, costs, words = result.curve, settings.costs, models.journey_words(settings)
    optimum = find_optimum(curve, costs, settings.use_model)
    learning: list[Block] = [*curve_charts(curve.points, costs, words)]
    if model := models.density_model(result, optimum.model):
        learning.append(models.density_chart(result, model, models.density_term(result)))
    sections: dict[str, list[Block]] = {
        "The decision": [
            *sample_size_blocks(curve, optimum, words),
            untracked_sheet(result, optimum, words),
        ],
        "The learning curve": [*learning, curve_sheet(curve.points, costs, words)],
        "The models": _models(result, optimum.model),
        "The data": [
            overview_answer(result.overview, result.one_user_in),
            *overview_charts(result.overview),
            *overview_sheets(result.overview)[:2],
        ],
    }
    return Report(sections, (*result.notes, *_LIMITS), result.accounts)


def _models(result: JourneyResult, used: str) -> list[Block]:
    size = result.largest_sound_size
    fits = [fit for fit in result.fits_at(size) if fit.point.scored]
    shown = min(fits, key=lambda fit: fit.point.model != used)
    blocks: list[Block] = [models.models_answer(result, size)]
    if (explaining := models.explaining_fit(result, size)) and result.terms.columns:
        blocks += [models.effects_chart(result, size), models.effects_sheet(result, explaining)]
    blocks += [*models.group_charts(result, size), models.roc_chart(result, size)]
    blocks.append(models.scores_chart(shown))
    health = [
        (MODEL_NAMES[fit.point.model], health_sentence(fit.point.health))
        for fit in fits
        if fit.point.health
    ]
    if health:
        blocks.append(
            Sheet("Health of the fits", pd.DataFrame(health, columns=["Model", "Health"]))
        )
    return blocks
