"""What the Overview, Test and Network pages share."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from pages.widgets.context import Opened, start
from pages.widgets.display import chart
from pages.widgets.progress import offer
from pages.widgets.tables import numbers
from pages.widgets.text import md, show_warnings
from pages.widgets.view import choose_between, switch
from ttt_core.controls.verdicts import VerdictsTask, is_complete
from ttt_core.figures.marks import SYMBOLS
from ttt_core.figures.rankings import ranking_figure, ranking_legend
from ttt_core.results.ranking import OTHER, Side, names_of
from ttt_core.results.result import Result
from ttt_core.results.subgroups import subgroup_columns
from ttt_core.workspace.analyses import request_without

_MOST_PANELS, _MOST_BOXES = 24, 500


@dataclass(frozen=True)
class View:
    metric: str
    published: bool


def as_published() -> bool:
    """The one switch for all that follows the paper's own rules."""
    return switch(
        "As published",
        "published",
        help="Adds the paper's stars, t-tests and pooled lists. Their rules are laxer than the verdicts'.",
    )


def view_choice() -> View:
    metric = choose_between(
        "Measure",
        "metric",
        SYMBOLS,
        help="R² is the share of a score's variance that a network predicts in people the model has not "
        "seen; below 0 is worse than guessing the average. r correlates predicted with observed scores.",
    )
    return View(metric, as_published())


def verdict_box(headline: str, sentences: Sequence[str], small_print: Sequence[str]) -> None:
    """Not Markdown, which makes a link of a name that looks like an address even when it is escaped."""
    styles = "font-weight:600;font-size:1.15rem", "", "font-size:.875rem;opacity:.8"
    texts = headline, " ".join(sentences), " ".join(small_print)
    paragraphs = (
        f"<p style='margin:0;max-width:70rem;{style}'>{html.escape(text)}</p>"
        for style, text in zip(styles, texts, strict=True)
        if text
    )
    st.container(border=True).html(f"<div style='display:grid;gap:.4rem'>{''.join(paragraphs)}</div>")


def offer_removal(opened: Opened, between: str) -> None:
    """One click to the same analysis without the groups' difference. `between` is as `findings` has it."""
    sample = opened.result.sample
    for column in subgroup_columns(sample):
        if f";{column};" not in f";{between};" or column in sample.covariates:
            continue
        if not opened.analysis.study:
            st.caption(
                md(f"To see what is left without it, run the analysis with '{column}' as a covariate.")
            )
        elif st.button(md(f"Run the analysis with '{column}' removed"), key=f"remove.{column}"):
            start(request_without(opened.result, column))


def caveats(opened: Opened) -> None:
    """The analysis's warnings, and the progress of verdicts that are still to come."""
    with st.container():  # always there, so that what follows is not built anew when they have come
        if not is_complete(opened.result):
            offer(VerdictsTask(), opened.analysis, "Finish the verdicts")
        show_warnings(opened.result.provenance.warnings)


def ranking(result: Result, by: Side, name: str, view: View) -> None:
    chart(ranking_figure(result, by, [name], view.metric, view.published), f"{OTHER[by]}s ranked", name)
    st.caption(md(ranking_legend(result, by, view.metric, view.published)))


def fit_side_by_side(result: Result, by: Side) -> bool:
    return 1 < len(names_of(result, by)) <= _MOST_PANELS and len(result.statistics) <= _MOST_BOXES


def side_by_side(result: Result, by: Side, view: View) -> None:
    """The paper's Figure 1 or 2."""
    figure = ranking_figure(result, by, names_of(result, by), view.metric, view.published)
    chart(figure, f"{OTHER[by]}s ranked", f"Every {by}", key="all")


def cell_numbers(table: pd.DataFrame, name: str, result: Result, view: View, folded: bool = True) -> None:
    """Rows of `findings`, with the paper's two false discovery rates only as published."""
    numbers(
        table.drop(columns=[] if view.published else ["q_tests", "q_networks"]),
        name,
        result.simulated,
        folded,
    )
