"""Dates and times, from text, spreadsheet serials, epochs or typed columns."""

import datetime as dt
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from core.files.parsed import Doubt, Parsed, spellings
from core.files.questions import quoted
from core.files.table import DateOrder
from core.files.text import as_mask, as_text, blank_where, distinct, matches
from core.values import Flags, Floats, Ints

type Times = np.ndarray  # datetime64[us]

_NEVER = np.datetime64("NaT", "us")
# Systems write 1900-01-01 and 9999-12-31 where they mean "no date".
_EARLIEST, _LATEST = np.datetime64("1900-01-02", "us"), np.datetime64("2100-01-01", "us")
_SERIAL_ZERO = np.datetime64("1899-12-30", "us")
_SERIALS = (10_000, 73_050)  # 1927 to 2099; a smaller number is likelier a year or a count
_EPOCH_SECONDS = (3.2e8, 4.1e9)  # 1980 to 2099
_TELLING_DAYS = 5
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}

_STAMP = (
    r"(?i)^(?P<day>.*?\d.*?)(?:(?:T|_|,? +(?:at +)?)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|[ECMP][SD]T|CES?T|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?)?)?$"
)
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EDT": -4, "EST": -5, "CDT": -5}
_ZONE_HOURS |= {"CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_THREE_NUMBERS = re.compile(r"(\d{1,4})([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_MONTH_OF_YEAR = re.compile(r"\d{4}[-/]\d\d?|\d\d?[-/]\d{4}")
_MONTH_NAME = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first", "year-first")


def parse_times(
    cells: pa.Array,
    order: DateOrder | None = None,
    zone: str = "UTC",
    *,
    in_utc: bool = False,
    whole_days: bool = False,
) -> Parsed:
    """Times as the clock showed in `zone`. One with no offset is taken as that, unless `in_utc`.

    With `whole_days`, a time with an offset keeps the date that it was written with.
    """
    convention, doubt = None, None
    cells = _cast(cells, whole_days) if pa.types.is_large_string(cells.type) else cells
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        times, absolute = _from_typed(cells, whole_days)
        present = ~np.isnat(times)
    elif pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        times, absolute = _from_numbers(numbers)
        present = ~np.isnan(numbers)
    else:
        values, places = spellings(cells)
        times, absolute, convention, doubt = _from_text(values, places, order, whole_days)
        present = as_mask(values.is_valid())[places]
    # A zero epoch is a missing time too.
    usable = (times >= _EARLIEST) & (times < _LATEST) & (times != np.datetime64(0, "us"))
    times = np.where(usable, times, _NEVER)
    if zone != "UTC":
        local = pd.DatetimeIndex(times, tz="UTC").tz_convert(zone).tz_localize(None)
        times = np.where(absolute | in_utc, local.to_numpy(), times)
    if whole_days:
        times = times.astype("datetime64[D]")
    return Parsed(pd.Series(times.astype("datetime64[us]")), present & ~usable, convention, doubt)


def _cast(text: pa.Array, whole_days: bool) -> pa.Array:
    """The quick way: text that is all ISO, or all whole numbers, becomes a typed column."""
    text = blank_where(text, as_mask(pc.equal(text, "")))
    for kind in (
        pa.int64(),
        pa.timestamp("ns"),
        *([] if whole_days else [pa.timestamp("ns", "UTC")]),
    ):
        with suppress(pa.ArrowInvalid):
            text[:100].cast(kind)  # failing is slow, so fail early
            return text.cast(kind)
    return text


def _from_typed(cells: pa.Array, whole_days: bool) -> tuple[Times, Flags]:
    """The times, and which of them are in UTC."""
    zone = getattr(cells.type, "tz", None)
    if whole_days and zone not in (None, "UTC"):
        cells, zone = pc.local_timestamp(cells), None
    times = cells.cast(pa.timestamp("us", zone), safe=False).to_numpy(zero_copy_only=False)
    return times, np.full(len(cells), zone is not None)


def _from_numbers(numbers: Floats) -> tuple[Times, Flags]:
    """20240221, spreadsheet serials and epochs. No two of their ranges overlap in use."""
    times = np.full(len(numbers), _NEVER)
    absolute = np.zeros(len(numbers), dtype=bool)
    for per_second in (1, 1e3, 1e6, 1e9):
        low, high = (limit * per_second for limit in _EPOCH_SECONDS)
        epoch = (numbers >= low) & (numbers < high)
        times[epoch] = np.round(numbers[epoch] * (1e6 / per_second)).astype(np.int64)
        absolute |= epoch
    serial = (numbers >= _SERIALS[0]) & (numbers < _SERIALS[1])
    times[serial] = _SERIAL_ZERO + _serial_span(numbers[serial])
    for width, layout in _COMPACT.items():
        year = 10.0 ** (width - 4)
        compact = (
            (numbers >= 1900 * year) & (numbers < 2100 * year) & (numbers == np.floor(numbers))
        )
        if compact.any():
            values, places = np.unique(numbers[compact].astype(np.int64), return_inverse=True)
            read = pd.to_datetime(values.astype(str), format=layout, errors="coerce")
            times[compact] = read.as_unit("us").to_numpy()[places]
            absolute &= ~compact
    return times, absolute


def _serial_span(days: Floats) -> np.ndarray:
    """Serials are written to as few as five decimals, so their fractions of a second are noise."""
    return np.round(days * 86_400).astype(np.int64).astype("timedelta64[s]")


def _from_text(
    values: pa.Array, places: Ints, order: DateOrder | None, whole_days: bool
) -> tuple[Times, Flags, DateOrder | None, Doubt | None]:
    numeric = matches(values, r"^\d{5,}([.,]\d+)?$")
    numbers = pc.replace_substring(blank_where(values, ~numeric), ",", ".").cast(pa.float64())
    times, absolute = _from_numbers(numbers.to_numpy(zero_copy_only=False))

    stamps = pc.replace_substring_regex(
        blank_where(values, numeric), r"^(\d{8}T\d\d)(\d\d)(\d\d)", r"\1:\2:\3"
    )
    day, *clock, zone = map(as_text, pc.extract_regex(stamps, _STAMP).flatten())
    days, day_places = spellings(day)
    readings = np.array([_readings(day or "") for day in days.to_pylist()], "datetime64[us]")
    chosen, convention, doubt = _date_order(days, day_places[places], readings, order)
    written = readings[day_places, _ORDERS.index(chosen)] + _time_of_day(*clock)

    zones, zone_places = distinct(zone)
    offsets = pa.array([_offset_minutes(name) for name in zones.to_pylist()], pa.int64())
    minutes = offsets.take(zone_places).fill_null(0).to_numpy()
    zoned = as_mask(zone.is_valid()) & ~(whole_days & (minutes != 0))
    written = written - (minutes * zoned).astype("timedelta64[m]")
    times = np.where(numeric, times, written)
    return times[places], (absolute | zoned)[places], convention, doubt


def _time_of_day(hour: pa.Array, minute: pa.Array, second: pa.Array, half: pa.Array) -> np.ndarray:
    hours, minutes, seconds = (
        pc.replace_substring(part, ",", ".").cast(pa.float64()).fill_null(0).to_numpy()
        for part in (hour, minute, second)
    )
    twelve_hour = as_mask(half.is_valid())
    valid = (hours < np.where(twelve_hour, 13, 24)) & (minutes < 60) & (seconds < 61)
    hours = np.where(twelve_hour, hours % 12 + 12 * matches(half, "^[pP]"), hours)
    span = np.round((hours * 3600 + minutes * 60 + seconds) * 1e6).astype("timedelta64[us]")
    return np.where(valid, span, np.timedelta64("NaT", "us"))


def _offset_minutes(zone: str) -> int:
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return int(f"{offset[1]}1") * (int(offset[2]) * 60 + int(offset[3] or 0))
    return _ZONE_HOURS[zone.upper()] * 60


def _readings(text: str) -> list[dt.date | None]:
    """The date that `text` is in each of the orders."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    if not (numbers := _THREE_NUMBERS.fullmatch(text)):
        return [_in_words(text)] * len(_ORDERS)
    first, mark, second, third = numbers.groups()
    if len(first) > 2:
        return [_date(first, second, third)] * len(_ORDERS)
    year_first = _date(first, second, third) if mark == "-" and len(third) <= 2 else None
    return [_date(third, second, first), _date(third, first, second), year_first]


def _date(year: str, month: str, day: str) -> dt.date | None:
    if len(year) in (2, 4):
        with suppress(ValueError):
            return dt.date(
                _in_full(int(year)) if len(year) == 2 else int(year), int(month), int(day)
            )
    return None


def _in_full(year: int) -> int:
    """Records look back, so a two-digit year is no later than next year."""
    latest = dt.date.today().year + 1
    return latest - (latest - year) % 100


def _in_words(text: str) -> dt.date | None:
    """`21 Feb 2024`, `Wednesday, February 21st, 2024`, or a month such as `2024-02`."""
    numbers = re.findall(r"\d+", text)
    has_year = any(len(number) == 4 for number in numbers)
    named = _MONTH_NAME.search(text) and len(numbers) in ((1, 2) if has_year else (2,))
    if named or _MONTH_OF_YEAR.fullmatch(text):
        with suppress(ValueError, OverflowError):
            date = parser.parse(text, default=dt.datetime(1, 1, 1), ignoretz=True).date()
            return date if has_year else date.replace(year=_in_full(date.year % 100))
    return None


def _date_order(
    days: pa.Array, places: Ints, readings: Times, chosen: DateOrder | None
) -> tuple[DateOrder, DateOrder | None, Doubt | None]:
    """The order to read in, the order that the cells prove, and the doubt if nothing says."""
    valid = ~np.isnat(readings)
    fitting = np.flatnonzero(valid[valid.any(axis=1)].all(axis=0))
    if len(fitting) == 1:
        order = _ORDERS[fitting[0]]
        return order, order, None if chosen else _half_converted(days, places, readings, order)
    if chosen and (not len(fitting) or _ORDERS.index(chosen) in fitting):
        return chosen, None, None
    if not len(fitting):
        only = [np.flatnonzero((valid[:, a] & ~valid[:, 1 - a])[places]) for a in (0, 1)]
        examples = " and ".join(quoted(days[places[cells[0]]]) for cells in only if len(cells))
        message = f"Dates such as {examples} don't follow one order. Which is right?"
        options = {"day-first": "Day first", "month-first": "Month first"}
        return _ORDERS[0], None, Doubt(message, min(only, key=len), options, mixed=True)
    differ = valid.any(axis=1) & (readings[:, fitting] != readings[:, fitting[:1]]).any(axis=1)
    if not differ.any():
        return _ORDERS[fitting[0]], None, None
    cells = np.flatnonzero(differ[places])
    example = places[cells[0]]
    labels: dict[str, str] = {
        _ORDERS[n]: f"{(date := readings[example, n].item()).day} {date:%B %Y}" for n in fitting
    }
    return (
        _ORDERS[fitting[0]],
        None,
        Doubt(f"Which date is {quoted(days[example])}?", cells, labels),
    )


def _half_converted(
    days: pa.Array, places: Ints, readings: Times, order: DateOrder
) -> Doubt | None:
    """A spreadsheet set to the other order swaps the dates that it can, and leaves the rest."""
    typed = matches(days, r"^\d{4}-\d\d-\d\d$")
    swappable = matches(days, r"^\d{4}-\d\d-(0\d|1[0-2])$")
    either = ~typed & ~np.isnat(readings[:, :2]).any(axis=1)
    if typed.sum() < _TELLING_DAYS or (typed & ~swappable).any() or either.any():
        return None
    cells = np.flatnonzero(typed[places])
    message = (
        f"A spreadsheet seems to have swapped day and month in dates such as "
        f"{quoted(days[places[cells[0]]])}. Export the file again, unless they are right."
    )
    return Doubt(message, cells, {order: "They are right"}, mixed=True)
