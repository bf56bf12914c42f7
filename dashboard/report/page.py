"""A study as one HTML page that loads nothing and names no individual."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from core.files.table import Source
from core.job import Job, StudySettings
from dashboard.charts.blocks import Block, Chart, Sheet
from dashboard.charts.style import PLOTLY_CONFIG

_ROWS_SHOWN = 200


@dataclass(frozen=True)
class Report:
    """What `dashboard/report/<job>.py` builds in `build_report(result, settings)`."""

    sections: Mapping[str, list[Block]]
    limits: tuple[str, ...]


def report_html(
    job: Job[Any, Any],
    result: object,
    settings: StudySettings,
    sources: Mapping[str, Source],
    simulated: bool,
) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    templates.filters |= {"chart": _chart_html, "sheet": _sheet_html}
    labels = {schema.name: schema.label for schema in job.schemas}
    return templates.get_template("page.html").render(
        title=job.title,
        today=f"{date.today():%d %B %Y}",
        simulated=simulated,
        report=import_module(f"{__package__}.{job.name}").build_report(result, settings),
        files={labels[table]: [p.name for p in source.paths] for table, source in sources.items()},
        settings=settings.model_dump(mode="json", exclude_none=True, context="report"),
        plotly=Markup(get_plotlyjs()),
    )


def _chart_html(chart: Chart) -> Markup:
    return Markup(
        chart.figure.to_html(full_html=False, include_plotlyjs=False, config=PLOTLY_CONFIG)
    )


def _sheet_html(sheet: Sheet) -> Markup:
    return Markup(sheet.as_text(_ROWS_SHOWN).to_html(index=False, border=0, escape=True))
