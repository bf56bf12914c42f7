import streamlit as st

from core.video.job import JOB
from dashboard.charts.video.advice import advice_answer, effects_chart, effects_sheet, tips
from dashboard.charts.video.reach import USUAL_SHARE_DROPPED, kept_chart, leaving_blocks
from dashboard.components.page import plain, show
from dashboard.components.runs import require_run
from dashboard.components.video.what_if import what_if_form

st.title("When to show video ads", anchor=False)
finished = require_run(JOB)
result = finished.result
show(advice_answer(result))
if not result.advice.health.converged:
    st.warning("The fit behind this advice didn't converge. Fit it again with more draws.")

cards = tips(result)
for first in range(0, len(cards), 3):
    for column, tip in zip(st.columns(3), cards[first : first + 3], strict=False):
        with column.container(border=True, height="stretch", gap="xxsmall"):
            verdict = f"**{plain(tip.verdict)}**" if tip.clear else f":gray[{plain(tip.verdict)}]"
            st.markdown(f"{plain(tip.question)}  \n{verdict}")
            st.caption(plain(tip.evidence))

effects, fewer, what_if, leaving = st.tabs(
    ["Every effect", "Show fewer ads", "What if", "Leaving"], on_change="rerun"
)
with effects:
    if effects.open and result.advice.findings.empty:
        st.info("This run has no covariates. Add some on the Data page.")
    elif effects.open:
        show(effects_chart(result), effects_sheet(result))
with fewer:
    if fewer.open and result.tested:
        usual = round(100 * USUAL_SHARE_DROPPED)
        dropped = st.slider("Share of ads to drop", 0, 95, usual, format="%d%%")
        show(kept_chart(result, dropped / 100))
    elif fewer.open:
        st.info("This needs a hold-out with clicks in it, which this run doesn't have.")
with what_if:
    if what_if.open and result.explain_only:
        st.info("This run only explains, so it makes no predictions.")
    elif what_if.open:
        what_if_form(result, finished.key)
with leaving:
    if leaving.open and (blocks := leaving_blocks(result)):
        show(*blocks)
    elif leaving.open:
        st.info(
            "The data doesn't show who left during an ad. Use a player log, or add a column "
            'named "left" to a table that has times.'
        )
