"""Numbers as a manager reads them, for sentences, tables and reports."""

from collections.abc import Sequence


def money(amount: float, currency: str, decimals: int | None = None) -> str:
    """`-$1,200`. Unless told otherwise, amounts under 100 keep their cents."""
    if decimals is None:
        decimals = 2 if 0 < abs(amount) < 100 else 0
    sign = "-" if round(amount, decimals) < 0 else ""
    space = " " if currency[-1:].isalpha() else ""
    return f"{sign}{currency}{space}{abs(amount):,.{decimals}f}"


def percent(share: float, decimals: int = 1) -> str:
    return f"{share:,.{decimals}%}"


def count(number: float, noun: str, plural: str | None = None) -> str:
    """`1 donor`, `5,200 donors`."""
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"


def listing(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
