from typing import cast

import pandas as pd
import streamlit as st

from pages.widgets import shelf
from pages.widgets.cards import verdict_box
from pages.widgets.context import results_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from pages.widgets.view import choose
from ttt_core.base.wording import counted
from ttt_core.composites.composite import Composite
from ttt_core.report.card_figures import difference_figure
from ttt_core.report.comparisons import (
    CHOSEN_HERE,
    WITHIN,
    Between,
    against,
    clear,
    compare,
    named_composites,
    pair_sentences,
)
from ttt_core.results.ranking import OTHER, names_of, ranked
from ttt_core.results.result import Result
from ttt_core.results.sentences import group_sentences


@st.cache_data(max_entries=32, show_spinner="Comparing every pair…")
def pairs_of(
    _result: Result, key: str, between: Between, within: str, saved: list[Composite]
) -> pd.DataFrame:
    return compare(_result, between, within, saved)


opened = results_page("Compare")
result, view = opened.result, {"analysis": opened.analysis.id}
saved = list(shelf.saved(opened, Composite).values())
composites = list(named_composites(result, saved))

with st.container(horizontal=True, vertical_alignment="bottom"):
    between = cast(
        Between,
        choose(
            "Compare", "between", list(WITHIN), st.segmented_control, format_func=str.title, required=True
        ),
    )
    side = WITHIN[between]
    options = [*names_of(result, side), *(composites if side == "test" else [])]
    within = choose("As predicted by" if side == "network" else "In predicting", side, options, width=280)
    if between == "composites" and not composites:
        st.info("There is no saved composite yet.")
        link("builder", "Build one", **view)
        st.stop()
    pairs = pairs_of(result, result.key, between, within, saved)
    # Best first, so that the page opens on the leader and the runner-up.
    entries = ranked(result, side, within)[OTHER[side]].tolist() or list(result.network_names)
    firsts = composites if between == "composites" else entries
    a = choose("First", "a", firsts, width=260)
    b = choose("Second", "b", [name for name in dict.fromkeys([*firsts, *entries]) if name != a], width=260)

own = against(pairs, a)
verdict, *details = pair_sentences(result, between, own[own["b"] == b].iloc[0], pairs["p"].count())
of_composite = between == "composites" or (side == "test" and within in composites)
verdict_box(verdict, details, [*group_sentences(result), *([CHOSEN_HERE] if of_composite else [])])
if within in names_of(result, side):
    link(f"{side}_card", f"This {side}'s card", **view, **{str(side): within})

if own["p"].count():
    st.subheader("The first against each of the others", anchor=False)
    chart(difference_figure(own, result.simulated), "difference from each of the others", a, within)
    untested = len(own) - own["p"].count()
    st.caption(
        "Right of 0, the first has the higher R². Lines are 95% intervals. Filled points are clear "
        f"differences, allowing for all pairs: {clear(pairs).sum():,} of {pairs['p'].count():,} are."
        " Rankings are stricter about their leader, because it was picked after looking."
        + (f" {counted(untested, 'other')} cannot be compared with it." if untested else "")
    )

titles = {"within": None, "higher_r2": None, "n": "Participants with both", "difference": "First less second"}
if numbers(pairs, f"pairs of {between}", result.simulated, True, **titles):
    st.caption(
        "Judge by q, the false discovery rate over these pairs. The published t-test treats repeated splits "
        "of one sample as new samples, and finds a difference between most pairs that have none."
    )
