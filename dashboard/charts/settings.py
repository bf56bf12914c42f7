"""A study's settings in words, for the report and for comparing runs."""

from collections.abc import Iterator, Mapping
from typing import Any

from core.job import StudySettings
from core.wording import number, readable
from dashboard.charts.blocks import yes_or_no


def settings_in_words(settings: StudySettings) -> dict[str, str]:
    """Each setting that has a value, under its name in the settings file. Ids are only counted."""
    return dict(_entries(settings.model_dump(mode="json", exclude_none=True, context="report")))


def _entries(section: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _entries(value, f"{within}{readable(name)} · ")
        elif value != []:
            yield within + readable(name), str(value) if name == "seed" else _in_words(value)


def _in_words(value: object) -> str:
    match value:
        case bool():
            return yes_or_no(value)
        case int() | float():
            return number(value) if float(f"{value:.3g}") == value else f"{value:,.10g}"
        case list():
            return "; ".join(map(_in_words, value))
        case dict():
            return ", ".join(f"{name.lower()} {text}" for name, text in _entries(value))
        case _:
            return str(value)
