import streamlit as st

from pages.widgets.cards import opening, profile
from pages.widgets.context import results_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from pages.widgets.text import md, say
from ttt_core.report.card_figures import own_brain
from ttt_core.report.cards import probes

opened = results_page("Network card")
result = opened.result
card = opening(result, "network")

left, right = st.columns(2, gap="large")
with left:
    profile(result, card, "How well it predicts each test")
with right:
    if best := probes(result, card):
        st.subheader("The tests that probe it best", anchor=False)
    for test, reading in best:
        name, text = st.columns([1, 2], vertical_alignment="center")
        with name:
            link("test_card", md(test), analysis=opened.analysis.id, test=test)
        with text:
            say(reading)
    if result.centres is None:
        st.caption("To see this network on a brain, give the study an atlas and run the analysis again.")
    else:
        st.subheader("Its nodes", anchor=False)
        chart(own_brain(result, card.name), "nodes of the network", card.name)
numbers(card.table, "network card", result.simulated)
