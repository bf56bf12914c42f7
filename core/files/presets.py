"""The exports that are known by their headers. The presets themselves are in presets.toml."""

# ruff: noqa: RUF012 - pydantic copies defaults

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from core.files.text import key
from core.values import Frozen


class Preset(Frozen):
    """Its fields are explained in presets.toml."""

    name: str = ""
    needs: tuple[str, ...] = ()
    columns: dict[str, tuple[str, ...]] = {}
    meanings: dict[str, dict[str, str]] = {}
    overrules_names: bool = False
    in_utc: bool = False
    tags_arrivals: bool = False


@cache
def presets(table: str) -> tuple[Preset, ...]:
    text = files(__package__).joinpath("presets.toml").read_text("utf-8")
    return tuple(map(Preset.model_validate, tomllib.loads(text).get(table, ())))


def named_preset(table: str, name: str | None) -> Preset:
    """The preset of that name, or one that suggests nothing."""
    return next((preset for preset in presets(table) if preset.name == name), Preset())


def recognise(table: str, headers: Iterable[str]) -> Preset:
    keys = set(map(key, headers))

    def roles_found(preset: Preset) -> set[str]:
        return {role for role, names in preset.columns.items() if keys & set(map(key, names))}

    fitting = [preset for preset in presets(table) if roles_found(preset) >= set(preset.needs)]
    return max(fitting, key=lambda preset: len(roles_found(preset)), default=Preset())
