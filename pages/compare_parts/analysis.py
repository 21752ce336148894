"""This analysis beside another of its study."""

import streamlit as st

from pages.widgets.context import Opened, choose_named, dated_titles, may_see, stored_result
from pages.widgets.display import chart, download_table
from pages.widgets.links import link
from pages.widgets.progress import offer
from pages.widgets.tables import show_table
from pages.widgets.verdicts import caveats, verdict_box
from ttt_core.controls.verdicts import VerdictsTask, is_complete
from ttt_core.report.two_analyses import CAUTION, two_analyses
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.reopening import uses_set_aside

_NAMES = "This analysis", "The other"


def show_other_analysis(opened: Opened) -> None:
    """The address holds `other`."""
    own = opened.analysis
    siblings = {one.id: one for one in list_analyses() if one.study == own.study and may_see(one.study)}
    if not (names := {key: name for key, name in dated_titles(siblings).items() if key != own.id}):
        st.info(
            "This study has one analysis. Run another, with other covariates, a limit on head motion, "
            "another session or another kernel, and see here which verdicts change."
        )
        if own.study:
            link("run", "Run another analysis", study=own.study)
        return
    other = siblings[choose_named("The other analysis", "other", names)]
    if uses_set_aside(result := stored_result(other)):
        st.info("That analysis is hidden: it includes people who have since been set aside for confirmation.")
        return
    both = two_analyses(opened.result, result)
    verdict_box(both.headline, [], [CAUTION])
    caveats(opened)
    if not is_complete(result):
        offer(VerdictsTask(), other, "Finish the other's verdicts")

    st.subheader("What was set differently", anchor=False)
    if both.settings.empty:
        st.write("Nothing that shapes a prediction.")
    else:
        show_table(both.settings, first=_NAMES[0], second=_NAMES[1])
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("The verdicts", anchor=False)
        shown = both.verdicts[["test", "changed", "verdict_first", "verdict_second"]]
        show_table(shown, verdict_first=_NAMES[0], verdict_second=_NAMES[1])
        download_table("Download the table", "two analyses", both.verdicts, both.simulated)
    with right:
        st.subheader("Each test's best network", anchor=False)
        chart(both.figure(_NAMES), "two analyses")
