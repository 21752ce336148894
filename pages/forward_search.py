import pandas as pd
import streamlit as st

from pages.widgets.display import chart
from pages.widgets.searches import AS_PUBLISHED, footer, search_page, show_verdict
from pages.widgets.tables import numbers
from pages.widgets.text import say
from ttt_core.base.wording import counted, p_text
from ttt_core.composites.forward import forward_curve, forward_search
from ttt_core.composites.held_out import over_splits
from ttt_core.composites.search_figures import forward_figure, rank_figure

search, _ = search_page(
    "Forward search",
    "Start from the test that a network predicts best, and add the next best for as long as that helps.",
)
verdict, curve = search.remembered(forward_search), search.remembered(forward_curve)
show_verdict(search, verdict, "Chosen tests")

st.subheader("Each size of composite, as published", anchor=False)
say(f"The paper's rule stops at {counted(curve.optimum, 'test')}. {AS_PUBLISHED} Go by the verdict above.")
chart(forward_figure(search.result, curve), "forward search", search.network)
st.caption(
    "A box spans the splits. **Gaining:** beats the best single test, and then the size before it, by the "
    "paper's t-test over splits. **Random** and **worst tests** are composites of the same size, which "
    "show what merely averaging tests achieves."
)
columns = {"r2_held_out": curve.r2, "r2_random": curve.random, "r2_worst": curve.worst}
table = pd.DataFrame(
    {"tests": range(1, len(curve.states) + 1), "state_as_published": curve.states}
    | {name: over_splits(values) for name, values in columns.items()}
)
if numbers(table, f"forward sizes {search.network}", search.result.simulated):
    against = "; ".join(f"the {name}, {p_text(p)}" for name, p in curve.p_published.items())
    say(f"As published, the optimum against {against}.")

st.subheader("How steady the choice is", anchor=False)
say("A test that is chosen in nearly every split is a safe member. Tests never chosen are left out.")
chart(rank_figure(search.result, curve, verdict), "ranks", search.network)
footer(search, "forward search", verdict)
