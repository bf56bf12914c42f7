"""What the worker, the command line and the dashboard need to know of each of the three jobs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from core.errors import InputError
from core.files.load import load_table
from core.files.schema import Schema
from core.files.table import Source, Table
from core.progress import SILENT, Progress
from core.storage import NO_CHECKPOINTS, Checkpoints
from core.values import Frozen


class StudySettings(Frozen):
    """The settings that every study has."""

    seed: int = 0
    currency: str = "$"


@dataclass(frozen=True)
class Example[S: StudySettings]:
    """Bundled data, with the settings that suit it. `description` carries the credit."""

    name: str
    title: str
    description: str
    simulated: bool
    sources: Mapping[str, Source]
    settings: S


@dataclass(frozen=True)
class Job[S: StudySettings, R]:
    """One question that the product answers.

    `study_module` holds `run_study(tables, settings, progress, checkpoints) -> R`. It is named,
    not imported, so that drawing a page loads neither PyMC nor CatBoost. `summarise` gives a
    result's headline figures, formatted and labelled, for comparing runs.
    """

    name: str
    title: str
    schemas: tuple[Schema, ...]
    settings_type: type[S]
    result_type: type[R]
    study_module: str
    examples: tuple[Example[S], ...]
    summarise: Callable[[R], Mapping[str, str]]
    write_outputs: Callable[[R, Path], None]

    def load_tables(self, sources: Mapping[str, Source]) -> dict[str, Table]:
        """Read each source by the schema of its name."""
        return {
            schema.name: load_table(sources[schema.name], schema)
            for schema in self.schemas
            if schema.name in sources
        }

    def example(self, name: str) -> Example[S]:
        for example in self.examples:
            if example.name == name:
                return example
        names = ", ".join(example.name for example in self.examples)
        raise InputError(f'There is no example called "{name}". Choose from: {names}.')

    def run(
        self,
        sources: Mapping[str, Source],
        settings: S,
        progress: Progress = SILENT,
        checkpoints: Checkpoints = NO_CHECKPOINTS,
    ) -> R:
        """From files to a result."""
        progress("Reading the files")
        tables = self.load_tables(sources)
        study = import_module(self.study_module)
        return study.run_study(tables, settings, progress.part(0.03, 1), checkpoints)
