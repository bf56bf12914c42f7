"""What the manager decides about one mailing."""

# ruff: noqa: RUF012 - pydantic copies defaults

from typing import Annotated, Literal

from pydantic import Field, SerializationInfo, field_serializer

from core.values import Frozen
from core.wording import count

type Cut = Literal["break-even", "budget", "size"]
type Order = Literal["net", "response"]
type Givers = Literal["all", "last-year", "earlier-years"]
type AskBase = Literal["last_gift", "largest_gift", "average_gift", "expected_gift"]


class Targeting(Frozen):
    """Who may be mailed, and in what order. Days of 0 suppress nobody."""

    order: Order = "net"
    gave_within_days: int = Field(0, ge=0)
    mailed_within_days: int = Field(0, ge=0)
    skip_monthly_givers: bool = False
    givers: Givers = "all"
    fiscal_year_start: int = Field(1, ge=1, le=12)
    never_mail: tuple[str, ...] = ()
    always_mail: tuple[str, ...] = ()

    @field_serializer("never_mail", "always_mail")
    def _ids(self, ids: tuple[str, ...], info: SerializationInfo) -> tuple[str, ...] | str:
        return count(len(ids), "donor") if info.context == "report" else ids


class Ladder(Frozen):
    """The amounts to ask for: multiples of a past gift, rounded up to a step."""

    base: AskBase = "last_gift"
    multiples: tuple[Annotated[float, Field(gt=0)], ...] = Field((1, 1.5, 2), max_length=6)
    smallest: float = Field(10, ge=0)
    step: float = Field(5, gt=0)


class Plan(Frozen):
    """`assumed_gift` stands in where the data has no amounts."""

    cost_per_piece: float = Field(0.5, gt=0)
    fixed_cost: float = Field(0, ge=0)
    cut: Cut = "break-even"
    budget: float = Field(0, ge=0)
    size: int = Field(0, ge=0)
    assumed_gift: float = Field(25, gt=0)
    targeting: Targeting = Targeting()
    control_share: float = Field(0, ge=0, le=0.5)
    sample_size: int = Field(0, ge=0)
    seed: int = Field(0, ge=0)
    ladder: Ladder = Ladder()
    code: str = "APPEAL"
    segment_codes: dict[str, str] = {}

    def cost(self, pieces: int) -> float:
        return self.fixed_cost + pieces * self.cost_per_piece if pieces else 0.0
