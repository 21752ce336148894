"""A public cohort's study on a page: its one-click question, and the published values beside its results."""

from dataclasses import replace

import streamlit as st

from pages.widgets.context import Opened, start
from pages.widgets.links import go
from pages.widgets.state import tell
from pages.widgets.tables import show_table
from ttt_core.base.errors import InputError
from ttt_core.data.settings import AS_PUBLISHED, Settings
from ttt_core.public_cohorts.catalogue import COHORTS
from ttt_core.public_cohorts.published import beside_published, published_networks
from ttt_core.workspace.analyses import analysis_request
from ttt_core.workspace.studies import Study, open_study

_COMPARE = "Compare with the paper"


def question_buttons(study: Study) -> None:
    cohort = COHORTS[study.id]
    with st.container(horizontal=True):
        asked = st.button(cohort.question, type="primary")
        compare = cohort.published and st.button(
            _COMPARE, help="Runs the analysis with the paper's settings."
        )
    if asked:
        _run(study, Settings(), cohort.question_test)
    if compare:
        _run_as_published(study)


def published_values(opened: Opened) -> None:
    """Nothing, unless the analysis is of a cohort whose results have been published."""
    cohort = COHORTS.get(opened.analysis.study or "")
    if cohort is None or cohort.published is None:
        return
    table = beside_published(cohort, opened.result)
    with st.expander(f"Beside the values of {cohort.published.paper}", expanded=table is not None):
        if table is None:
            st.write("The published values can be compared only under the paper's settings and networks.")
            if st.button(_COMPARE):
                _run_as_published(open_study(cohort.id))
            return
        show_table(table)
        st.caption(
            "These are the few values that the paper's text gives. Ours need not equal them: the public "
            "release may not hold the very same people, the paper's limits on head motion are not applied "
            "here, the columns were matched to its tests by their descriptions, and the folds are new."
        )


def _run_as_published(study: Study) -> None:
    _run(replace(study, networks=published_networks()), AS_PUBLISHED)


def _run(study: Study, settings: Settings, test: str | None = None) -> None:
    try:
        with st.spinner("Checking the data…"):
            tests = study.prepared().tests
    except InputError:
        tell("The analysis cannot start yet. See what this page asks, below.")
        go("data", study=study.id)
    start(analysis_request(study, settings), test if test in tests else None)
