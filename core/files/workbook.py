"""Excel and OpenDocument workbooks."""

import datetime as dt
import io
import re
import zipfile
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

import pyarrow as pa
from python_calamine import (
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.errors import InputError
from core.files import limits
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
    visible = tuple(about.name for about in sheets if about.visible == SheetVisibleEnum.Visible)
    if named and sheet != ALL_SHEETS:
        name = sheet if sheet in named else named[0]
        return [(name, replace(_cells(_grid(book, name), sought), sheets=visible))]

    grids = {name: grid for name in visible if (grid := _grid(book, name))}
    if not grids:
        raise InputError("It is empty. Export it again.")
    known = {name: max(map(sought.known, _top(grid))) for name, grid in grids.items()}
    likely = [name for name in grids if known[name] == max(known.values())]
    if sheet == ALL_SHEETS or (sheet is None and len(likely) == 1):
        notes = tuple(f"Read the sheet {quoted(name)}." for name in likely if len(grids) > 1)
        return [
            (name, replace(_cells(grids[name], sought), notes=notes, sheets=visible))
            for name in likely
        ]
    options = {name: name for name in grids}
    if len(likely) > 1:
        options[ALL_SHEETS] = f"{len(likely)} sheets together"
    message = f"There is no sheet called {quoted(sheet)}. " if sheet else ""
    raise InputError(
        Question(f"{message}Which sheet holds the table?", setting=("sheet",), options=options)
    )


def check_extent(archive: zipfile.ZipFile) -> None:
    """Calamine lays out every cell up to the farthest, and ends the process if memory runs out."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                stated = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            # Formatting alone can stretch the stated range, so a large one is looked into.
            if stated and _area(*stated.groups()) > limits.SHEET_CELLS:
                filled = re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(name))
                column, row = b"A", b"1"
                for cell in filled:
                    column, row = max(column, cell[1], key=lambda c: (len(c), c)), cell[2]
                    if _area(column, row) > limits.SHEET_CELLS:
                        raise InputError(
                            f"A sheet reaches to {(column + row).decode()}, which is over "
                            f"{limits.SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                        )


def _area(column: bytes, row: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, column, 0) * int(row)


def _grid(book: CalamineWorkbook, name: str) -> list[list[object]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    check_width(sheet.width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid: list[list[object]] = [list(row) for row in rows]
    # A cell merged down a column, such as a donor's id beside their gifts, is each row's value.
    for (top, left), (bottom, right) in merged:
        if left == right < len(grid[0] if grid else ()):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return grid


def _top(grid: list[list[object]]) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in grid[:TOP_ROWS]]


def _cells(grid: list[list[object]], sought: Sought) -> Cells:
    top = _top(grid)
    header = sought.header_in(top)
    columns, plain = [], set()
    for name, column in zip(unique_headers(top[header]), zip_longest(*grid), strict=True):
        columns.append(pa.array([_text(cell) for cell in column], pa.large_string()))
        typed_out = {cell for cell in column[header + 1 :] if isinstance(cell, str)}
        if not any(re.search(r"\d[.,]\d", text) for text in typed_out):
            plain.add(name)
    cells = laid_out(columns, header, faults={})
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
