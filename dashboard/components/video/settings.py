"""The choices that shape a video study."""

import streamlit as st

from core.files.table import Table
from core.video.covariates import BLOCK_LABELS, Block
from core.video.ready_table import other_columns
from core.video.settings import MODEL_LABELS, MODELS, VideoSettings
from dashboard.components.page import plain

_USUAL = VideoSettings()
_CLICKS = {
    "auto": "A click action if the log has any, else a pause",
    "click": "A click action",
    "pause": "A pause during the ad",
}


def choose_features(table: Table) -> dict[str, object]:
    """Which of a ready table's own columns to use, and as what."""
    if not (columns := other_columns(table)):
        return {}
    features = st.multiselect(
        "Other columns to use",
        columns,
        help="Only what was known before the ad began. Anything later gives away the click.",
    )
    blocks: dict[str, Block] = {}
    with st.container(horizontal=True):
        for name in features:
            blocks[name] = st.selectbox(
                plain(f"{name} counts as"),
                ("control", "session", "flow"),
                format_func=BLOCK_LABELS.__getitem__,
                help="A control has one effect for everyone. The other two vary by visitor.",
                width=220,
                key=f"block {name}",
            )
    return {"features": features, "blocks": blocks}


def choose_log_rules() -> dict[str, object]:
    return {
        "clicks": st.selectbox("What counts as a click", _CLICKS, format_func=_CLICKS.__getitem__),
        "idle_minutes": st.number_input(
            "Idle minutes that end a session",
            1,
            24 * 60,
            int(_USUAL.idle_minutes),
            help="Raise it if your videos are longer, and the player logs nothing while they play.",
        ),
        "returning_visitors_only": st.checkbox("Keep only visitors with two sessions or more"),
        "drop_long_clips": st.checkbox("Drop sessions with a clip watched for over an hour"),
        "drop_long_sessions": st.checkbox("Drop sessions over three hours"),
        "explain_only": st.checkbox(
            "Explain only: take the signs of flow from the video after each ad",
            help="This is the timing of Chang (2013). No ad server knows it in time, so the run "
            "makes no predictions.",
        ),
    }


def choose_models() -> dict[str, object]:
    return {
        "models": st.multiselect("Models", MODELS, MODELS, MODEL_LABELS.__getitem__),
        "random_slopes": st.checkbox(
            "Let each visitor react in their own way (random slopes)",
            _USUAL.random_slopes,
            help="Without this, visitors differ only in how much they click. It fits faster.",
        ),
        "draws": st.number_input("Draws for each of two chains", 100, 10_000, _USUAL.draws, 500),
        "seed": st.number_input("Seed", 0, value=_USUAL.seed),
    }
