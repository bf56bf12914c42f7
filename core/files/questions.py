"""What only the user can settle about a file."""

import shlex
from dataclasses import dataclass, field

from core.errors import Problem


@dataclass(frozen=True)
class MissingColumn(Problem):
    """Roles that need a column. As text, it names the command-line options to give."""

    roles: tuple[str, ...] = ()

    def __str__(self) -> str:
        options = " ".join(f"--column {role}=NAME" for role in self.roles)
        return f"{super().__str__()} Choose with {options}"


@dataclass(frozen=True)
class Question(Problem):
    """A problem that one choice solves: `reading.changed(setting, option)`.

    `options` maps each answer to its label. As text, it names the command-line option to give.
    """

    setting: tuple[str, ...] = ()
    options: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        answers = " or ".join(self._argument(option) for option in self.options)
        return f"{super().__str__()} Answer with {answers}"

    def _argument(self, option: str) -> str:
        match self.setting:
            case ("columns", role):
                return f"--column {shlex.quote(f'{role}={option}')}"
            case ("meanings", role, value):
                return f"--meaning {shlex.quote(f'{role}:{value}={option}')}"
            case _:
                name = self.setting[0].replace("_", "-")
                return (
                    f"--{name} '{option}'"
                    if name == "decimal"
                    else f"--{name} {shlex.quote(option)}"
                )


def for_pages(problem: Problem) -> str:
    """A problem's text without the command-line options."""
    return Problem.__str__(problem)


def quoted(value: object, longest: int = 40) -> str:
    """A user's value, short enough for a message."""
    text = " ".join(str(value).split())
    return f'"{text if len(text) <= longest else text[: longest - 1] + "…"}"'
