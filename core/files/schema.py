"""What a study needs of a table: its columns' roles."""

from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    """How a column's text is parsed, and the dtype that results."""

    ID = auto()  # str, as typed
    TEXT = auto()  # str; a blank is missing
    DATE = auto()  # datetime64[us] at midnight, with no time zone
    TIME = auto()  # datetime64[us] in the reading's time zone
    MONEY = auto()  # float64
    NUMBER = auto()  # float64
    FLAG = auto()  # bool; "boolean" where the role allows blanks


@dataclass(frozen=True)
class Role:
    """One column that a study understands.

    A required role needs a column, and a row that is blank there is left out unless `blank_ok`.
    `aliases` are other headers to suggest; `examples` fill the template file.
    """

    name: str
    kind: Kind
    label: str
    help: str = ""
    required: bool = False
    blank_ok: bool = False
    aliases: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """One kind of table. With `keeps_others`, columns with no role stay, as numbers or text."""

    name: str
    label: str
    help: str
    roles: tuple[Role, ...]
    keeps_others: bool = False
