"""CSV and its relatives."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from core.errors import InputError, Problem
from core.files.cells import Cells, check_width
from core.files.layout import TOP_ROWS, Sought, laid_out
from core.files.table import listed

_TOP_BYTES = 2**20
_SAMPLE_CHARACTERS = 20_000
_BLOCK_BYTES = 2**24

csv.field_size_limit(_BLOCK_BYTES // 2)


def read_delimited(data: bytes, sought: Sought) -> Cells:
    """Read UTF-8 text. Rows are numbered as a spreadsheet shows them."""
    top = data[:_TOP_BYTES].decode(errors="ignore").replace("\0", "")
    delimiter = _delimiter(top)
    top_rows = _records(top, delimiter, TOP_ROWS)
    header = sought.header_in(top_rows)
    width = len(top_rows[header])
    check_width(width)

    try:
        table, uneven = _even_rows(data, delimiter, width)
    except pa.ArrowInvalid:
        _check_quotes(data, delimiter)
        raise
    count = len(table) + len(uneven)
    if b'"' in data and _line_count(data) > count:
        _check_quotes(data, delimiter)

    # A short row ends in blanks. A long one has a stray delimiter, and no cell can be trusted.
    split = {row: _records(text, delimiter, 1)[0] for row, text in uneven.items()}
    long = [row for row, cells in split.items() if row > header and "".join(cells[width:]).strip()]
    reason = "More cells than there are columns"
    skipped = listed(long, reason, value=[uneven[row][:200] for row in long])
    for row in long:
        del split[row]
    rows = np.delete(np.arange(1, count + 1), np.fromiter(uneven, np.int64) - 1)
    if split:
        padded = zip(*((cells + [""] * width)[:width] for cells in split.values()), strict=True)
        table = pa.concat_tables([table, pa.table(list(map(list, padded)), schema=table.schema)])
        rows = np.concatenate([rows, list(split)])
        table, rows = table.take(np.argsort(rows, kind="stable")), np.sort(rows, kind="stable")
    columns = [column.combine_chunks() for column in table.columns]
    return laid_out(columns, rows, header, skipped)


def _even_rows(data: bytes, delimiter: str, width: int) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the right width, and the text of the others by their number."""
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Only a single thread knows each row's number.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return table, uneven


def _delimiter(top: str) -> str:
    if stated := re.match(r'"?sep=(.)', top):
        return stated[1]
    import clevercsv  # slow to import, and most pages read no file

    dialect = clevercsv.Detector().detect(top[:_SAMPLE_CHARACTERS], delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","


def _records(text: str, delimiter: str, most: int) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), most))


def _line_count(data: bytes) -> int:
    return max(data.count(b"\n"), data.count(b"\r")) + (not data.endswith((b"\n", b"\r")))


def _check_quotes(data: bytes, delimiter: str) -> None:
    """A quote that is never closed swallows the rows after it, and Arrow doesn't object."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    read = 0
    try:
        for _ in csv.reader(lines, delimiter=delimiter, strict=True):
            read += 1
    except csv.Error:
        message = 'A quote mark (") opens a cell and never closes it. Remove it or close it.'
        raise InputError(Problem(message, rows=(read + 1,))) from None
