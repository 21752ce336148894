"""What the test card and the network card share."""

import html
from collections.abc import Sequence

import streamlit as st

from pages.widgets.display import chart
from pages.widgets.rankings import onward_links
from pages.widgets.text import show_warnings
from pages.widgets.view import choose
from ttt_core.report.card_figures import profile_figure, profile_legend
from ttt_core.report.cards import Card, card_of
from ttt_core.results.ranking import Side, names_of
from ttt_core.results.result import Result


def opening(result: Result, side: Side) -> Card:
    """The choice of test or network, and its card's sentences."""
    card = card_of(result, side, choose(side.title(), side, names_of(result, side), width=360))
    verdict_box(card.headline, card.sentences, card.basis)
    result_warnings(result)
    further = {"brain_map": "Where in the brain", "controls": "Controls"} if card.found else {}
    onward_links(side, card.name, f"by_{side}", "The full ranking", **further)
    return card


def result_warnings(result: Result) -> None:
    show_warnings("Check before you rely on this:", result.provenance.warnings)


def verdict_box(headline: str, sentences: Sequence[str], small_print: Sequence[str]) -> None:
    """Not Markdown, which makes a link of a name that looks like an address even when it is escaped."""
    styles = "font-weight:600;font-size:1.15rem", "", "font-size:.875rem;opacity:.8"
    texts = headline, " ".join(sentences), " ".join(small_print)
    paragraphs = (
        f"<p style='margin:0 0 .4rem;max-width:70rem;{style}'>{html.escape(text)}</p>"
        for style, text in zip(styles, texts, strict=True)
        if text
    )
    st.container(border=True).html("".join(paragraphs))


def profile(result: Result, card: Card, title: str) -> None:
    st.subheader(title, anchor=False)
    chart(profile_figure(result, card), f"{card.side} profile", card.name)
    st.caption(profile_legend(card))
