"""The columns and settings of a donor study."""

from collections.abc import Mapping

import streamlit as st

from core.donors import tables
from core.donors.attributes import SENSITIVE, TODAYS_VALUE, is_sensitive
from core.donors.screening import GIVES_AWAY
from core.donors.settings import DonorSettings
from core.files.table import Source
from dashboard.charts.settings import DEVICES, DONOR_MODELS
from dashboard.components.data_page import NEW, lasting, shared_settings
from dashboard.components.donors.campaign import DonorRun
from dashboard.components.reading import table_of

MAIL_DATE_HELP = "Donors are scored as of this day. If blank, the day after the logs end."
_INCLUDE_HELP = (
    "The people file holds today's values, and a lifetime total or a last gift date would give the "
    "outcome away. Race, gender and religion are left out unless you choose them."
)
_IGNORE_HELP = "Leave out any column that was filled in after the contact."


def change_columns(finished: DonorRun) -> dict[str, object]:
    settings, columns = finished.settings, finished.result.data.columns.dropna(subset="header")
    optional = columns["header"][columns["reason"].isin([SENSITIVE, TODAYS_VALUE])]
    usable = columns["header"][~columns["reason"].isin([SENSITIVE, TODAYS_VALUE, GIVES_AWAY])]
    return _column_widgets(
        list(dict.fromkeys([*optional, *settings.include])),
        list(dict.fromkeys([*usable, *settings.ignore])),
        settings,
        finished.key,
    )


def choose_columns(sources: Mapping[str, Source]) -> dict[str, object]:
    optional: list[str] = []
    usable: list[str] = []
    for schema in (tables.TABLE, tables.PEOPLE, tables.AREAS):
        if schema.name in sources and not (schema is tables.PEOPLE and "table" in sources):
            kinds = table_of(sources[schema.name], schema).reading.kinds
            for header in (header for header, kind in kinds.items() if kind != "skip"):
                needs_tick = schema is tables.PEOPLE or is_sensitive(header)
                (optional if needs_tick else usable).append(header)
    return _column_widgets(optional, usable, DonorSettings(), NEW)


def _column_widgets(
    optional: list[str], usable: list[str], settings: DonorSettings, key: str
) -> dict[str, object]:
    chosen: dict[str, object] = {}
    if optional:
        chosen["include"] = st.multiselect(
            "Also use these columns",
            optional,
            settings.include,
            **lasting("donors", key, "include"),
            help=_INCLUDE_HELP,
        )
    if usable:
        chosen["ignore"] = st.multiselect(
            "Not known before the contact",
            usable,
            settings.ignore,
            **lasting("donors", key, "ignore"),
            help=_IGNORE_HELP,
        )
    return chosen


def choose_settings(settings: DonorSettings, run: str) -> dict[str, object]:
    key = f"donors {run}"
    with st.expander("Advanced settings", key=f"{key} settings"):
        left, right = st.columns(2)
        chosen: dict[str, object] = {
            "window": left.number_input(
                "Days to respond",
                1,
                1095,
                settings.window,
                help="A gift within this many days of a contact is a response.",
                **lasting(key, "window"),
            ),
            "major_gift": right.number_input(
                "A major gift is at least",
                1.0,
                None,
                float(settings.major_gift),
                100.0,
                "%.0f",
                help="Those who gave this much go on their own list, for personal handling.",
                **lasting(key, "major"),
            ),
            "mail_date": left.date_input(
                "Mail date",
                settings.mail_date,
                format="YYYY-MM-DD",
                help=MAIL_DATE_HELP,
                **lasting(key, "mail date"),
            ),
            "device": right.selectbox(
                "Fit on",
                list(DEVICES),
                list(DEVICES).index(settings.device),
                DEVICES.__getitem__,
                **lasting(key, "device"),
            ),
        }
        return chosen | shared_settings(settings, settings.models, DONOR_MODELS, key)
