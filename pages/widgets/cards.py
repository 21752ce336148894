"""What the test card and the network card share."""

import streamlit as st

from pages.widgets.display import chart
from pages.widgets.rankings import ways_on
from pages.widgets.text import md, say
from pages.widgets.view import choose
from ttt_core.cards import Card, card_of
from ttt_core.figures.cards import PROFILE_LEGEND, profile_figure
from ttt_core.ranking import Side, names_of
from ttt_core.result import Result

MOST_ROWS = 25


def opening(result: Result, side: Side) -> Card:
    """The choice of test or network, and its card's sentences."""
    card = card_of(result, side, choose(side.title(), side, names_of(result, side), width=360))
    with st.container(border=True):
        st.markdown(f"**{md(card.headline)}**")
        say(*card.sentences)
        st.caption(md(" ".join(card.basis)))
    further = {"brain_map": "Where in the brain", "controls": "Controls"} if card.found else {}
    ways_on(side, card.name, f"by_{side}", "The full ranking", **further)
    return card


def profile(result: Result, card: Card, title: str) -> None:
    st.subheader(title, anchor=False)
    chart(profile_figure(result, card, MOST_ROWS), f"{card.side} profile")
    cut = f" These are the highest {MOST_ROWS} of {len(card.table)}." * (len(card.table) > MOST_ROWS)
    st.caption(PROFILE_LEGEND + cut)
