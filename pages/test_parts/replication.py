"""Whether a test's finding holds in other cohorts."""

from collections.abc import Sequence

import streamlit as st

from pages.widgets.context import Opened
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.text import show_warnings
from pages.widgets.verdicts import verdict_box
from ttt_core.replication.record import LEGEND, Replication


def show_replications(opened: Opened, replications: Sequence[Replication], test: str, network: str) -> None:
    if not replications:
        st.info("This analysis has not been tried in another cohort.")
    for place, found in enumerate(replications):
        headline, *details = found.sentences(test, network)
        verdict_box(headline, details, found.notes)
        show_warnings(found.warnings)
        if (found.table["test"] == test).any():
            chart(found.figure(test), f"networks in {found.cohort}", test, key=str(place))
            st.caption(LEGEND)
    link("compare", "Replicate in another cohort", analysis=opened.analysis.id, **{"with": "cohort"})
