import streamlit as st

from core.video.job import JOB
from core.video.result import Flow
from core.video.settings import MODEL_LABELS
from dashboard.charts.posterior import coefficient_sheet
from dashboard.charts.video.coefficients import coefficient_blocks
from dashboard.charts.video.flow import flow_answer, session_chart, session_sizes, signs_chart
from dashboard.charts.video.models import ABOUT_MODELS, fit_blocks, models_answer
from dashboard.components.page import show
from dashboard.components.posterior import health_badge
from dashboard.components.runs import require_run

VISITORS_LISTED = 500

st.title("Click models", anchor=False)
finished = require_run(JOB)
result, settings = finished.result, finished.settings


def one_session(flow: Flow) -> None:
    sizes = session_sizes(result)
    if sizes.empty:
        st.info("To follow flow through a session, the table needs sessions and times.")
        return
    visitors = sizes.index.unique("visitor_id")
    with st.container(horizontal=True):
        visitor = st.selectbox(
            "Visitor",
            visitors[:VISITORS_LISTED],
            accept_new_options=True,
            help="Those with the longest sessions are listed. You can type any other id.",
        )
        if visitor not in visitors:
            st.warning("No visitor has that id.")
            return
        ads = sizes[visitor]
        session = st.selectbox("Session", ads.index, format_func=lambda n: f"{n} (ads: {ads[n]})")
    show(session_chart(result, flow, visitor, session))


def another_sign() -> None:
    signs = [
        t.name for t in result.design.terms if t.block == "flow" and t.name != settings.flow_sign
    ]
    if signs and "flow" in result.models:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            sign = st.selectbox("Another sign that surely means more flow", signs)
            if st.button("Fit flow again"):
                finished.revise(settings.model_copy(update={"flow_sign": sign}))


show(models_answer(result))
with st.container(horizontal=True, gap="xsmall"):
    for name, model in result.models.items():
        health_badge(model.health, MODEL_LABELS[name])

fit, coefficients, flow = st.tabs(["Fit", "Coefficients", "Flow"], on_change="rerun")
with fit:
    if fit.open:
        st.caption(ABOUT_MODELS)
        show(*fit_blocks(result))
with coefficients:
    if coefficients.open:
        show(*coefficient_blocks(result))
        show(coefficient_sheet(result.by_model("coefficients"), MODEL_LABELS, "In full"))
with flow:
    if flow.open:
        show(flow_answer(result, settings.flow_sign))
        if result.flow:
            show(signs_chart(result, result.flow))
            one_session(result.flow)
        another_sign()
