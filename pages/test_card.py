import streamlit as st

from pages.widgets.cards import opening, profile
from pages.widgets.context import results_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from ttt_core.figures.result_brain import power_brain
from ttt_core.report.card_figures import FIT_LEGEND, fit_figure

opened = results_page("Test card")
result = opened.result
card = opening(result, "test")

left, right = st.columns(2, gap="large")
with left:
    profile(result, card, "How well each network predicts it")
with right:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Observed against predicted", anchor=False)
        network = st.selectbox(
            "Predicted from",
            card.table["network"].tolist(),
            key=f"fit.{result.key}.{card.name}",
            label_visibility="collapsed",
            width=220,
        )
    chart(
        fit_figure(result, network, card.name, participants=True),
        "observed against predicted",
        card.name,
        network,
    )
    st.caption(f"Grey points are participants. {FIT_LEGEND}")
    link("network_card", "This network's card", analysis=opened.analysis.id, network=network)

if result.centres is None:
    st.caption("To see these networks on a brain, give the study an atlas and run the analysis again.")
else:
    st.subheader("The networks, coloured by how well they predict it", anchor=False)
    chart(power_brain(result, card.name), "networks by R²", card.name)
numbers(card.table, "test card", result.simulated)
