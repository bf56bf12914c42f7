"""Numbers and names as a manager reads them, for sentences, tables and reports."""

import re
from collections.abc import Sequence

import numpy as np

# Underscores, dots between letters, and the capitals that start a word in `TimeOnTVPage`.
_WORD_BREAK = re.compile(
    r"[_\s]+|(?<=[^\W\d])\.(?=[^\W\d])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)


def number(value: float) -> str:
    """`12,346`, `12.3`, `0.000123`: three digits or the whole part, and never an exponent."""
    value = round(float(value), 12) + 0.0  # Arithmetic leaves a zero a hair off, or negative.
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def money(amount: float, currency: str, decimals: int | None = None) -> str:
    """`-$1,200`. Unless told otherwise, amounts under 100 keep their cents."""
    if decimals is None:
        decimals = 2 if 0 < abs(amount) < 100 else 0
    sign = "-" if round(amount, decimals) < 0 else ""
    space = " " if currency[-1:].isalpha() else ""
    return f"{sign}{currency}{space}{abs(amount):,.{decimals}f}"


def percent(share: float, decimals: int = 1) -> str:
    return f"{share:,.{decimals}%}"


def count(many: float, noun: str, plural: str | None = None) -> str:
    """`1 donor`, `5,200 donors`."""
    return f"{many:,.0f} {noun if round(many) == 1 else plural or noun + 's'}"


def readable(header: str) -> str:
    """`time_on_TV_page` and `TimeOnTVPage` as `Time on TV page`. One with spaces is left alone."""
    if " " in header:
        return header
    shouts = header.isupper() and "_" in header
    words = [w.lower() if shouts or w.istitle() else w for w in _WORD_BREAK.split(header) if w]
    text = " ".join(words) or header
    return text[:1].upper() + text[1:]


def listing(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
