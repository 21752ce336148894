"""One test, network or composite against the others."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from pages.widgets.display import chart
from pages.widgets.tables import numbers
from pages.widgets.verdicts import verdict_box
from pages.widgets.view import choose
from ttt_core.base.wording import counted
from ttt_core.composites.composite import Composite
from ttt_core.report.card_figures import difference_figure
from ttt_core.report.comparisons import CHOSEN_HERE, Between, against, clear, compare, pair_sentences
from ttt_core.results.result import Result
from ttt_core.results.sentences import group_sentences


def comparison(
    result: Result,
    between: Between,
    within: str,
    first: str,
    published: bool,
    saved: Sequence[Composite] = (),
) -> None:
    """`first` against all others, and in words against the best or the one that the address names."""
    pairs = _pairs(result, result.key, between, within, list(saved))
    own = against(pairs, first)
    other = choose("Against", "against", own["b"].tolist(), first=own["b"].iloc[0], width=360)
    verdict, *details = pair_sentences(result, between, own[own["b"] == other].iloc[0], pairs["p"].count())
    verdict_box(verdict, details, [*group_sentences(result), *([CHOSEN_HERE] if saved else [])])
    if own["p"].count():
        chart(difference_figure(own, result.simulated), "difference from each of the others", first, within)
        untested = len(own) - own["p"].count()
        st.caption(
            "Right of 0, this one has the higher R². Lines are 95% intervals. Filled points are clear "
            f"differences, allowing for all pairs: {clear(pairs).sum():,} of {pairs['p'].count():,} are."
            + (f" {counted(untested, 'other')} cannot be compared with it." if untested else "")
        )
    table = pairs.drop(columns=["higher_r2", *([] if published else ["p_published"])])
    titles = {"within": None, "n": "Participants with both", "difference": "First less second"}
    if numbers(table, f"pairs of {between}", result.simulated, True, **titles) and published:
        st.caption(
            "Judge by q, the false discovery rate over these pairs. The published t-test treats repeated "
            "splits of one sample as new samples, and finds a difference between most pairs that have none."
        )


@st.cache_data(max_entries=32, show_spinner="Comparing every pair…")
def _pairs(_result: Result, key: str, between: Between, within: str, saved: list[Composite]) -> pd.DataFrame:
    return compare(_result, between, within, saved)
