import streamlit as st

from pages.widgets.context import results_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.text import md
from pages.widgets.verdicts import (
    caveats,
    cell_numbers,
    fit_side_by_side,
    ranking,
    side_by_side,
    verdict_box,
    view_choice,
)
from pages.widgets.view import choose, switch
from ttt_core.report.card_figures import own_brain
from ttt_core.report.cards import card_of
from ttt_core.results.verdict_sentences import percent

MOST_LINKS = 12

opened = results_page("Network")
result = opened.result
with st.container(horizontal=True, vertical_alignment="bottom"):
    network = choose("Network", "network", result.network_names, width=320)
    view = view_choice()
card = card_of(result, "network", network)
verdict_box(card.headline, card.sentences, card.basis)
caveats(opened)

left, right = st.columns([3, 2], gap="large")
with left:
    ranking(result, "network", network, view)
with right:
    if result.centres is None:
        st.caption("To see this network on a brain, give the study an atlas and run the analysis again.")
    else:
        chart(own_brain(result, network), "nodes", network)
    specific = card.table[card.table["specific"]]
    if card.found:
        st.subheader(
            "Tests that are specific to it" if len(specific) else "Tests that it predicts", anchor=False
        )
    for row in (specific if len(specific) else card.table[card.table["found"]]).head(MOST_LINKS).itertuples():
        link(
            "test",
            md(f"{row.test} ({percent(row.r2)})"),
            analysis=opened.analysis.id,
            test=row.test,
            network=network,
        )
    link("find", "Find the best combination of tests for it", analysis=opened.analysis.id, network=network)
cell_numbers(card.table, f"tests for {network}", result, view)
if fit_side_by_side(result, "network") and switch("Show every network side by side", "all"):
    side_by_side(result, "network", view)
