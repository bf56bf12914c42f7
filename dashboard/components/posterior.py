"""Whether a Bayesian fit can be trusted, at a glance."""

import streamlit as st

from core.models.posterior import Health
from dashboard.charts.posterior import HEALTH_HELP, health_sentence
from dashboard.components.page import plain


def health_badge(health: Health, model_name: str) -> None:
    st.badge(
        plain(f"{model_name} · {health_sentence(health)}"),
        icon=":material/check_circle:" if health.converged else ":material/error:",
        color="green" if health.converged else "red",
        help=plain(HEALTH_HELP),
    )
