"""This analysis beside another of its study."""

import streamlit as st

from pages.widgets.context import Opened, choose_named, dated_titles, may_see, stored_result
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.progress import offer
from pages.widgets.tables import numbers, show_table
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
    if len(changed := both.verdicts.query("changed")[["test", "verdict_first", "verdict_second"]]):
        st.subheader("The verdicts that changed", anchor=False)
        show_table(changed, verdict_first=_NAMES[0], verdict_second=_NAMES[1])
    st.subheader("How well each test's best network predicts it", anchor=False)
    chart(both.figure(_NAMES), "two analyses")
    numbers(both.verdicts, "two analyses", both.simulated)
