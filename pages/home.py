import streamlit as st

from pages.home_parts.cohorts import public_cohorts
from pages.home_parts.studies import latest_verdicts
from pages.widgets.access import offer_sign_in, signed_in
from pages.widgets.context import demo_button
from pages.widgets.links import go, link
from pages.widgets.text import as_path, explained
from ttt_core.workspace.analyses import add_analysis

st.title("Testing the Tests", anchor=False)
st.markdown(
    "#### Which brain networks does a cognitive test or symptom scale reflect?\n"
    "This tool predicts each score from each network's functional connections, says of each test whether it "
    "is specific to a network, and builds composites that probe one network better.",
    anchors=False,
)

latest_verdicts()

demo, own = st.columns(2, border=True)
with demo:
    st.subheader("See how it works", anchor=False)
    st.write(
        "A **simulated** study of 302 people, 16 cognitive tests and a symptom scale. You need no files "
        "and no settings, and the verdicts appear within seconds."
    )
    demo_button()
with own:
    st.subheader("Use your own data", anchor=False)
    if signed_in():
        st.write("You need connectomes or time series, and a table of scores. Nothing leaves this computer.")
        link("data", "Add your data", new="1")
        with st.expander("Open results from the command line"), st.form("open_results", border=False):
            folder = st.text_input("Folder that `ttt run --out` wrote")
            with explained():
                if st.form_submit_button("Open") and (path := as_path(folder)):
                    go("overview", analysis=add_analysis(path).id)
    else:
        offer_sign_in()

public_cohorts()

st.caption(
    "The method follows Samardzija et al., Nature Communications 17:7650 (2026). It is a research tool: "
    "it finds associations in groups, and says nothing about one patient."
)
