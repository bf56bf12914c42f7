import csv
import datetime as dt
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from core.files import export
from core.files.export import to_csv, to_excel
from tests.files.making import FLAT

NAMES = [
    "=1+1",
    "+44 20",
    "-x",
    "@a",
    "'=b",
    "<b>&",
    "![x](y)",
    "$5 to $10",
    'a"b,c;=d',
    "é\nx",
    "_x0041_",
]
IDS = ["00123", "123", "1005694.5834348403", "9223372036854775809", "NA", "-5", "1e5"]
FRAME = pd.DataFrame(
    {
        "=text": ["=1+1", None],
        "net": [-25.5, np.nan],
        "count": [-3, 4],
        "flag": [True, False],
        "day": pd.to_datetime(["2024-02-21", None]),
    }
)


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [
        book.get_sheet_by_name(n, load_merged_cells=False).to_python() for n in book.sheet_names
    ]


@pytest.mark.parametrize("write", [to_csv, to_excel])
def test_what_is_exported_loads_back_the_same(read, write):
    frame = pd.DataFrame({"response": True, "donor_id": IDS + NAMES, "name": NAMES + IDS})
    frame["postcode"] = "02134"
    pd.testing.assert_frame_equal(read(write(frame), FLAT).rows.reset_index(drop=True), frame)


def test_csv_has_inert_formulas_and_plain_numbers():
    assert (
        to_csv(FRAME) == b"'=text,net,count,flag,day\n'=1+1,-25.5,-3,true,2024-02-21\n,,4,false,\n"
    )
    text = to_csv(pd.DataFrame({"name": [*NAMES, "\t=1", " =1"]})).decode("utf-8-sig")
    assert not any(row[0].strip()[0] in "=+-@" for row in csv.reader(io.StringIO(text)))


def test_excel_has_no_formulas_and_typed_cells():
    content = to_excel(FRAME)
    assert sheets(content) == [
        [list(FRAME), ["=1+1", -25.5, -3, True, dt.date(2024, 2, 21)], ["", "", 4, False, ""]]
    ]
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


def test_a_long_table_runs_on_over_sheets(monkeypatch):
    monkeypatch.setattr(export, "_SHEET_ROWS", 3)
    monkeypatch.setattr(export, "_BATCH_ROWS", 2)
    assert sheets(to_excel(pd.DataFrame({"n": range(4)}))) == [[["n"], [0], [1], [2]], [["n"], [3]]]


def test_an_empty_table_keeps_its_header():
    assert to_csv(FRAME[["net", "day"]][:0]) == b"net,day\n"
    assert sheets(to_excel(FRAME[:0])) == [[list(FRAME)]]
