"""Draws answers, charts, tables and messages. Every function takes plain text."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from core.errors import InputError
from core.files.export import to_csv
from dashboard.charts.blocks import Answer, Block, Chart, Sheet
from dashboard.charts.style import PLOTLY_CONFIG

_ROWS_SHOWN = 1000
_CELLS_SHOWN = 50_000
_LONGEST_FIGURE, _LONGEST_LABEL = 13, 26
_LONGEST_CELL, _MOST_WRAPPED_ROWS = 40, 30
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, icons and arrows after Markdown's escapes are gone. An invisible
# word joiner after their first character keeps them as typed.
_SHORTHAND = re.compile(r"(:(?=[a-z]|\\[/+-])|www(?=\\\.)|@|[-<>](?=\\[-=>]))", re.IGNORECASE)


def plain(text: object) -> str:
    """Text for a label or `st.markdown`, to be shown just as it is."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", " ".join(str(text).split()))
    return _SHORTHAND.sub("\\1\u2060", escaped)


def show(*blocks: Block) -> None:
    """Draw blocks in turn. On one page, titles must differ."""
    for block in blocks:
        match block:
            case Answer():
                _show_answer(block)
            case Chart():
                _show_chart(block)
            case Sheet():
                _show_sheet(block)


def show_notes(notes: Iterable[str]) -> None:
    """What the study did that the user should know of."""
    if lines := [plain(note) for note in notes]:
        st.info("\n\n".join(lines), icon=":material/info:")


def show_problems(problems: Iterable[object]) -> None:
    st.error("\n\n".join(map(plain, problems)), icon=":material/error:")


@contextmanager
def problems_shown() -> Iterator[None]:
    """Show an InputError as a message, and go on with the page after the block."""
    try:
        yield
    except InputError as error:
        show_problems(error.problems)


def download(
    label: str,
    file_name: str,
    make: Callable[[], bytes | str],
    kind: Literal["primary", "secondary", "tertiary"] = "secondary",
    key: str | None = None,
) -> None:
    """A button whose file is made only when it is clicked."""
    st.download_button(
        label,
        make,
        file_name,
        icon=":material/download:",
        type=kind,
        on_click="ignore",
        key=key or f"download {file_name}",
    )


def _show_answer(answer: Answer) -> None:
    st.subheader(plain(answer.sentence), anchor=False)
    columns = st.columns(len(answer.stats)) if answer.stats else []
    for column, stat in zip(columns, answer.stats, strict=True):
        with column.container(border=True, height="stretch", gap="xxsmall"):
            label, value, help_text = plain(stat.label), plain(stat.value), plain(stat.help) or None
            if len(stat.value) <= _LONGEST_FIGURE and len(stat.label) <= _LONGEST_LABEL:
                st.metric(label, value, help=help_text)
            else:  # A metric would cut these short.
                st.markdown(f":small[{label}]", help=help_text)
                st.subheader(value, anchor=False)
            if stat.detail:
                st.caption(plain(stat.detail))
    if answer.caveat:
        st.caption(plain(answer.caveat))


def _heading(title: str, reading: str) -> None:
    st.markdown(f"**{plain(title)}**" + (f"  \n{plain(reading)}" if reading else ""))


def _show_chart(chart: Chart) -> None:
    _heading(chart.title, chart.reading)
    st.plotly_chart(chart.figure, config=PLOTLY_CONFIG, key=f"chart {chart.title}", alt=chart.title)


def _show_sheet(sheet: Sheet) -> None:
    rows = min(_ROWS_SHOWN, _CELLS_SHOWN // max(len(sheet.frame.columns), 1))
    file_name = re.sub(r"\W+", "-", sheet.title.lower()).strip("-") + ".csv"
    with st.container(gap="xsmall"):
        _heading(sheet.title, sheet.reading)
        text = sheet.as_text(_MOST_WRAPPED_ROWS + 1)
        if 0 < len(text) <= _MOST_WRAPPED_ROWS and text.map(len).max(axis=None) > _LONGEST_CELL:
            # The grid would cut sentences short.
            st.table(text.map(plain).rename(columns=plain), hide_index=True, alt=sheet.title)
        else:
            # Styled, not turned into text, so that the columns still sort as numbers.
            shown = sheet.frame.head(rows).reset_index(drop=True)
            styled = shown.style.format(sheet.formatters(), na_rep="")
            st.dataframe(styled, hide_index=True, placeholder="", alt=sheet.title)
        cut = len(sheet.frame) > rows
        label = f"Download all {len(sheet.frame):,} rows" if cut else "Download table"
        download(label, file_name, lambda: to_csv(sheet.frame), "tertiary", f"sheet {sheet.title}")
