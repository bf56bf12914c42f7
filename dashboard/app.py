"""Navigation: the script that Streamlit runs for every page."""

import errno
from pathlib import Path

import streamlit as st

from dashboard.components.page import problems_shown, show_problems
from dashboard.sitemap import SECTIONS

st.set_page_config(page_icon=str(Path(__file__).with_name("icon.svg")), layout="wide")
pages = {
    section: [
        st.Page(
            entry.script,
            title=entry.title,
            icon=f":material/{entry.icon}:",
            url_path=entry.script.removeprefix("views/").removesuffix(".py").replace("/", "-"),
        )
        for entry in entries
    ]
    for section, entries in SECTIONS.items()
}
page = st.navigation(pages, expanded=True)
st.set_page_config(page_title=f"{page.title} · Campaign Lens")
try:
    with problems_shown():
        page.run()
except OSError as error:
    if error.errno != errno.ENOSPC:
        raise
    show_problems(["The disk is full. Free some space and try again: nothing saved is lost."])
