import streamlit as st

from core.donors.campaign.exports import scores_file
from core.donors.job import JOB
from dashboard.charts.donors.leaderboard import auc_chart, board_sheet, verdict
from dashboard.components.donors import ranking
from dashboard.components.donors.campaign import table_downloads
from dashboard.components.page import show, show_notes
from dashboard.components.runs import require_run

st.title("Rank and tune", anchor=False)
finished = require_run(JOB)
result = finished.result
comparison = result.comparison

show(verdict(comparison))
with st.container(horizontal=True, vertical_alignment="center"):
    table_downloads("Ranked list", "ranked-list", lambda: scores_file(result.ranking))
    st.page_link(
        "views/donors/campaign.py", label="Plan the mailing", icon=":material/arrow_forward:"
    )
show_notes(result.notes)

leaderboard, coverage, lift, rounds, calibration, tune = st.tabs(
    ["Leaderboard", "Coverage", "Lift and ROC", "Rounds", "Calibration", "Tune"],
    key="rank tab",
    on_change="rerun",
)
if leaderboard.open:
    with leaderboard:
        board = ranking.choose_segment(comparison).board
        show(auc_chart(board), board_sheet(board, comparison.champion))
if coverage.open:
    with coverage:
        ranking.coverage(ranking.choose_segment(comparison))
if lift.open:
    with lift:
        view = ranking.choose_segment(comparison)
        show(view.lift_chart(), view.roc_chart())
if rounds.open:
    with rounds:
        ranking.training(comparison)
if calibration.open:
    with calibration:
        ranking.calibration(comparison)
if tune.open:
    with tune:
        ranking.tuning(finished)
