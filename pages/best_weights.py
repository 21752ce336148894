import streamlit as st

from pages.widgets.display import chart
from pages.widgets.searches import footer, search_page, show_verdict
from pages.widgets.view import choose
from ttt_core.composites.held_out import held_out_r2
from ttt_core.composites.search_figures import held_out_figure, weights_figure
from ttt_core.composites.weights import best_weights

SIGNS = {"any": "Any", "non-negative": "Non-negative"}
PENALTIES = {"0": "No", "0.5": "Partly", "1": "Fully"}

search, row = search_page(
    "Best weights", "Weight the tests so that a network predicts their sum as well as it can."
)
with row:
    signs = choose(
        "Weights",
        "weights",
        list(SIGNS),
        st.segmented_control,
        format_func=SIGNS.get,
        required=True,
        help="With non-negative weights, no test counts against its own direction. This is easier to read.",
    )
    penalty = "0"
    if len(search.result.networks) > 1:
        penalty = choose(
            "Avoid what other networks predict",
            "penalty",
            list(PENALTIES),
            st.segmented_control,
            format_func=PENALTIES.get,
            required=True,
            help="Subtracts half or all of the other networks' mean R² from what is maximised. The sum "
            "becomes more particular to this network, and its R² may fall.",
        )
verdict = search.remembered(best_weights, signs == "non-negative", float(penalty))
show_verdict(search, verdict, "Weighted sum")

left, right = st.columns(2, gap="large")
with left:
    st.subheader("The weights", anchor=False)
    chart(weights_figure(search.result, verdict), "weights", search.network)
    st.caption(
        "Where a test's dots scatter or sit at 0, its weight owes much to who happened to take part. Tests "
        "with less than a fifth of the largest weight are dropped."
    )
with right:
    st.subheader("Which networks predict the sum", anchor=False)
    chart(
        held_out_figure(search.result, held_out_r2(search.splits, verdict.chosen), search.network),
        "the sum by network",
        search.network,
    )
    st.caption("A box spans the splits, each with its own weights.")
footer(search, "best weights", verdict)
