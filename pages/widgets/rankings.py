"""The ranked box plots of the By network, By test and Run pages."""

import pandas as pd
import streamlit as st

from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from pages.widgets.text import md, say
from pages.widgets.view import choose
from ttt_core.base.wording import STARS
from ttt_core.figures.marks import METRICS, SYMBOLS
from ttt_core.figures.rankings import ranking_figure
from ttt_core.results.ranking import OTHER, Side, names_of, ranked, standing
from ttt_core.results.result import Result
from ttt_core.results.sentences import ranking_sentences

_ALL = "(all)"
_MOST_PANELS, _MOST_BOXES = 24, 500


def metric_choice() -> str:
    return choose(
        "Measure",
        "metric",
        list(METRICS),
        st.segmented_control,
        format_func=SYMBOLS.get,
        required=True,
        help="R² is the share of a score's variance that a network predicts in people the model has not "
        "seen; below 0 is worse than guessing the average. r correlates predicted with observed scores.",
    )


def ranking_page(result: Result, by: Side) -> str | None:
    """Returns the network or test on show, or None for all of them."""
    names = names_of(result, by)
    fit = 1 < len(names) <= _MOST_PANELS and len(result.tests) * len(result.networks) <= _MOST_BOXES
    with st.container(horizontal=True, vertical_alignment="bottom"):
        shown = {_ALL: f"All {by}s side by side"}
        name = choose(
            by.title(), by, [*names, _ALL] if fit else names, format_func=lambda n: shown.get(n, n), width=360
        )
        metric = metric_choice()
    panels = names if name == _ALL else [name]
    if name != _ALL:
        say(*ranking_sentences(result, by, name))
        onward_links(by, name, f"{by}_card", "Its card")
    chart(
        ranking_figure(result, by, panels, metric),
        f"{OTHER[by]}s ranked",
        name if name != _ALL else f"Every {by}",
    )
    legend(result, by)
    table = pd.concat(
        [standing(result, by, panel).loc[ranked(result, by, panel, metric).index] for panel in panels]
    )
    numbers(table, f"ranking by {by}", result.simulated)
    return None if name == _ALL else name


def onward_links(by: Side, name: str, page: str, label: str, **more: str) -> None:
    """Links about one test or network: to `page`, to its comparisons, and to the pages of `more`."""
    view = {"analysis": st.query_params["analysis"], by: name}
    with st.container(horizontal=True):
        link(page, label, **view)
        link("compare", f"Compare {OTHER[by]}s", between=f"{OTHER[by]}s", **view)
        for other, text in more.items():
            link(other, text, **view)


def legend(result: Result, by: Side) -> None:
    text = (
        "**Coloured box:** the result over repeated splits of the participants. **Line under it:** the 95% "
        "interval, which says how much another sample could differ; judge by this, not by the box."
    )
    if not result.partial:
        text += " **Shaded rows:** the highest R², and those that cannot be told from it."
    if result.settings.permutations:
        text += " **Grey box:** chance, from shuffled scores."
    if result.settings.permutations and not result.partial:
        text += (
            f" **Stars:** {md(STARS.format(f'{OTHER[by]}s'))} Chance tends to give an R² below 0, so a "
            "starred row's interval can include 0: the link may be real and yet too weak to be of use."
        )
    st.caption(text)
