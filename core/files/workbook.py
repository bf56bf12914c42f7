"""Excel and OpenDocument workbooks."""

import datetime as dt
import io
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from core.errors import InputError
from core.files.cells import Cells, check_width, unique_headers
from core.files.layout import TOP_ROWS, Sought, laid_out
from core.files.questions import Question, quoted
from core.files.table import ALL_SHEETS
from core.files.text import key

_EXACT_DIGITS = 1e15  # Excel keeps 15 digits of a number


def read_workbook(data: bytes, sought: Sought, sheet: str | None) -> list[tuple[str, Cells]]:
    """The sheet named, or else the only one that can hold the table."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    named = [about.name for about in sheets if sheet and key(about.name) == key(sheet)]
    if named and sheet != ALL_SHEETS:
        name = sheet if sheet in named else named[0]
        return [(name, _cells(_grid(book, name), sought))]

    visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
    grids = {name: grid for name in visible if (grid := _grid(book, name))}
    if not grids:
        raise InputError("It is empty. Export it again.")
    known = {name: max(map(sought.known, _top(grid))) for name, grid in grids.items()}
    likely = [name for name in grids if known[name] == max(known.values())]
    if sheet == ALL_SHEETS or (sheet is None and len(likely) == 1):
        notes = tuple(f"Read the sheet {quoted(name)}." for name in likely if len(grids) > 1)
        return [(name, replace(_cells(grids[name], sought), notes=notes)) for name in likely]
    options = {name: name for name in grids}
    if len(likely) > 1:
        options[ALL_SHEETS] = f"{len(likely)} sheets together"
    message = f"There is no sheet called {quoted(sheet)}. " if sheet else ""
    raise InputError(
        Question(f"{message}Which sheet holds the table?", setting=("sheet",), options=options)
    )


def _grid(book: CalamineWorkbook, name: str) -> list[list[object]]:
    sheet = book.get_sheet_by_name(name)
    check_width(sheet.width)
    return [list(row) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]


def _top(grid: list[list[object]]) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in grid[:TOP_ROWS]]


def _cells(grid: list[list[object]], sought: Sought) -> Cells:
    top = _top(grid)
    header = sought.header_in(top)
    columns, plain = [], set()
    for name, column in zip(unique_headers(top[header]), zip_longest(*grid), strict=True):
        columns.append(pa.array([_text(cell) for cell in column], pa.large_string()))
        typed_out = {cell for cell in column[header + 1 :] if isinstance(cell, str)}
        if not any(text.replace(",", "").replace(".", "").isdigit() for text in typed_out):
            plain.add(name)
    cells = laid_out(columns, np.arange(1, len(grid) + 1), header)
    return replace(cells, plain_numbers=frozenset(plain))


def _text(cell: object) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return str(cell).upper()
        case float() | int():
            return f"{cell:.15g}" if abs(cell) < _EXACT_DIGITS else f"{cell:.14E}"
        case dt.date() | dt.time():
            return cell.isoformat()
        case CellError():
            return cell.value
        case _:
            return str(cell)
