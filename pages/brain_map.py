import streamlit as st

from pages.test_parts.brain_map import show_map
from pages.widgets import shelf
from pages.widgets.context import results_page
from pages.widgets.view import choose
from ttt_core.brain_map.record import Score
from ttt_core.composites.composite import Composite

opened = results_page("Where in the brain")
scores: dict[str, Score] = {test: test for test in opened.result.tests}
for composite in shelf.saved(opened, Composite).values():
    scores.setdefault(f"{composite.name} (composite)", composite)
with st.container(horizontal=True):
    score = scores[choose("Test or composite", "test", list(scores), width=360)]
    network = choose("Network", "network", opened.result.network_names, width=360)
show_map(opened, score, network)
