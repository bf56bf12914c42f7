import streamlit as st

from core.runs.jobs import job_named
from dashboard.components.page import plain
from dashboard.components.runs import start_example
from dashboard.sitemap import data_page

QUESTIONS = {
    "donors": (
        "Rank your donors by what a letter is likely to bring in, and get the list to mail.",
        "a gift export from your CRM, or one table of a past mailing",
    ),
    "journeys": (
        "Find how many visitors' journeys are worth keeping to decide which ads to bid on.",
        "an export of visits or events from your web analytics",
    ),
    "video": (
        "See at which moments viewers click on an ad, and which ads you can drop.",
        "your video player's log, or a table of the ads shown",
    ),
}

st.title("Campaign Lens", anchor=False)
st.markdown("Three marketing questions, answered from your own exports, on your own computer.")

for column, (name, (promise, needs)) in zip(st.columns(3), QUESTIONS.items(), strict=True):
    job = job_named(name)
    example = job.examples[0]
    with column.container(border=True, height="stretch", key=f"question-{name}"):
        st.subheader(job.title, anchor=False)
        st.markdown(promise)
        st.caption(f"You need {needs}.")
        st.space("stretch")
        if st.button("Try the example", key=f"example {name}", type="primary", width="stretch"):
            start_example(job, example)
        if st.button("Use my data", key=f"upload {name}", width="stretch"):
            st.switch_page(data_page(name))
        st.caption(plain(f"Example: {example.title}"))

st.caption("Nothing that you upload leaves this computer. Delete a run to delete its data.")
