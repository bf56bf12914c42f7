import streamlit as st

from core.donors.job import JOB
from dashboard.charts.donors.enough import donor_words, starting_costs
from dashboard.components.costs import KeptCosts
from dashboard.components.runs import require_run
from dashboard.components.sample_size import sample_size_view

st.title("How many histories are enough?", anchor=False)
finished = require_run(JOB)
result, settings = finished.result, finished.settings

if result.learning is None:
    st.markdown(
        "Fit the list's model to larger and larger samples of your donors, to see when more "
        "histories stop paying for their keep."
    )
    if st.button("Measure the learning curve", type="primary", disabled=finished.run.status.active):
        finished.revise(settings.model_copy(update={"learning_curve": True}))
    st.stop()

costs = KeptCosts(finished.run, "learning_costs", starting_costs(result, settings))
sample_size_view(costs, result.learning, donor_words(settings))
