import time

import streamlit as st

from pages.widgets import shelf
from pages.widgets.access import signed_in
from pages.widgets.context import results_page, version_of
from pages.widgets.display import download
from pages.widgets.links import link
from pages.widgets.state import remember
from pages.widgets.text import bullets, say
from pages.widgets.verdicts import caveats
from ttt_core.base.wording import counted, listed
from ttt_core.brain_map.record import name_of
from ttt_core.composites.composite import Composite
from ttt_core.composites.split_store import finished_splits
from ttt_core.report.contents import Contents
from ttt_core.report.document import report_html
from ttt_core.report.methods import CITATION, methods_parts
from ttt_core.report.tables import report_workbook

opened = results_page("Report")
result, folder = opened.result, opened.analysis.folder
say("One file to send or print. It opens in any browser, without this program and without the internet.")

caveats(opened)
participants = st.toggle(
    "Include participants' IDs and individual values",
    key=f"report.participants.{opened.analysis.id}",
    help="Adds a point for each participant, who was left out or missed most, and the notes on your files.",
)
if participants:
    st.warning("These files will identify participants. Share them as you would the data.")
else:
    st.caption("Neither file will hold a participant's ID or row.")

contents = Contents(folder, result, list(shelf.saved(opened, Composite).values()), not signed_in())
name = f"report{'-simulated' if result.simulated else ''}{'-with-participants' if participants else ''}"
version = str(time.time_ns())
with st.container(horizontal=True):
    download(
        "Download the report",
        f"{name}.html",
        lambda: report_html(contents, participants).encode(),
        version,
        type="primary",
    )
    download("Download all tables", f"{name}.xlsx", lambda: report_workbook(contents, participants), version)

st.subheader("What it holds", anchor=False)
composites = listed(one.name for one in contents.composites)
maps = listed(f"{name_of(one.score)} in {one.network}" for one in contents.maps)
searched = finished_splits(opened.context)
with st.spinner("Looking for checks…"):
    known = folder, version_of(opened.analysis)
    controls = remember(
        "checks", known, lambda: listed(dict.fromkeys(one.title for one in contents.controls))
    )
bullets(
    [
        f"The verdicts, the sample, and a section for {counted(len(result.tests), 'test')} and "
        f"{counted(len(result.networks), 'network')}. Each figure saves as SVG or PNG.",
        f"Replications: {listed(one.cohort for one in contents.replications) or 'none yet'}.",
        f"Saved composites: {composites or 'none yet'}.",
        f"Searches for composites: {'their held-out results' if searched else 'not run yet'}.",
        f"Brain maps: {maps or 'none made yet'}.",
        f"Checks: {controls or 'none yet'}.",
    ]
)
with st.container(horizontal=True):
    link("build", "Save a composite", analysis=opened.analysis.id, view="own")
    link("test", "Make a brain map", analysis=opened.analysis.id, more="brain")
    link("checks", "Run a check", analysis=opened.analysis.id)

st.subheader("Methods", anchor=False)
for paragraph in methods_parts(result):
    say(paragraph)
st.subheader("Citation", anchor=False)
say(CITATION)
