"""The files and settings of a new donor run, and changes to those of the current one."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from core.donors import tables
from core.donors.attributes import SENSITIVE, TODAYS_VALUE, is_sensitive
from core.donors.job import JOB
from core.donors.result import DonorResult
from core.donors.screening import GIVES_AWAY
from core.donors.settings import DonorSettings
from core.files.gifts import GIFTS
from core.files.table import Source
from core.wording import listing
from dashboard.components.page import problems_shown
from dashboard.components.reading import table_of
from dashboard.components.runs import Finished, example_buttons, start
from dashboard.components.upload import awaits_confirmation, upload_table

_LAYOUTS = {
    "A gift log": (GIFTS, tables.CONTACTS, tables.PEOPLE, tables.AREAS),
    "One table of a past mailing": (tables.TABLE, tables.SCORE, tables.PEOPLE),
}
_DEVICES = {"auto": "A GPU, for large data", "cpu": "The CPU", "gpu": "A GPU, if any"}
MAIL_DATE_HELP = "Donors are scored as of this day. If blank, the day after the logs end."
_INCLUDE_HELP = (
    "The people file holds today's values, and a lifetime total or a last gift date would give the "
    "outcome away. Race, gender and religion are left out unless you choose them."
)
_IGNORE_HELP = "Leave out any column that was filled in after the contact."


def new_run() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layout = st.segmented_control(
            "What do you have?",
            list(_LAYOUTS),
            default="A gift log",
            required=True,
            key="donor layout",
            persist_state="session",
        )
        st.space("stretch")
        example_buttons(JOB)
    main, *optional = _LAYOUTS[layout]
    uploads = {main.name: upload_table(main, f"donors {main.name}")}
    ready = uploads[main.name] is not None
    labels = listing([schema.label.lower() for schema in optional])
    with st.expander(f"Optional: {labels}", expanded=ready):
        uploads |= {s.name: upload_table(s, f"donors {s.name}", required=False) for s in optional}
    sources = {name: source for name, source in uploads.items() if source}
    waiting = any(awaits_confirmation(f"donors {name}") for name in uploads)
    chosen = _choose_columns(sources) if ready else {}
    chosen |= _choose_settings(DonorSettings(), "new")
    why_not = None if ready and not waiting else "Upload and confirm your files first."
    if st.button("Run the study", type="primary", disabled=bool(why_not), help=why_not):
        with problems_shown():
            start(JOB, sources, DonorSettings.checked(chosen))


def change_run(finished: Finished[DonorSettings, DonorResult]) -> None:
    settings, columns = finished.settings, finished.result.data.columns.dropna(subset="header")
    optional = columns["header"][columns["reason"].isin([SENSITIVE, TODAYS_VALUE])]
    usable = columns["header"][~columns["reason"].isin([SENSITIVE, TODAYS_VALUE, GIVES_AWAY])]
    chosen = _column_widgets(
        list(dict.fromkeys([*optional, *settings.include])),
        list(dict.fromkeys([*usable, *settings.ignore])),
        settings,
        finished.key,
    )
    chosen |= _choose_settings(settings, finished.key)
    if st.button("Run again with these changes", disabled=finished.run.status.active):
        with problems_shown():
            finished.revise(DonorSettings.checked(settings.model_dump() | chosen))


def _choose_columns(sources: Mapping[str, Source]) -> dict[str, object]:
    optional: list[str] = []
    usable: list[str] = []
    for schema in (tables.TABLE, tables.PEOPLE, tables.AREAS):
        if schema.name in sources and not (schema is tables.PEOPLE and "table" in sources):
            kinds = table_of(sources[schema.name], schema).reading.kinds
            for header in (header for header, kind in kinds.items() if kind != "skip"):
                needs_tick = schema is tables.PEOPLE or is_sensitive(header)
                (optional if needs_tick else usable).append(header)
    return _column_widgets(optional, usable, DonorSettings(), "new")


def _column_widgets(
    optional: list[str], usable: list[str], settings: DonorSettings, key: str
) -> dict[str, object]:
    chosen: dict[str, object] = {}
    if optional:
        chosen["include"] = st.multiselect(
            "Also use these columns",
            optional,
            settings.include,
            **_kept(f"include {key}"),
            help=_INCLUDE_HELP,
        )
    if usable:
        chosen["ignore"] = st.multiselect(
            "Not known before the contact",
            usable,
            settings.ignore,
            **_kept(f"ignore {key}"),
            help=_IGNORE_HELP,
        )
    return chosen


def _choose_settings(settings: DonorSettings, key: str) -> dict[str, object]:
    labels = {contender.name: contender.label for contender in DonorSettings().contenders()}
    with st.expander("Settings", key=f"settings {key}"):
        left, middle, right = st.columns(3)
        chosen: dict[str, object] = {
            "window": left.number_input(
                "Days to respond",
                1,
                1095,
                settings.window,
                **_kept(f"window {key}"),
                help="A gift within this many days of a contact is a response.",
            ),
            "major_gift": middle.number_input(
                "A major gift is at least",
                1.0,
                None,
                float(settings.major_gift),
                100.0,
                "%.0f",
                **_kept(f"major {key}"),
                help="Those who gave this much go on their own list, for personal handling.",
            ),
            "currency": right.text_input(
                "Currency sign", settings.currency, 5, **_kept(f"currency {key}")
            ),
            "seed": left.number_input(
                "Random seed", 0, 2**31 - 1, settings.seed, **_kept(f"seed {key}")
            ),
            "device": middle.selectbox(
                "Fit on",
                list(_DEVICES),
                list(_DEVICES).index(settings.device),
                _DEVICES.__getitem__,
                **_kept(f"device {key}"),
            ),
            "models": st.multiselect(
                "Models",
                list(labels),
                settings.models,
                labels.__getitem__,
                **_kept(f"models {key}"),
            ),
        }
        chosen["mail_date"] = right.date_input(
            "Mail date",
            settings.mail_date,
            **_kept(f"mail date {key}"),
            format="YYYY-MM-DD",
            help=MAIL_DATE_HELP,
        )
    return chosen


def _kept(key: str) -> dict[str, Any]:
    """A choice must last as long as the uploads do, through other tabs and pages."""
    return {"key": key, "persist_state": "session"}
