"""A table as its file holds it, before any column has a role."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from core.errors import InputError
from core.files import limits
from core.files.damage import damage_explained
from core.files.table import listed
from core.files.text import as_text, key
from core.values import Ints

# A column is fetched only when it is wanted: a nested export has hundreds, and a study uses six.
type Fetch = Callable[[], pa.Array]


@dataclass(frozen=True)
class Cells:
    """`rows` are the rows' numbers in the file, and `skipped` lists the ones that hold no data.

    In `plain_numbers` the file stores numbers as numbers, so the decimal mark is a point.
    """

    columns: dict[str, Fetch]
    rows: Ints
    skipped: pd.DataFrame = field(default_factory=listed)
    plain_numbers: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    files: dict[str, int] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()  # of its workbook, to choose from

    def column(self, header: str) -> pa.Array:
        """One array, of large strings where it is text."""
        cells = self.columns[header]()
        with damage_explained():
            cells = _widened(cells)
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _widened(cells: pa.Array) -> pa.Array:
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    is_typed = pa.types.is_primitive(kind) and not pa.types.is_null(kind)
    return cells.cast(kind if is_typed else pa.large_string())


def held(cells: pa.Array) -> Fetch:
    return lambda: cells


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"It has over {limits.COLUMNS:,} columns. Export only those that you need."
        )


def unique_headers(names: Iterable[str]) -> list[str]:
    """Tidy headers. A blank one is named by its place, and a repeat is numbered: `Date (2)`."""
    headers: list[str] = []
    seen: Counter[str] = Counter()
    for place, name in enumerate(as_text(pa.array(names, pa.large_string())).to_pylist(), 1):
        header = stem = " ".join((name or f"Column {place}").split())
        while seen[header]:
            seen[stem] += 1
            header = f"{stem} ({seen[stem]})"
        seen[header] += 1
        headers.append(header)
    return headers


def frame_cells(frame: pd.DataFrame) -> Cells:
    """A DataFrame's cells, with rows numbered as they would be in a CSV file of it."""

    def fetch(place: int) -> pa.Array:
        column = frame.iloc[:, place]
        return pa.array(column.astype("str") if column.dtype == object else column)

    headers = unique_headers([str(name) for name in frame.columns])
    columns: dict[str, Fetch] = {header: partial(fetch, n) for n, header in enumerate(headers)}
    return Cells(columns, np.arange(len(frame)) + 2)


def stacked(parts: Sequence[tuple[str, Cells]]) -> Cells:
    """Named files one after another, with columns matched by header and rows numbered on."""
    if len(parts) == 1:
        return parts[0][1]
    names = unique_headers([name for name, _ in parts])
    tables = [cells for _, cells in parts]
    lengths = [
        max(c.rows.max(initial=0), c.skipped["row"].to_numpy().max(initial=0)) for c in tables
    ]
    starts = [0, *np.cumsum(lengths[:-1]).tolist()]
    spellings = [{key(header): header for header in cells.columns} for cells in tables]

    def own_headers(header: str) -> list[str | None]:
        return [
            header if header in cells.columns else spelt.get(key(header))
            for cells, spelt in zip(tables, spellings, strict=True)
        ]

    def fetch(header: str) -> pa.Array:
        pieces = []
        for name, cells, own in zip(names, tables, own_headers(header), strict=True):
            # A nested field, such as `event_params.gclid`, is absent on a day with no value.
            if own is None and "." not in header:
                raise InputError(f'{name} has no column "{header}", which the other files have.')
            pieces.append(cells.column(own) if own else pa.nulls(len(cells.rows)))
        if len({piece.type for piece in pieces}) > 1:
            pieces = [as_text(piece) for piece in pieces]
        return pa.concat_arrays(pieces)

    headers = dict.fromkeys(tables[0].columns)
    later = {spelt: header for spelling in spellings[1:] for spelt, header in spelling.items()}
    headers |= {header: None for spelt, header in later.items() if spelt not in spellings[0]}
    numbered = list(zip(tables, starts, strict=True))
    return Cells(
        columns={header: partial(fetch, header) for header in headers},
        rows=np.concatenate([cells.rows + start for cells, start in numbered]),
        skipped=pd.concat(
            [c.skipped.assign(row=c.skipped["row"] + start) for c, start in numbered]
        ),
        plain_numbers=frozenset.intersection(*(cells.plain_numbers for cells in tables)),
        notes=tuple(dict.fromkeys(note for cells in tables for note in cells.notes)),
        files=dict(zip(names, starts, strict=True)),
        sheets=tables[0].sheets,
    )
