import datetime as dt

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.files.dates import parse_times
from tests.files.making import column, refusal

DAY, MOMENT = pd.Timestamp("2024-02-21"), pd.Timestamp("2024-02-21 18:30:15")


@pytest.mark.parametrize("beside", [[], ["not a date"]], ids=["alone", "beside a word"])
@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("20240221", DAY),
        ("45343", DAY),
        ("45343.771007", MOMENT),
        ("1708540215", MOMENT),
        ("1708540215000", MOMENT),
        ("1708540215000123", MOMENT + pd.Timedelta(microseconds=123)),
        ("20240221183015", MOMENT),
        ("20240221T183015Z", MOMENT),
        ("2024-02-21", DAY),
        ("2024-02-21T18:30:15", MOMENT),
        ("2024-02-21 18:30:15.25", MOMENT + pd.Timedelta(milliseconds=250)),
        ("2024-02-21T18:30:15Z", MOMENT),
        ("2024-02-21 18:30:15 UTC", MOMENT),
        ("2024-02-22T00:00:15+05:30", MOMENT),
        ("2024-02-21 13:30:15-0500", MOMENT),
        ("2/21/2024 6:30:15 PM", MOMENT),
        ("2/21/24 12:00 AM", DAY),
        ("21.02.2024", DAY),
        ("2024/2/21", DAY),
        ("21-Feb-24", DAY),
        ("Wednesday, February 21st, 2024", DAY),
        ("Wed, 21 Feb 2024 10:30:15 PST", MOMENT),
        ("2024-02", pd.Timestamp("2024-02-01")),
        ("21/02/68", pd.Timestamp("1968-02-21")),
    ],
)
def test_a_spelling_gives_the_true_time(text, time, beside):
    parsed = parse_times(column(text, *beside))
    assert (parsed.values[0], parsed.doubt) == (time, None)


@pytest.mark.parametrize(
    "text",
    [
        *("0", "25", "2024", "20241341", "0000-00-00", "1900-01-01", "9999-12-31", "2024-02-30"),
        *("1970-01-01", "21 Feb", "Feb", "10:30", "2024-02-21 25:00", "2024-02-21 10:30 XYZ"),
    ],
)
def test_what_is_no_date_is_unreadable_and_never_1970(text):
    parsed = parse_times(column(text, "2024-02-21", None))
    assert parsed.unreadable.tolist() == [True, False, False]
    assert pd.isna(parsed.values[0])


def test_one_date_makes_the_whole_column_day_first():
    parsed = parse_times(column(*["03/04/2024"] * 500, "13/04/2024"), "month-first")
    assert parsed.values[0] == pd.Timestamp("2024-04-03")


def test_ambiguous_dates_are_asked_about(read):
    text = "donor_id,date,amount\na,03/04/2024,5\n"
    error = refusal(read, text)
    assert error.problems[0].options == {"day-first": "3 April 2024", "month-first": "4 March 2024"}
    assert "--date-order day-first" in str(error)
    assert read(text, date_order="month-first").rows["date"].tolist() == [
        pd.Timestamp("2024-03-04")
    ]


def test_dates_in_two_orders_are_doubted():
    cells = column("13/04/2024", "14/04/2024", "04/15/2024")
    assert parse_times(cells).doubt.cells.tolist() == [2]
    assert parse_times(cells, "day-first").unreadable.tolist() == [False, False, True]


def test_dates_that_a_spreadsheet_half_converted_are_doubted():
    swapped = [f"2024-0{day}-04" for day in range(1, 7)]
    assert "swapped" in parse_times(column(*swapped, "13/04/2024")).doubt.message
    assert parse_times(column(*swapped, "2024-04-20", "13/04/2024")).doubt is None


def test_only_absolute_times_move_to_the_time_zone():
    cells = column("2024-07-01 12:00", "2024-07-01T12:00:00Z", "1719835200", "2024-01-01T12:00Z")
    assert parse_times(cells, zone="America/New_York").values.dt.hour.tolist() == [12, 8, 8, 7]
    assert parse_times(cells, zone="America/New_York", in_utc=True).values[0].hour == 8


def test_a_date_keeps_the_day_that_it_was_written_with():
    late = pd.Timestamp("2024-02-21 23:30", tz="America/New_York")
    for cells in (column(late.isoformat()), pa.array([late])):
        assert parse_times(cells, whole_days=True).values[0] == DAY


@given(
    times=st.lists(
        st.datetimes(dt.datetime(1981, 1, 1), dt.datetime(2026, 1, 1)), min_size=1, max_size=4
    ),
    layout=st.sampled_from(
        [
            *[(f"%d{mark}%m{mark}%{year}", "day-first") for mark in "/.-" for year in "Yy"],
            *[(f"%m{mark}%d{mark}%{year}", "month-first") for mark in "/-" for year in "Yy"],
            *[
                (text, None)
                for text in ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y")
            ],
            ("%y-%m-%d", "year-first"),
        ]
    ),
    clock=st.sampled_from([" %H:%M:%S", "T%H:%M:%S.000", " %I:%M:%S %p", " %H:%M:%S +00:00"]),
)
def test_dates_are_read_rightly_or_doubted(times, layout, clock):
    cells = column(*(time.strftime(layout[0] + clock) for time in times))
    parsed = parse_times(cells)
    if parsed.doubt:
        assert layout[1] in parsed.doubt.options
        parsed = parse_times(cells, layout[1])
    assert parsed.values.tolist() == [time.replace(microsecond=0) for time in times]


@given(st.lists(st.text("0123/-.: TZ+apmFeb,", max_size=20), min_size=1, max_size=3))
def test_any_text_is_a_plausible_time_or_missing(texts):
    values = parse_times(column(*texts), "day-first", "Asia/Tokyo").values.dropna()
    assert values.dt.year.between(1900, 2100).all()
